/* What a reader provides. docs/architecture.md says where it is registered. */
#pragma once

#include "model/builder.h"
#include "model/event_reader.h"
#include "symbols/search.h"

/* How much of a file's start `detect` is shown. */
#define HEAD_SIZE ((size_t)256 << 10)

typedef struct {
    const char *name; /* as `weft info` shows it; a .weft file finds its decoder by it */
    bool (*detect)(Text head);
    /* Reads builder->trace->source. The decoder is attached already. */
    bool (*read)(Builder *builder, const SymbolSearch *search, GError **error);
    const EventDecoder *decoder; /* &no_decoder if it has neither raw events nor arguments */
} Format;

extern const Format tracedat_format, ftrace_text_format, perf_data_format, perf_script_format, folded_format,
    chrome_json_format, perfetto_format, ftrace_spool_format, perf_stat_format, counter_table_format,
    htrace_format;

/* One layer to be taken off a file: compression, an encoding, a page around a trace. */
typedef struct {
    const Source *outer;
    Text head;
    Source *inner;   /* a spool to append to */
    uint64_t enough; /* the work may stop when `inner` is this long */
    bool is_cut;     /* set if `outer` ends early or is damaged; what came before is in `inner` */
} Unwrapping;

/* Adds to `inner`. Real traces pack 10 to 100 times; a file that is made to fill a disk is refused early. */
static inline bool unwrapping_add(Unwrapping *job, Text bytes, GError **error)
{
    const uint64_t unchecked = (uint64_t)256 << 20, most_growth = 500;
    if (job->inner->size > unchecked && job->inner->size / most_growth > job->outer->size)
        return fail(error, "it unpacks to more than 500 times its size; if it is a trace, unpack it first");
    return source_append(job->inner, bytes, error);
}

typedef struct {
    bool (*detect)(Text head);
    bool (*unwrap)(Unwrapping *job, GError **error);
} Wrapper;

extern const Wrapper gzip_wrapper, zlib_wrapper, zstd_wrapper, xz_wrapper, atrace_wrapper,
    compressed_packets_wrapper, journal_wrapper;
extern const Wrapper utf16_wrapper, carriage_return_wrapper, systrace_html_wrapper;
