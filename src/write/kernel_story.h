/* The kernel events that tell a trace's runs, wake-ups and CPU counters, whatever it was made from; and with
 * them the raw events that weft only lists. */
#pragma once

#include "base/parts.h"
#include "model/event_reader.h"

typedef enum { TOLD_FROM_MODEL, TOLD_AS_RECORDED, TOLD_LOSS } Telling;

typedef struct {
    Telling telling;
    int64_t time;
    uint32_t cpu;
    uint32_t thread; /* or NONE */
    bool is_in_interrupt;
    const char *name;
    FieldList fields; /* from the model: those of the kernel's event of that name, in its order */
    Text text;        /* as recorded, if it was asked for */
} ToldEvent;

/* For a thread that is not known. Linux has none so high. */
#define UNKNOWN_TID 9999999

static inline int64_t told_tid(const Trace *trace, uint32_t thread)
{
    return thread == NONE || trace->threads.tid[thread] < 0 ? UNKNOWN_TID : trace->threads.tid[thread];
}

/* Whether the track is told here, and so not as a track. */
static inline bool is_told_by_kernel(const Trace *trace, uint32_t track)
{
    return trace->tracks.type[track] == TRACK_CPU_FREQUENCY || trace->tracks.type[track] == TRACK_CPU_IDLE;
}

/* What is to be told, in order of time. */
typedef struct {
    Bulk items;
    size_t count;
} KernelStory;

#define STORY_ITEMS_PER_PART 16384

/* `story` starts as zeros. */
bool kernel_story_gather(const Trace *trace, KernelStory *story, GError **error);
void kernel_story_clear(KernelStory *story);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KernelStory, kernel_story_clear)

typedef struct {
    const Trace *trace;
    EventReader *reader;
    bool with_text;
    void (*tell)(void *context, const ToldEvent *event);
    void *context;
} Teller;

/* Any threads may tell parts at once. */
bool kernel_story_tell(const KernelStory *story, Items items, const Teller *teller, GError **error);
