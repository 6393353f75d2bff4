/* The state of reading a trace.dat file's layout, and what its two versions share. Private to layout.c,
 * version6.c and version7.c. */
#pragma once

#include "base/cursor.h"
#include "read/tracedat/layout.h"

/* Options and sections share their numbers. */
typedef enum {
    OPTION_DONE = 0,
    OPTION_DATE = 1,
    OPTION_CPU_STATS = 2,
    OPTION_BUFFER = 3,
    OPTION_TRACE_CLOCK = 4,
    OPTION_UNAME = 5,
    OPTION_OFFSET = 7,
    OPTION_CPU_COUNT = 8,
    OPTION_TSC_TO_NS = 14,
    OPTION_HEADERS = 16,
    OPTION_FTRACE_FORMATS = 17,
    OPTION_FORMATS = 18,
    OPTION_KALLSYMS = 19,
    OPTION_PRINTK = 20,
    OPTION_TASK_NAMES = 21,
    OPTION_BUFFER_TEXT = 22,
} Option;

#define MAX_STREAMS 65536
#define LATENCY_TEXT_MESSAGE "it holds a latency tracer's text; open the output of `trace-cmd report` on it"

typedef struct {
    Builder *builder;
    DatLayout *layout;
    const Source *source;
    bool big_endian;
    uint32_t page_size;
    uint32_t cpu_count;
    bool clock_is_in_ticks;
    bool is_cut;

    /* Like a Cursor, but over the file: a read past the end gives zeros and sets `overrun`. */
    uint64_t position;
    bool overrun;
    GError *error;
    Bulk buffer;
    Text window;
    uint64_t window_offset;
} DatFile;

static inline void dat_seek(DatFile *file, uint64_t position)
{
    file->position = position;
    file->overrun = false;
}

void dat_skip(DatFile *file, uint64_t size);

/* The bytes last until the next read. */
Cursor dat_take(DatFile *file, uint64_t size);
uint64_t dat_number(DatFile *file, size_t size);
Text dat_string(DatFile *file);

/* Applies an option that means the same in both versions, and passes over any other. */
void dat_apply_option(DatFile *file, Option option, Cursor data);

/* Notes the clock, given as its name or as the contents of tracefs's trace_clock. */
void dat_note_clock(DatFile *file, Text clock);

bool dat_check_page_size(uint64_t size, GError **error);
bool dat_set_cpu_count(DatFile *file, uint64_t count, GError **error);

/* Adds a stream whose blocks are those from stream.blocks.first to the last one added. */
bool dat_add_stream(DatFile *file, DatStream stream, GError **error);

/* Adds blocks for as much of the range as the file has, and the stream. */
bool dat_add_plain_stream(DatFile *file, DatStream stream, uint64_t offset, uint64_t size, GError **error);

void dat_attach_plain(DatFile *file, const char *name, uint64_t offset, uint64_t size);

/* The position is just after the page size. */
void dat_read_descriptions(DatFile *file);
bool dat_read_version6(DatFile *file, GError **error);
bool dat_read_version7(DatFile *file, GError **error);
