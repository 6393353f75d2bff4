/* The ftrace plugin. Its events have the fields of Perfetto's under other numbers, so they are rewritten as
 * those. What is zero is left out here, and is spelled out there. */
#include "base/protobuf.h"
#include "model/perfetto/fields.h"
#include "model/perfetto/ftrace_schema.h"
#include "read/htrace/plugins.h"
#include "read/perfetto/ftrace_spool.h"

enum { RESULT_STATS = 1, RESULT_EVENTS, RESULT_SYMBOL = 5, RESULT_CLOCK, RESULT_NAME = 8 };
enum { STATS_CLOCK = 3 };
enum { DETAIL_CPU = 1, DETAIL_EVENT, DETAIL_OVERWRITTEN };
enum { EVENT_TIMESTAMP = 1, EVENT_TGID, EVENT_COMM, EVENT_COMMON = 50 };
enum { COMMON_FLAGS = 2, COMMON_PID = 4 };
enum { BLOCKED_REASON = 4002, BLOCKED_CALLER = 2, BLOCKED_CALLER_NAME = 4 };

static const struct {
    uint32_t number;
    const char *name;
} events[] = {{2417, "sched_switch"},
              {2422, "sched_waking"},
              {2420, "sched_wakeup"},
              {2421, "sched_wakeup_new"},
              {BLOCKED_REASON, "sched_blocked_reason"},
              {1109, "print"},
              {2005, "cpu_idle"},
              {2003, "cpu_frequency"},
              {2004, "cpu_frequency_limits"},
              {2002, "clock_set_rate"},
              {410, "clk_set_rate"},
              {1400, "ipi_entry"},
              {1401, "ipi_exit"},
              {1500, "irq_handler_entry"},
              {1501, "irq_handler_exit"},
              {1502, "softirq_entry"},
              {1503, "softirq_exit"},
              {1504, "softirq_raise"},
              {2700, "task_newtask"},
              {2701, "task_rename"}};

struct FtracePlugin {
    Builder *builder;
    Tally *passed_over;
    FtraceSpool *spool;
    Clock clock;
    Map threads, symbols;
    const FtraceSchema *schemas[G_N_ELEMENTS(events)];
};

FtracePlugin *ftrace_plugin_new(Builder *builder, Tally *passed_over)
{
    FtracePlugin *plugin = g_new(FtracePlugin, 1);
    *plugin = (FtracePlugin){builder, passed_over, ftrace_spool_new(builder), CLOCK_BOOT};
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
        plugin->schemas[i] = ftrace_schema_named(events[i].name);
    return plugin;
}

static const FtraceSchema *schema_of(const FtracePlugin *plugin, uint32_t number)
{
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
        if (events[i].number == number)
            return plugin->schemas[i];
    return NULL;
}

static void put_known(const FtracePlugin *plugin, GString *out, const ProtoField *payload,
                      const FtraceSchema *schema)
{
    ProtoField fields[MAX_SCHEMA_FIELDS + 1] = {};
    FOR_EACH_FIELD(field, payload->bytes)
        fields[field.number <= MAX_SCHEMA_FIELDS ? field.number : 0] = field;
    if (payload->number == BLOCKED_REASON) {
        uint32_t symbol = map_get(&plugin->symbols, fields[BLOCKED_CALLER].value);
        if (!text_is_empty(fields[BLOCKED_CALLER_NAME].bytes))
            fields[BLOCKED_CALLER] = fields[BLOCKED_CALLER_NAME];
        else if (symbol != NONE)
            fields[BLOCKED_CALLER] = (ProtoField){BLOCKED_CALLER, WIRE_BYTES, 0,
                                                  text_of(trace_string(plugin->builder->trace, symbol))};
    }
    size_t begun = proto_begin_message(out, schema->number);
    for (uint32_t number = 1; schema->kinds[number - 1]; number++) {
        ProtoField field =
            fields[number].number
                ? fields[number]
                : (ProtoField){0, schema->kinds[number - 1] == 's' ? WIRE_BYTES : WIRE_VARINT, 0, TEXT("")};
        field.number = number;
        proto_put_field(out, &field);
    }
    proto_end_message(out, begun);
}

static void put_unknown(const FtracePlugin *plugin, GString *out, const ProtoField *payload)
{
    char name[32];
    size_t begun = proto_begin_message(out, FTRACE_GENERIC);
    proto_put_bytes(out, GENERIC_NAME,
                    text_sized(name, (size_t)g_snprintf(name, sizeof name, "event_%u", payload->number)));
    FOR_EACH_FIELD(field, payload->bytes) {
        size_t inner = proto_begin_message(out, GENERIC_FIELD);
        proto_put_bytes(out, GENERIC_FIELD_NAME,
                        text_sized(name, (size_t)g_snprintf(name, sizeof name, "field%u", field.number)));
        field.number = field.type == WIRE_BYTES ? GENERIC_TEXT : GENERIC_SIGNED;
        proto_put_field(out, &field);
        proto_end_message(out, inner);
    }
    proto_end_message(out, begun);
    tally_add(plugin->passed_over, "the names of some kernel events", 1);
}

