/* A whole trace, as tables of columns. Once built it never changes, so any thread may read it.
 *
 * Times are nanoseconds on the trace's own clock. An id is a row number. Five tables hold what is
 * drawn: runs, states, slices, samples and counters. In each, the rows of one track lie together in
 * order of time, and a Starts table says where. A run, state or counter value lasts until the next row
 * of its track or, if there is none, until the trace's end.
 *
 * Column names, types and enum numbers here are the .weft format; see docs/weft-format.md. */
#pragma once

#include "base/source.h"
#include "base/table.h"
#include "model/state.h"

/* A birth or death that was not seen. They sort before and after every time. */
#define BEFORE_TRACE INT64_MIN
#define AFTER_TRACE INT64_MAX

/* Times lie strictly between -MAX_TIME and MAX_TIME, so that a difference cannot overflow. */
#define MAX_TIME ((int64_t)1 << 62)
#define MAX_CPUS 8192
/* For a sample or switch that was recorded without its CPU. */
#define NO_CPU UINT16_MAX

/* Thread 0 stands for the idle task of whichever CPU is in question. It has no states. */
#define IDLE_THREAD 0

typedef struct {
    Table table;
    char *bytes;
} Characters;

/* Track t has the rows first[t]..first[t + 1]-1. */
typedef struct {
    Table table;
    uint32_t *first;
} Starts;

/* Interned, NUL-terminated, and not always valid UTF-8. String 0 is empty. */
typedef struct {
    Table table;
    uint32_t *offset;
} Strings;

/* Facts about the trace as a whole, and what its decoder must know. */
typedef struct {
    Table table;
    uint32_t *name, *text;
    int64_t *number;
    uint32_t *origin;
} Properties;

/* The files, or parts of files, that the trace was made from. Each has a stretch of the raw bytes, and its
 * own decoder, properties and attachments. The properties of the first are also those of the whole. */
typedef struct {
    Table table;
    uint64_t *location; /* where its raw bytes start */
} Origins;

typedef enum { SEVERITY_NOTE, SEVERITY_WARNING } Severity;

/* What went wrong in the recording or the import, by kind. */
typedef struct {
    Table table;
    uint32_t *name, *message;
    uint64_t *count;
    uint8_t *severity;
} Problems;

/* The row is the CPU's number. */
typedef struct {
    Table table;
    int64_t *last_event; /* BEFORE_TRACE if it has none */
} Cpus;

/* One lifetime of a tid, under its last name. Where a file has text for a tid or pid, that is the name, and
 * the number is made up. */
typedef struct {
    Table table;
    int64_t *tid, *start, *end;
    uint32_t *name, *process;
} Threads;

typedef struct {
    Table table;
    int64_t *pid, *start, *end;
    uint32_t *name, *parent;
    uint8_t *assumed; /* the trace does not give the pid, so a thread's tid stands in for it */
    uint32_t *label;  /* tells it from others of its name, like "GPU 0" */
} Processes;

/* `ending` is the State in which the thread left the CPU, STATE_UNKNOWN if that was not seen, plus: */
#define RUN_START_UNSEEN 0x80

/* A track for each CPU. */
typedef struct {
    Table table;
    int64_t *time;
    uint32_t *thread; /* NONE while it is not known */
    int16_t *priority;
    uint8_t *ending;
} Runs;

/* A track for each thread. */
typedef struct {
    Table table;
    int64_t *time;
    uint8_t *state;
    uint32_t *detail; /* STATE_WOKEN: the waker. Otherwise the CPU on which it began, or NONE. */
} States;

/* A track for each thread: where it blocked or slept, as Android's kernels or the recorder tell before it
 * runs again. */
typedef struct {
    Table table;
    int64_t *time;
    uint32_t *function;
    uint8_t *is_io;
} BlockedReasons;

typedef enum { SCOPE_GLOBAL, SCOPE_CPU, SCOPE_THREAD, SCOPE_PROCESS, SCOPE_COUNT } Scope;

typedef enum {
    TRACK_SLICES, /* nested */
    TRACK_INTERRUPTS,
    TRACK_ASYNC_SLICES, /* free to overlap: lanes keep them apart and mean nothing */
    TRACK_COUNTER,
    TRACK_CPU_FREQUENCY,
    TRACK_CPU_IDLE,      /* the idle state's number, or -1 outside idle */
    TRACK_GPU_FREQUENCY, /* in Hz */
    TRACK_ENERGY,        /* since some moment before the trace; a TRACK_POWER shows its slope */
    TRACK_POWER,         /* in watts */
    /* A value of the next three is a reading: how much was counted from its time to the next row's. */
    TRACK_COUNT,
    TRACK_COUNT_IN_TURNS, /* the event was watched only during its readings, and totals are scaled up */
    TRACK_ENERGY_SPENT,
    TRACK_DEVICE, /* only a name for the tracks under it, like "GPU 0" */
    TRACK_STACK,  /* the same, and they are drawn on top of each other */
    TRACK_TYPE_COUNT
} TrackType;

