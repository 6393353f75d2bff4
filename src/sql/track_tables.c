/* slice, counter, and track with its views. Names are spelled as Perfetto spells them. */
#include "model/event_reader.h"
#include "sql/table_spec.h"

#define IDLE_EXIT 4294967295.0

static uint32_t track_count(const Trace *trace)
{
    return COUNT(trace->tracks);
}

static uint32_t label_count(const Trace *trace)
{
    return COUNT(trace->labels);
}

static const char *category_of(const Trace *trace, uint32_t label)
{
    return trace_string(trace, trace->labels.category[label]);
}

static Cell spelled_name(Database *database, uint32_t label)
{
    const Trace *trace = database->trace;
    const char *name = trace_string(trace, trace->labels.name[label]);
    bool is_irq = strcmp(category_of(trace, label), "irq") == 0;
    if (!is_irq && strcmp(category_of(trace, label), "syscall") != 0)
        return text_cell(name);
    if (!database->slice_names)
        database->slice_names = g_new0(char *, COUNT(trace->labels));
    if (!database->slice_names[label])
        database->slice_names[label] =
            is_irq ? g_strdup_printf("IRQ (%s)", name)
                   : g_strconcat("sys_",
                                 g_str_has_prefix(name, "syscall ") ? name + strlen("syscall ") : name, NULL);
    return text_cell(database->slice_names[label]);
}

static Cell label_category(Database *database, uint32_t label)
{
    const char *category = category_of(database->trace, label);
    return text_cell(strcmp(category, "softirq") == 0 ? "irq" : *category ? category : NULL);
}

static const Domain track_domain = {track_count, cell_of_code};
static const Domain name_domain = {label_count, spelled_name},
                    category_domain = {label_count, label_category};

static uint32_t slice_count(const Trace *trace)
{
    return COUNT(trace->slices);
}

static const Starts *slices_by_lane(const Trace *trace)
{
    return &trace->slice_starts;
}

static uint32_t find_slice(const Trace *trace, Rows rows, int64_t time)
{
    return lower_bound_i64(trace->slices.time, rows, time);
}

static Cell slice_start(const Place *at)
{
    return integer_cell(at->trace->slices.time[at->row]);
}

static Cell slice_duration(const Place *at)
{
    const Slices *slices = &at->trace->slices;
    return integer_cell(slices->unfinished[at->row] ? -1 : slices->duration[at->row]);
}

static uint32_t slice_track(const Place *at)
{
    return at->trace->lanes.track[at->segment];
}

static uint32_t slice_label(const Place *at)
{
    return at->trace->slices.label[at->row];
}

static Cell depth_of_slice(const Place *at)
{
    return integer_cell(at->trace->slices.parent[at->row] == NONE ? 0 : at->trace->lanes.depth[at->segment]);
}

/* The parent's row plus one, or 0. */
static uint32_t slice_parent(const Place *at)
{
    return parent_of_slice(at->trace, at->segment, at->row) + 1;
}

static uint32_t optional_slice_count(const Trace *trace)
{
    return COUNT(trace->slices) + 1;
}

static const Domain optional_slice_domain = {optional_slice_count, cell_of_optional_code};

static Cell slice_arguments(const Place *at)
{
    uint64_t set = slice_argument_set(at->trace, at->row);
    return integer_cell_if(set != NO_ARGUMENTS, (int64_t)set);
}

static const ColumnSpec slice_columns[] = {
    {"id", "INTEGER", cell_of_row, ROLE_ID},
    {"ts", "INTEGER", slice_start, ROLE_TIME},
    {"dur", "INTEGER", slice_duration},
    {"track_id", "INTEGER", NULL, ROLE_PER_SEGMENT, slice_track, &track_domain},
    {"category", "TEXT", NULL, ROLE_PLAIN, slice_label, &category_domain},
    {"name", "TEXT", NULL, ROLE_PLAIN, slice_label, &name_domain},
    {"depth", "INTEGER", depth_of_slice},
    {"parent_id", "INTEGER", NULL, ROLE_PLAIN, slice_parent, &optional_slice_domain},
    {"arg_set_id", "INTEGER", slice_arguments},
    {"cat", "TEXT", NULL, ROLE_PLAIN, slice_label, &category_domain},
    {"slice_id", "INTEGER", cell_of_row, ROLE_ID},
    {},
};

static const TableSpec slice = {"slice", slice_columns, 0, slice_count, NULL, slices_by_lane, find_slice};

static uint32_t value_count(const Trace *trace)
{
    return COUNT(trace->counters);
}

static bool is_known_value(const Place *at)
{
    return !__builtin_isnan(at->trace->counters.value[at->row]);
}

static const Starts *values_by_track(const Trace *trace)
{
    return &trace->counter_starts;
}

static uint32_t find_value(const Trace *trace, Rows rows, int64_t time)
{
    return lower_bound_i64(trace->counters.time, rows, time);
}

static Cell value_time(const Place *at)
{
    return integer_cell(at->trace->counters.time[at->row]);
}

static Cell counter_value(const Place *at)
{
    double value = at->trace->counters.value[at->row];
    return real_cell(value < 0 && at->trace->tracks.type[at->segment] == TRACK_CPU_IDLE ? IDLE_EXIT : value);
}

static const ColumnSpec counter_columns[] = {
    {"id", "INTEGER", cell_of_row, ROLE_ID},
    {"ts", "INTEGER", value_time, ROLE_TIME},
    {"track_id", "INTEGER", NULL, ROLE_SEGMENT, code_of_segment, &track_domain},
    {"value", "REAL", counter_value},
    {},
};

