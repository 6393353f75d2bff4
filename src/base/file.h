/* Whole reads and writes, scratch files, and outputs. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Fails unless all `size` bytes are there. */
bool file_read_at(int fd, void *buffer, size_t size, uint64_t offset, GError **error);

bool file_write(int fd, Text bytes, GError **error);
bool file_write_at(int fd, Text bytes, uint64_t offset, GError **error);

/* An unlinked file in the user's cache folder (not /tmp, which is often memory), or -1. */
int file_open_scratch(GError **error);

/* A file that appears under its name whole, at output_commit, or not at all. Until then it has no
 * name, so a killed process leaves nothing behind. It can be read back. A device, a pipe or a stream of this
 * process is written in place. */
typedef struct {
    int fd;
    char *path;      /* NULL when written in place */
    char *temporary; /* its name meanwhile, on a file system without unnamed files */
} Output;

bool output_open(Output *output, const char *path, GError **error);
bool output_commit(Output *output, GError **error);
void output_close(Output *output);

#define OUTPUT_INIT ((Output){.fd = -1})
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Output, output_close)
