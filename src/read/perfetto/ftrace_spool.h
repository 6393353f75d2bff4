/* Kernel events that come in protocol buffers are gathered in a spool, as Perfetto's FtraceEvent messages
 * that need nothing else to be decoded. The spool is then read as a trace of its own. */
#pragma once

#include "base/protobuf.h"
#include "model/builder.h"

#define FTRACE_SPOOL_MAGIC "\x89WEFTftr"

/* A CPU's events may come in several series, each in order of time. Of equal times, an earlier one is first.
 */
typedef enum {
    SERIES_EVENTS,
    SERIES_WAKINGS,
    SERIES_SWITCHES,
    SERIES_THREADS, /* those before it are for each CPU */
    SERIES_MACHINE
} Series;

/* Followed by `size` bytes: fields that are events; SpooledThreads; or text. */
typedef struct {
    int64_t loss_time; /* if `follows_loss` */
    uint32_t size;
    uint16_t cpu;
    uint8_t series, follows_loss;
} SpoolBlock;

typedef struct {
    int64_t time;
    int32_t tid, pid;
    char name[64];
} SpooledThread;

typedef struct FtraceSpool FtraceSpool;
FtraceSpool *ftrace_spool_new(Builder *builder);
void ftrace_spool_free(FtraceSpool *spool);

/* Where to put events, each as a field BUNDLE_EVENT, for ftrace_spool_add. */
GString *ftrace_spool_events(FtraceSpool *spool);

/* `block.size` is set here. */
void ftrace_spool_add(FtraceSpool *spool, SpoolBlock block);

/* What a thread's pid and name were at some time. The name may be empty. */
void ftrace_spool_add_thread(FtraceSpool *spool, int64_t time, int32_t pid, int32_t tid, Text name);

/* Embeds it in the builder's trace, if it has any events. `machine` is as `uname -snrm` prints it. */
void ftrace_spool_finish(FtraceSpool *spool, const char *machine, int64_t shift);
