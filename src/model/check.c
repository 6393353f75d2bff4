#include "model/check.h"

#include "base/parallel.h"
#include "model/counters.h"
#include "model/events.h"
#include "model/raw.h"
#include "model/sheets.h"
#include "model/spans.h"

static const Table *table_with_schema(const Trace *trace, const Schema *schema)
{
    const TraceTable *entry = trace_tables;
    while (entry->schema != schema)
        entry++;
    return trace_table(trace, entry);
}

/* Adding `shift` first lets NONE pass as 0. The loops have no exit, so that they vectorise. */
static bool all_below_u32(const uint32_t *values, uint32_t count, uint32_t shift, uint32_t limit)
{
    uint32_t largest = 0;
    for (uint32_t i = 0; i < count; i++)
        largest = MAX(largest, values[i] + shift);
    return !count || largest < limit + shift;
}

static bool all_below_u16(const uint16_t *values, uint32_t count, uint32_t limit)
{
    uint16_t largest = 0;
    for (uint32_t i = 0; i < count; i++)
        largest = MAX(largest, values[i]);
    return !count || largest < limit;
}

static bool all_below_u8(const uint8_t *values, uint32_t count, uint8_t mask, uint32_t limit)
{
    uint8_t largest = 0;
    for (uint32_t i = 0; i < count; i++)
        largest = MAX(largest, (uint8_t)(values[i] & mask));
    return largest < limit;
}

static bool ids_are_sound(const Trace *trace, const Table *table, const Column *column)
{
    const void *ids = table_column(table, column);
    uint32_t limit = table_with_schema(trace, column->target)->count;
    return column->type == TYPE_U16 ? all_below_u16(ids, table->count, limit)
                                    : all_below_u32(ids, table->count, column->may_be_none, limit);
}

static bool ascends(const uint32_t *values, uint32_t count)
{
    bool ok = true;
    for (uint32_t i = 1; i < count; i++)
        ok &= values[i - 1] <= values[i];
    return ok;
}

static bool starts_are_sound(const Starts *starts, uint32_t tracks, uint32_t rows)
{
    return COUNT(*starts) == tracks + 1 && starts->first[0] == 0 && starts->first[tracks] == rows &&
           ascends(starts->first, tracks + 1);
}

static bool layout_is_sound(const Trace *trace)
{
    return COUNT(trace->characters) && COUNT(trace->strings) && COUNT(trace->threads) &&
           COUNT(trace->origins) && trace->characters.bytes[COUNT(trace->characters) - 1] == '\0' &&
           COUNT(trace->cpus) <= MAX_CPUS &&
           starts_are_sound(&trace->run_starts, COUNT(trace->cpus), COUNT(trace->runs)) &&
           starts_are_sound(&trace->state_starts, COUNT(trace->threads), COUNT(trace->states)) &&
           starts_are_sound(&trace->slice_starts, COUNT(trace->lanes), COUNT(trace->slices)) &&
           starts_are_sound(&trace->sample_starts, COUNT(trace->threads), COUNT(trace->samples)) &&
           starts_are_sound(&trace->blocked_reason_starts, COUNT(trace->threads),
                            COUNT(trace->blocked_reasons)) &&
           starts_are_sound(&trace->counter_starts, COUNT(trace->tracks), COUNT(trace->counters)) &&
           (!COUNT(trace->events) || (COUNT(trace->epochs) && trace->epochs.first_event[0] == 0)) &&
           ascends(trace->epochs.first_event, COUNT(trace->epochs));
}

static bool states_are_sound(const Trace *trace)
{
    const States *states = &trace->states;
    uint32_t cpus = COUNT(trace->cpus), threads = COUNT(trace->threads), outside = 0;
    for (size_t row = 0; row < COUNT(*states); row++)
        outside |= (states->detail[row] >= (states->state[row] == STATE_WOKEN ? threads : cpus)) &
                   ((states->detail[row] != NONE) | state_is_woken(states->state[row]));
    return !outside && all_below_u8(states->state, COUNT(*states), UINT8_MAX, STATE_COUNT) &&
           all_below_u8(trace->runs.ending, COUNT(trace->runs), (uint8_t)~RUN_START_UNSEEN, STATE_COUNT);
}

static bool tracks_are_sound(const Trace *trace)
{
    const Tracks *tracks = &trace->tracks;
    const uint32_t owners[SCOPE_COUNT] = {1, COUNT(trace->cpus), COUNT(trace->threads),
                                          COUNT(trace->processes)};
    for (uint32_t track = 0; track < COUNT(*tracks); track++)
        if (tracks->type[track] >= TRACK_TYPE_COUNT || tracks->scope[track] >= SCOPE_COUNT ||
            tracks->owner[track] >= owners[tracks->scope[track]] || tracks->parent[track] > track)
            return false;
    return true;
}