/* Gives its time. */
static int64_t put_event(FtracePlugin *plugin, Text event)
{
    GString *out = ftrace_spool_events(plugin->spool);
    ProtoField payload = {};
    Text name = TEXT(""), common = TEXT("");
    int64_t time = 0;
    uint32_t tgid = 0;
    FOR_EACH_FIELD(field, event) {
        if (field.number == EVENT_TIMESTAMP)
            time = (int64_t)field.value;
        else if (field.number == EVENT_TGID)
            tgid = (uint32_t)field.value;
        else if (field.number == EVENT_COMM)
            name = field.bytes;
        else if (field.number == EVENT_COMMON)
            common = field.bytes;
        else if (field.type == WIRE_BYTES)
            payload = field;
    }
    uint32_t tid = (uint32_t)proto_find(common, COMMON_PID).value,
             flags = (uint32_t)proto_find(common, COMMON_FLAGS).value;
    if (tid && map_get(&plugin->threads, tid) != tgid) {
        builder_remember(plugin->builder, &plugin->threads, tid, tgid);
        ftrace_spool_add_thread(plugin->spool, time, (int32_t)tgid, (int32_t)tid, name);
    }
    const FtraceSchema *schema = schema_of(plugin, payload.number);
    size_t begun = proto_begin_message(out, BUNDLE_EVENT);
    proto_put_explicit(out, FTRACE_TIME, (uint64_t)time);
    proto_put_explicit(out, FTRACE_PID, tid);
    proto_put_explicit(out, FTRACE_FLAGS, flags);
    if (schema)
        put_known(plugin, out, &payload, schema);
    else if (payload.number)
        put_unknown(plugin, out, &payload);
    proto_end_message(out, begun);
    return time;
}

static void add_events(FtracePlugin *plugin, Text detail)
{
    uint64_t cpu = proto_find(detail, DETAIL_CPU).value;
    uint32_t overwritten = (uint32_t)proto_find(detail, DETAIL_OVERWRITTEN).value;
    int64_t first = AFTER_TRACE;
    if (cpu >= MAX_CPUS || !proto_is_sound(detail)) {
        builder_problem(plugin->builder, PROBLEM_DAMAGED_RECORDS, 1);
        return;
    }
    FOR_EACH_FIELD(field, detail) {
        int64_t time = field.number == DETAIL_EVENT ? put_event(plugin, field.bytes) : AFTER_TRACE;
        first = MIN(first, time);
    }
    if (first != AFTER_TRACE)
        ftrace_spool_add(plugin->spool,
                         (SpoolBlock){first, 0, (uint16_t)cpu, SERIES_EVENTS, overwritten != 0});
}

static void take_clock(Text detail, ClockSnapshot *clocks)
{
    static const Clock ids[] = {CLOCK_UNKNOWN, CLOCK_BOOT,    CLOCK_REAL,    CLOCK_UNKNOWN,
                                CLOCK_MONO,    CLOCK_UNKNOWN, CLOCK_MONO_RAW};
    uint64_t id = proto_find(detail, 1).value;
    Text time = proto_find(detail, 2).bytes;
    if (id < G_N_ELEMENTS(ids) && ids[id] != CLOCK_UNKNOWN)
        clocks->of[ids[id]] =
            (int64_t)(uint32_t)proto_find(time, 1).value * 1000000000 + (uint32_t)proto_find(time, 2).value;
}

void ftrace_plugin_add(FtracePlugin *plugin, Text result, ClockSnapshot *clocks)
{
    bool wants_clocks = !clocks->of[CLOCK_BOOT];
    FOR_EACH_FIELD(field, result) {
        if (field.number == RESULT_STATS && proto_find(field.bytes, STATS_CLOCK).number)
            plugin->clock = text_equals(proto_find(field.bytes, STATS_CLOCK).bytes, TEXT("mono"))
                                ? CLOCK_MONO
                                : CLOCK_BOOT;
        else if (field.number == RESULT_SYMBOL)
            builder_remember(plugin->builder, &plugin->symbols, proto_find(field.bytes, 1).value,
                             builder_string(plugin->builder, proto_find(field.bytes, 2).bytes));
        else if (field.number == RESULT_CLOCK && wants_clocks)
            take_clock(field.bytes, clocks);
        else if (field.number == RESULT_NAME)
            ftrace_spool_add_thread(plugin->spool, 0, 0, (int32_t)proto_find(field.bytes, 1).value,
                                    proto_find(field.bytes, 2).bytes);
    }
    FOR_EACH_FIELD(field, result)
        if (field.number == RESULT_EVENTS)
            add_events(plugin, field.bytes);
}

void ftrace_plugin_finish(FtracePlugin *plugin, const ClockSnapshot *clocks)
{
    ftrace_spool_finish(plugin->spool, "", to_boot_time(clocks, plugin->clock));
    ftrace_spool_free(plugin->spool);
    map_free(&plugin->threads);
    map_free(&plugin->symbols);
    g_free(plugin);
}