static inline bool track_is_counter(TrackType type)
{
    return type >= TRACK_COUNTER;
}

/* Two counts that are named X with these endings are not shown. The ratio of their totals is, as X. */
#define RATIO_PART ".part"
#define RATIO_WHOLE ".whole"

static inline bool track_has_readings(TrackType type)
{
    return type >= TRACK_COUNT && type <= TRACK_ENERGY_SPENT;
}

/* Tracks of slices or of counter values. */
typedef struct {
    Table table;
    uint8_t *type, *scope;
    uint32_t *owner; /* a CPU, thread or process, as `scope` says */
    uint32_t *name, *unit;
    uint32_t *top_lane;
    uint32_t *parent; /* an earlier track of the same owner, plus one; or 0 */
} Tracks;

/* One level of a track of slices. Slices of one lane never overlap. Slices that do not nest in those above
 * them start again at depth 0, further down. */
typedef struct {
    Table table;
    uint32_t *track, *depth;
    uint32_t *above, *below;
} Lanes;

/* What slices are called, and totalled by. */
typedef struct {
    Table table;
    uint32_t *category, *name;
    int32_t *number; /* of an interrupt, or -1 */
} Labels;

/* A track for each lane. */
typedef struct {
    Table table;
    int64_t *time, *duration;
    uint32_t *label;
    uint32_t *parent;    /* its place in the lane above, counted from 0, or NONE */
    uint32_t *event;     /* the raw event that began it, or NONE */
    uint8_t *unfinished; /* its end was not seen: `duration` is as far as it is known to last */
    uint32_t *arguments; /* a row of Arguments, plus one; or 0 */
} Slices;

/* Raw bytes that hold the arguments of a slice; read them through model/event_reader.h. */
typedef struct {
    Table table;
    uint64_t *location;
    uint32_t *size;
    uint32_t *context; /* of the Dictionary */
    uint32_t *more;    /* the row that came with the slice's end, plus one; or 0 */
} Arguments;

/* Text that raw bytes refer to by number. Only their decoder knows what the numbers mean. */
typedef struct {
    Table table;
    uint32_t *context;
    uint64_t *key;
    uint32_t *text;
} Dictionary;

/* An arrow from one slice to another. */
typedef struct {
    Table table;
    uint32_t *from, *to;
} Flows;

/* A file of code. Its path is empty where an address lies in none. */
typedef struct {
    Table table;
    uint32_t *path, *build_id;
    uint8_t *is_kernel;
} Binaries;

/* The one without a name stands for all of its binary that has no symbol. */
typedef struct {
    Table table;
    uint32_t *name, *binary;
    uint8_t *is_inlined;
} Functions;

/* An address of code. Its function is never an inlined one. */
typedef struct {
    Table table;
    uint64_t *address; /* as its binary numbers it, where that is known */
    uint32_t *function;
    uint32_t *first_source; /* or NONE */
} Frames;

/* Where a frame is in the source: a row for its own function, and then one for each that is inlined into the
 * last. `line` is 0 if it is not known. */
typedef struct {
    Table table;
    uint32_t *frame, *function, *file, *line;
} Sources;

/* A prefix tree: a stack is its innermost frame, and comes after its caller. */
typedef struct {
    Table table;
    uint32_t *caller, *frame, *depth;
} Stacks;

typedef enum {
    PROFILE_SAMPLED,
    PROFILE_SUMMED,     /* a row stands for as many samples as its period, as in folded stacks */
    PROFILE_TRACEPOINT, /* the stacks of raw events, which do not count as samples */
} ProfileKind;

/* The samples of one event. Periods of different profiles are never added. */
typedef struct {
    Table table;
    uint32_t *name;
    uint8_t *kind;
} Profiles;

/* A track for each thread. */
typedef struct {
    Table table;
    int64_t *time;
    uint64_t *period;
    uint32_t *stack;
    uint32_t *name;          /* that the thread had at the time */
    uint16_t *cpu, *profile; /* cpu: or NO_CPU */
} Samples;

/* A track for each row of Tracks. */
typedef struct {
    Table table;
    int64_t *time;
    double *value;       /* NaN while it is not known */
    uint16_t *unwatched; /* of a reading that was scaled up: the share of its time that it missed */
} Counters;

#define WHOLLY_UNWATCHED 10000

/* Rows of the small tables that model/sheets.h describes, in order of time for each file. */
typedef struct {
    Table table;
    uint8_t *sheet;
    int64_t *time, *duration;
    uint32_t *first_cell;
} SheetRows;