static bool samples_are_sound(const Trace *trace)
{
    bool ok = true;
    for (uint32_t stack = 0; stack < COUNT(trace->stacks); stack++)
        ok &= trace->stacks.caller[stack] + 1 <= stack;
    for (uint32_t row = 0; row < COUNT(trace->samples); row++)
        ok &= (uint16_t)(trace->samples.cpu[row] + 1) <= COUNT(trace->cpus);
    for (uint32_t thread = 0; thread < COUNT(trace->threads); thread++) {
        Rows rows = track_rows(&trace->sample_starts, thread);
        for (uint32_t row = rows.first + 1; row < rows.end; row++)
            ok &= trace->samples.time[row - 1] <= trace->samples.time[row];
    }
    return ok;
}

static bool lanes_are_sound(const Trace *trace)
{
    const Lanes *lanes = &trace->lanes;
    for (uint32_t lane = 0; lane < COUNT(*lanes); lane++) {
        uint32_t above = lanes->above[lane];
        if (lanes->below[lane] <= lane || above + 1 > lane)
            return false;
        Rows rows = track_rows(&trace->slice_starts, lane);
        Rows parents = above == NONE ? (Rows){} : track_rows(&trace->slice_starts, above);
        if (!all_below_u32(trace->slices.parent + rows.first, rows.end - rows.first, 1,
                           parents.end - parents.first))
            return false;
    }
    return true;
}

static bool raw_bytes_are_sound(const Trace *trace)
{
    const RawBlocks *blocks = &trace->raw_blocks;
    uint64_t size = 0;
    for (uint32_t block = 0; block < COUNT(*blocks); size += blocks->size[block++])
        if (blocks->location[block] != size || blocks->size[block] > MAX_RAW_BLOCK_SIZE ||
            blocks->packed_size[block] > trace->source->size)
            return false;
    for (uint32_t row = 0; row < COUNT(trace->attachments); row++)
        if (trace->attachments.location[row] > size ||
            trace->attachments.size[row] > size - trace->attachments.location[row])
            return false;
    return true;
}

static bool arguments_are_sound(const Trace *trace)
{
    const Arguments *arguments = &trace->arguments;
    return !COUNT(trace->slices) ||
           (all_below_u32(trace->slices.arguments, COUNT(trace->slices), 0, COUNT(*arguments) + 1) &&
            all_below_u32(arguments->more, COUNT(*arguments), 0, COUNT(*arguments) + 1));
}

static const struct {
    const char *name;
    bool (*is_sound)(const Trace *trace);
} checks[] = {
    {"thread states", states_are_sound}, {"tracks", tracks_are_sound},
    {"samples", samples_are_sound},      {"lanes", lanes_are_sound},
    {"raw blocks", raw_bytes_are_sound}, {"arguments", arguments_are_sound},
    {"reports", sheets_are_sound},
};

/* The tasks are the checks above, and then every column of every table. */
static bool run_check(void *context, size_t task, unsigned worker, GError **error)
{
    const Trace *trace = context;
    if (task < G_N_ELEMENTS(checks))
        return checks[task].is_sound(trace) ||
               fail(error, "damaged: its %s are not valid", checks[task].name);
    task -= G_N_ELEMENTS(checks);
    const TraceTable *entry = &trace_tables[task / TABLE_MAX_COLUMNS];
    const Column *column = &entry->schema->columns[task % TABLE_MAX_COLUMNS];
    return !column->target || ids_are_sound(trace, trace_table(trace, entry), column) ||
           fail(error, "damaged: section %s.%s holds an id that does not exist", entry->name, column->name);
}

bool trace_check(const Trace *trace, GError **error)
{
    if (!layout_is_sound(trace))
        return fail(error, "damaged: its tables do not fit together");
    size_t tables = 0;
    while (trace_tables[tables].name)
        tables++;
    return parallel_for(trace->jobs, G_N_ELEMENTS(checks) + tables * TABLE_MAX_COLUMNS, run_check,
                        (void *)trace, error);
}

static bool index_is_sound(const Trace *trace, const EventIndex *index, uint32_t owners)
{
    uint32_t groups = (COUNT(trace->events) + EVENT_GROUP_ROWS - 1) / EVENT_GROUP_ROWS;
    return starts_are_sound(&index->starts, owners, COUNT(index->groups)) &&
           all_below_u32(index->groups.group, COUNT(index->groups), 0, groups);
}

bool trace_summaries_are_sound(const Trace *trace)
{
    for (SpanKind kind = 0; kind < SPAN_KINDS; kind++)
        if (!span_summary_is_sound(trace, kind))
            return false;
    return counter_summary_is_sound(trace) && COUNT(trace->event_counts) == COUNT(trace->event_types) &&
           index_is_sound(trace, &trace->events_by_cpu, COUNT(trace->cpus)) &&
           index_is_sound(trace, &trace->events_by_thread, COUNT(trace->threads));
}
