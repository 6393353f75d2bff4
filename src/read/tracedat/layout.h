/* Where things lie in a trace.dat file, version 6 or 7.
 *
 * Reading the layout registers the file's parts as raw blocks of the trace. The parts that describe events
 * become attachments, laid out as version 7's sections are, so that a .weft file can decode events alone. */
#pragma once

#include "model/raw.h"

#define DAT_MAGIC "\x17\x08\x44tracing"

#define ATTACHED_HEADERS "ftrace.headers"
#define ATTACHED_FTRACE_FORMATS "ftrace.builtin_formats"
#define ATTACHED_FORMATS "ftrace.formats"
#define ATTACHED_KALLSYMS "ftrace.kallsyms"
#define ATTACHED_PRINTK "ftrace.printk"
#define ATTACHED_TASK_NAMES "ftrace.task_names"
#define PROPERTY_BIG_ENDIAN "big_endian"

/* One CPU's pages in one buffer. */
typedef struct {
    uint16_t cpu;
    uint32_t buffer; /* its name, a string of the trace */
    uint32_t page_size;
    Rows blocks;
    bool is_cut;
} DatStream;

typedef struct {
    GArray *streams; /* of DatStream */
    /* A raw time t becomes (t * multiplier >> shift) + offset, or t + offset if multiplier is 0. */
    uint32_t multiplier, shift;
    int64_t offset;
} DatLayout;

bool dat_layout_read(Builder *builder, DatLayout *layout, GError **error);
void dat_layout_clear(DatLayout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DatLayout, dat_layout_clear)

/* For a source that holds only the start of a version 6 file, as perf's tracing data does. */
void dat_attach_descriptions(Builder *builder);