typedef struct {
    Table table;
    int64_t *value;
} SheetCells;

/* In order of time. */
typedef struct {
    Table table;
    int64_t *time;
    uint32_t *thread;
    uint16_t *from_cpu, *to_cpu;
} Migrations;

/* Stretches in which a CPU's events were lost. */
typedef struct {
    Table table;
    int64_t *start, *end;
    uint16_t *cpu;
    uint64_t *lost; /* 0 if the number is not known */
} Gaps;

typedef struct {
    Table table;
    uint32_t *name, *system, *buffer;
    uint32_t *native_id; /* means something to the decoder alone */
} EventTypes;

/* Raw events of all CPUs in order of time. They outnumber all else, so wide values are split; read
 * them through model/events.h. */
typedef struct {
    Table table;
    uint32_t *time_low;
    uint32_t *thread;
    uint16_t *type, *cpu;
    uint32_t *location_low;
    uint8_t *location_high;
} Events;

/* The events from `first_event` on have times of base + time_low. */
typedef struct {
    Table table;
    uint32_t *first_event;
    int64_t *base;
} Epochs;

/* The bytes of the original file that are decoded on demand. A location is an offset in the blocks'
 * plain contents, laid end to end. */
typedef struct {
    Table table;
    uint64_t *location, *offset; /* offset: in Trace.source */
    uint32_t *size, *packed_size;
    uint8_t *codec;
} RawBlocks;

/* Named ranges of the raw bytes, such as event formats. */
typedef struct {
    Table table;
    uint32_t *name;
    uint64_t *location, *size;
    uint32_t *origin;
} Attachments;

typedef struct {
    Table table;
    uint64_t *value;
} Sums;

typedef struct {
    Table table;
    int64_t *length;
    uint32_t *row;
} LongestTree;

typedef struct {
    Table table;
    double *minimum, *maximum;
} ExtremesTree;

/* See model/counters.h. */
typedef struct {
    Table table;
    double *sum, *unwatched;
    int64_t *known;
} CounterSums;

typedef struct {
    Table table;
    uint32_t *group;
} EventGroups;

/* See model/spans.h. */
typedef struct {
    Sums sums;
    LongestTree longest;
} SpanSummary;

/* For each CPU or thread, the groups of consecutive events in which it has one; see model/events.h. */
typedef struct {
    EventGroups groups;
    Starts starts;
} EventIndex;

typedef enum { SPANS_RUNS, SPANS_STATES, SPANS_SLICES, SPAN_KINDS } SpanKind;

typedef struct EventDecoder EventDecoder;

typedef struct {
    const EventDecoder *decoder;
    void *shared;
} AttachedDecoder;

typedef struct {
    int64_t start, end;
    unsigned jobs; /* how many threads work on it may use */

    Characters characters;
    Strings strings;
    Properties properties;
    Origins origins;
    Problems problems;
    Cpus cpus;
    Threads threads;
    Processes processes;
    Tracks tracks;
    Lanes lanes;
    Labels labels;
    Binaries binaries;
    Functions functions;
    Frames frames;
    Sources sources;
    Stacks stacks;
    Profiles profiles;

    Runs runs;
    States states;
    Slices slices;
    Samples samples;
    Counters counters;
    Starts run_starts, state_starts, slice_starts, sample_starts, counter_starts;
    BlockedReasons blocked_reasons;
    Starts blocked_reason_starts;
    Migrations migrations;
    Gaps gaps;
    Flows flows;
    SheetRows sheet_rows;
    SheetCells sheet_cells;

    EventTypes event_types;
    Events events;
    Epochs epochs;
    RawBlocks raw_blocks;
    Attachments attachments;
    Arguments arguments;
    Dictionary dictionary;

    SpanSummary span_summaries[SPAN_KINDS];
    ExtremesTree counter_extremes;
    CounterSums counter_sums;
    EventIndex events_by_cpu, events_by_thread;
    Sums event_counts; /* by type */

    Source *source;
    bool is_saved;        /* `source` is a .weft file, and the columns borrow from it */
    GMappedFile *mapping; /* of that file, unless it is in memory */
    GArray *decoders;     /* of AttachedDecoder, by origin */
} Trace;

#define COUNT(rows) ((rows).table.count)

extern const Schema starts_schema;

typedef struct {
    const char *name;
    const Schema *schema;
    size_t offset;   /* in Trace */
    bool is_summary; /* can be rebuilt from the others */
} TraceTable;

/* Every table of a Trace, up to an entry without a name. */
extern const TraceTable trace_tables[];

static inline Table *trace_table(const Trace *trace, const TraceTable *entry)
{
    return (Table *)((const char *)trace + entry->offset);
}