static const TableSpec counter = {"counter",      counter_columns, 0,         value_count,
                                  is_known_value, values_by_track, find_value};

static Cell name_of_track(const Place *at)
{
    TrackType type = at->trace->tracks.type[at->row];
    return type == TRACK_CPU_FREQUENCY ? text_cell("cpufreq")
           : type == TRACK_CPU_IDLE    ? text_cell("cpuidle")
                                       : string_cell(at->trace, at->trace->tracks.name[at->row]);
}

static Cell track_type(const Place *at)
{
    static const char *const names[TRACK_TYPE_COUNT] = {
        [TRACK_SLICES] = "thread_execution",
        [TRACK_INTERRUPTS] = "cpu_irq",
        [TRACK_ASYNC_SLICES] = "atrace_async_slice",
        [TRACK_COUNTER] = "atrace_counter",
        [TRACK_CPU_FREQUENCY] = "cpu_frequency",
        [TRACK_CPU_IDLE] = "cpu_idle",
        [TRACK_GPU_FREQUENCY] = "gpu_frequency",
        [TRACK_ENERGY] = "power_rails",
        [TRACK_POWER] = "power",
        [TRACK_COUNT] = "count",
        [TRACK_COUNT_IN_TURNS] = "count_in_turns",
        [TRACK_ENERGY_SPENT] = "energy",
        [TRACK_DEVICE] = "device",
        [TRACK_STACK] = "stack",
    };
    const Tracks *tracks = &at->trace->tracks;
    bool is_of_idle_task = tracks->type[at->row] == TRACK_SLICES && tracks->scope[at->row] == SCOPE_CPU;
    return text_cell(is_of_idle_task ? "cpu_execution" : names[tracks->type[at->row]]);
}

static Cell track_unit(const Place *at)
{
    return string_cell(at->trace, at->trace->tracks.unit[at->row]);
}

static Cell track_owner(const Place *at)
{
    return integer_cell(at->trace->tracks.owner[at->row]);
}

static Cell track_parent(const Place *at)
{
    return id_cell(at->trace->tracks.parent[at->row] - 1);
}

static bool is_counter_track(const Place *at)
{
    return track_is_counter(at->trace->tracks.type[at->row]);
}

// clang-format off
#define TRACK_COLUMNS {"id", "INTEGER", cell_of_row, ROLE_ID}, {"name", "TEXT", name_of_track}, {"type", "TEXT", track_type}
#define UNIT_COLUMN {"unit", "TEXT", track_unit}
#define LAST_COLUMNS {"parent_id", "INTEGER", track_parent}, {}

/* The table `name` has the tracks of slices, or of a counter, that belong to a CPU, thread or process. */
#define SCOPED_TRACKS(name, of_scope, is_counter, ...)                                            \
    static bool is_##name(const Place *at)                                                        \
    {                                                                                             \
        return at->trace->tracks.scope[at->row] == (of_scope) && is_counter_track(at) == (is_counter); \
    }                                                                                             \
    static const TableSpec name = {#name, (const ColumnSpec[]){TRACK_COLUMNS, __VA_ARGS__, LAST_COLUMNS}, 0, track_count, is_##name}

static const TableSpec track = {"track", (const ColumnSpec[]){TRACK_COLUMNS, LAST_COLUMNS}, 0, track_count};
static const TableSpec counter_track = {"counter_track", (const ColumnSpec[]){TRACK_COLUMNS, UNIT_COLUMN, LAST_COLUMNS}, 0, track_count, is_counter_track};

SCOPED_TRACKS(cpu_track, SCOPE_CPU, false, {"cpu", "INTEGER", track_owner});
SCOPED_TRACKS(thread_track, SCOPE_THREAD, false, {"utid", "INTEGER", track_owner});
SCOPED_TRACKS(process_track, SCOPE_PROCESS, false, {"upid", "INTEGER", track_owner});
SCOPED_TRACKS(cpu_counter_track, SCOPE_CPU, true, UNIT_COLUMN, {"cpu", "INTEGER", track_owner});
SCOPED_TRACKS(thread_counter_track, SCOPE_THREAD, true, UNIT_COLUMN, {"utid", "INTEGER", track_owner});
SCOPED_TRACKS(process_counter_track, SCOPE_PROCESS, true, UNIT_COLUMN, {"upid", "INTEGER", track_owner});
// clang-format on

static uint32_t flow_count(const Trace *trace)
{
    return COUNT(trace->flows);
}

static Cell flow_from(const Place *at)
{
    return integer_cell(at->trace->flows.from[at->row]);
}

static Cell flow_to(const Place *at)
{
    return integer_cell(at->trace->flows.to[at->row]);
}

static const ColumnSpec flow_columns[] = {{"id", "INTEGER", cell_of_row, ROLE_ID},
                                          {"slice_out", "INTEGER", flow_from},
                                          {"slice_in", "INTEGER", flow_to},
                                          {}};
static const TableSpec flow = {"flow", flow_columns, 0, flow_count};

const TableSpec *const track_tables[] = {
    &slice,
    &flow,
    &counter,
    &track,
    &cpu_track,
    &thread_track,
    &process_track,
    &counter_track,
    &cpu_counter_track,
    &thread_counter_track,
    &process_counter_track,
    NULL,
};