Trace *trace_new(unsigned jobs);
void trace_free(Trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_free)

static inline const char *trace_string(const Trace *trace, uint32_t string)
{
    return trace->characters.bytes + trace->strings.offset[string];
}

static inline Rows track_rows(const Starts *starts, uint32_t track)
{
    return (Rows){starts->first[track], starts->first[track + 1]};
}

/* The track that `row` belongs to. */
static inline uint32_t track_of_row(const Starts *starts, uint32_t row)
{
    return lower_bound_u32(starts->first, (Rows){0, COUNT(*starts)}, row + 1) - 1;
}

/* The same for a series of rows, most of which are in the track of the one before. */
typedef struct {
    const Starts *starts;
    uint32_t track;
    Rows rows;
} TrackCursor;

/* Whether the row is in another track. */
static inline bool track_cursor_move(TrackCursor *cursor, uint32_t row)
{
    if (row >= cursor->rows.first && row < cursor->rows.end)
        return false;
    cursor->track = track_of_row(cursor->starts, row);
    cursor->rows = track_rows(cursor->starts, cursor->track);
    return true;
}

static inline uint32_t lane_of_slice(const Trace *trace, uint32_t slice)
{
    return track_of_row(&trace->slice_starts, slice);
}

/* The row of the slice's parent, or NONE. */
static inline uint32_t parent_of_slice(const Trace *trace, uint32_t lane, uint32_t slice)
{
    uint32_t parent = trace->slices.parent[slice];
    return parent == NONE ? NONE : trace->slice_starts.first[trace->lanes.above[lane]] + parent;
}

static inline const char *slice_name(const Trace *trace, uint32_t slice)
{
    return trace_string(trace, trace->labels.name[trace->slices.label[slice]]);
}

/* The TRACK_DEVICE or TRACK_STACK that the track is under, or NONE. */
static inline uint32_t device_of_track(const Trace *trace, uint32_t track)
{
    uint32_t parent = trace->tracks.parent[track] - 1;
    return parent != NONE && trace->tracks.type[parent] >= TRACK_DEVICE ? parent : NONE;
}

static inline const char *track_name(const Trace *trace, uint32_t track)
{
    return trace_string(trace, trace->tracks.name[track]);
}

/* The name, or a placeholder if the trace never gives it. */
const char *thread_name(const Trace *trace, uint32_t thread);
const char *process_name(const Trace *trace, uint32_t process);

/* Far from the small negative numbers that some programs use. */
#define FIRST_MADE_UP_ID (-1000000)

static inline bool id_is_made_up(int64_t id)
{
    return id <= FIRST_MADE_UP_ID;
}

static inline int64_t thread_pid(const Trace *trace, uint32_t thread)
{
    return trace->processes.pid[trace->threads.process[thread]];
}

/* "" and 0 if the trace has no such property. */
const char *trace_property_text(const Trace *trace, const char *name);
int64_t trace_property(const Trace *trace, const char *name);

/* The same for one origin; and the row of trace->properties, or NONE. */
const char *origin_property_text(const Trace *trace, uint32_t origin, const char *name);
int64_t origin_property(const Trace *trace, uint32_t origin, const char *name);
uint32_t origin_property_row(const Trace *trace, uint32_t origin, const char *name);

static inline uint32_t origin_of(const Trace *trace, uint64_t location)
{
    return lower_bound_u64(trace->origins.location, (Rows){1, COUNT(trace->origins)}, location + 1) - 1;
}

/* For the next origin that has none. */
void trace_attach_decoder(Trace *trace, const EventDecoder *decoder);

static inline const AttachedDecoder *trace_decoder(const Trace *trace, uint32_t origin)
{
    return &g_array_index(trace->decoders, AttachedDecoder, origin);
}

/* The row of trace->attachments, or NONE. */
uint32_t trace_attachment(const Trace *trace, uint32_t origin, const char *name);

static inline bool trace_is_empty(const Trace *trace)
{
    return !COUNT(trace->events) && !COUNT(trace->states) && !COUNT(trace->slices) &&
           !COUNT(trace->counters) && !COUNT(trace->samples) && !COUNT(trace->sheet_rows);
}

/* Whether it tells when any thread ran. Switches that were recorded without their CPU give no runs. */
bool trace_has_switches(const Trace *trace);

/* The formats of a trace's files, where its first origin's is not all of it. */
#define PROPERTY_MADE_OF "made_of"

/* Of a recording: the command or process that it is of, or 0. */
#define PROPERTY_RECORDED_PID "recorded_pid"

const char *trace_format(const Trace *trace);

static inline const char *label_name(const Trace *trace, uint32_t label)
{
    return trace_string(trace, trace->labels.name[label]);
}
