/* Bundles of kernel events go to the spool. Compact switches and wake-ups become ordinary events there, and
 * interned symbols become text. */
#include "model/perfetto/ftrace_schema.h"
#include "read/perfetto/ftrace_event.h"
#include "read/perfetto/reader.h"

enum {
    COMPACT_SWITCH_TIME = 1,
    COMPACT_SWITCH_STATE,
    COMPACT_SWITCH_PID,
    COMPACT_SWITCH_PRIO,
    COMPACT_NAME,
    COMPACT_SWITCH_NAME,
    COMPACT_WAKING_TIME,
    COMPACT_WAKING_PID,
    COMPACT_WAKING_CPU,
    COMPACT_WAKING_PRIO,
    COMPACT_WAKING_NAME,
    COMPACT_WAKING_FLAGS,
};
enum { FTRACE_CLOCK_MONO_RAW = 4 };

/* All of an event but its payload. */
static size_t begin_copy(GString *out, Text message)
{
    size_t whole = proto_begin_message(out, BUNDLE_EVENT);
    FOR_EACH_FIELD(field, message)
        if (field.type != WIRE_BYTES)
            proto_put_field(out, &field);
    return whole;
}

static void put_with_symbols(const Reader *reader, const Sequence *sequence, GString *out, Text message,
                             const FtraceEvent *event, const FtraceSchema *schema)
{
    size_t whole = begin_copy(out, message), payload = proto_begin_message(out, event->payload.number);
    FOR_EACH_FIELD(field, event->payload.bytes) {
        bool is_function = ftrace_field_kind(schema, field.number) == 'f';
        Text symbol = is_function ? interned_text(&reader->interned, sequence->context,
                                                  INTERNED_KERNEL_SYMBOL, field.value)
                                  : TEXT("");
        proto_put_field(out,
                        text_is_empty(symbol) ? &field : &(ProtoField){field.number, WIRE_BYTES, 0, symbol});
    }
    proto_end_message(out, payload);
    proto_end_message(out, whole);
}

/* From Perfetto 53 on, an event that it has no message for is described in a bundle, by a DescriptorProto. */
enum { DESCRIPTION_NUMBER = 1, DESCRIPTION_MESSAGE };
enum { MESSAGE_NAME = 1, MESSAGE_FIELD };
enum { MEMBER_NAME = 1, MEMBER_NUMBER = 3, MEMBER_TYPE = 5, TYPE_UINT64 = 4, TYPE_UINT32 = 13 };

static void keep_descriptions(Reader *reader, Text bundle)
{
    FOR_EACH_FIELD(field, bundle) {
        if (field.number != BUNDLE_DESCRIPTION)
            continue;
        Text message = proto_find(field.bytes, DESCRIPTION_MESSAGE).bytes;
        g_hash_table_insert(reader->described,
                            GSIZE_TO_POINTER(proto_find(field.bytes, DESCRIPTION_NUMBER).value),
                            g_bytes_new(message.start, text_length(message)));
    }
}

static void put_as_generic(GString *out, Text message, const FtraceEvent *event, GBytes *described)
{
    Text description = text_sized(g_bytes_get_data(described, NULL), g_bytes_get_size(described));
    size_t whole = begin_copy(out, message), payload = proto_begin_message(out, FTRACE_GENERIC);
    proto_put_bytes(out, GENERIC_NAME, proto_find(description, MESSAGE_NAME).bytes);
    FOR_EACH_FIELD(member, description) {
        const Glance about = proto_glance(member.bytes);
        ProtoField value = proto_find(event->payload.bytes, (uint32_t)about.field[MEMBER_NUMBER].value);
        uint64_t type = about.field[MEMBER_TYPE].value;
        if (member.number != MESSAGE_FIELD || !value.number)
            continue;
        size_t field = proto_begin_message(out, GENERIC_FIELD);
        proto_put_bytes(out, GENERIC_FIELD_NAME, about.field[MEMBER_NAME].bytes);
        value.number = value.type == WIRE_BYTES                     ? GENERIC_TEXT
                       : type == TYPE_UINT64 || type == TYPE_UINT32 ? GENERIC_UNSIGNED
                                                                    : GENERIC_SIGNED;
        proto_put_field(out, &value);
        proto_end_message(out, field);
    }
    proto_end_message(out, payload);
    proto_end_message(out, whole);
}

static void put_events(Reader *reader, const Sequence *sequence, Text bundle, BundleCpu *cpu,
                       int64_t *first_time)
{
    GString *out = ftrace_spool_events(reader->spool);
    FOR_EACH_FIELD(field, bundle) {
        if (field.number != BUNDLE_EVENT)
            continue;
        FtraceEvent event = ftrace_event_parse(field.bytes);
        const FtraceSchema *schema = ftrace_schema(event.payload.number);
        *first_time = MIN(*first_time, event.time);
        cpu->last_time = MAX(cpu->last_time, event.time);
        GBytes *described =
            event.payload.number < FTRACE_FIRST_DESCRIBED
                ? NULL
                : g_hash_table_lookup(reader->described, GSIZE_TO_POINTER(event.payload.number));
        if (described && g_bytes_get_size(described))
            put_as_generic(out, field.bytes, &event, described);
        else if (schema && strchr(schema->kinds, 'f'))
            put_with_symbols(reader, sequence, out, field.bytes, &event, schema);
        else
            proto_put_field(out, &field);
        if (!schema && !described && event.payload.number != FTRACE_GENERIC)
            tally_add(&reader->passed_over, "the names of some kernel events", 1);
    }
}

static uint64_t take_packed(Glance *compact, uint32_t number)
{
    uint64_t value = 0;
    proto_take_varint(&compact->field[number].bytes, &value);
    return value;
}

static Text take_name(Glance *compact, uint32_t number, const GArray *names)
{
    uint64_t index = take_packed(compact, number);
    return index < names->len ? g_array_index(names, Text, index) : TEXT("");
}

/* A compact event does not say which thread it came from. */
static size_t begin_event(GString *out, BundleCpu *cpu, int64_t time)
{
    size_t begun = proto_begin_message(out, BUNDLE_EVENT);
    proto_put_explicit(out, FTRACE_TIME, (uint64_t)time);
    cpu->last_time = MAX(cpu->last_time, time);
    return begun;
}

static void put_switches(GString *out, Glance *compact, const GArray *names, BundleCpu *cpu)
{
    int64_t time = 0;
    for (uint64_t step; proto_take_varint(&compact->field[COMPACT_SWITCH_TIME].bytes, &step);) {
        size_t event = begin_event(out, cpu, time += (int64_t)step),
               payload = proto_begin_message(out, FTRACE_SWITCH);
        if (cpu->is_known) {
            proto_put_bytes(out, SWITCH_PREV_COMM, text_of(cpu->name));
            proto_put_explicit(out, SWITCH_PREV_PID, cpu->pid);
            proto_put_explicit(out, SWITCH_PREV_PRIO, cpu->priority);
        }
        Text name = take_name(compact, COMPACT_SWITCH_NAME, names);
        *(char *)mempcpy(cpu->name, name.start, MIN(text_length(name), sizeof cpu->name - 1)) = '\0';
        cpu->is_known = true;
        proto_put_explicit(out, SWITCH_PREV_STATE, take_packed(compact, COMPACT_SWITCH_STATE));
        proto_put_bytes(out, SWITCH_NEXT_COMM, name);
        proto_put_explicit(out, SWITCH_NEXT_PID, cpu->pid = take_packed(compact, COMPACT_SWITCH_PID));
        proto_put_explicit(out, SWITCH_NEXT_PRIO, cpu->priority = take_packed(compact, COMPACT_SWITCH_PRIO));
        proto_end_message(out, payload);
        proto_end_message(out, event);
    }
}

static void put_wakings(GString *out, Glance *compact, const GArray *names, BundleCpu *cpu)
{
    int64_t time = 0;
    for (uint64_t step; proto_take_varint(&compact->field[COMPACT_WAKING_TIME].bytes, &step);) {
        size_t event = begin_event(out, cpu, time += (int64_t)step);
        if (compact->field[COMPACT_WAKING_FLAGS].number)
            proto_put_explicit(out, FTRACE_FLAGS, take_packed(compact, COMPACT_WAKING_FLAGS));
        size_t payload = proto_begin_message(out, FTRACE_WAKING);
        proto_put_bytes(out, WAKING_COMM, take_name(compact, COMPACT_WAKING_NAME, names));
        proto_put_explicit(out, WAKING_PID, take_packed(compact, COMPACT_WAKING_PID));
        proto_put_explicit(out, WAKING_PRIO, take_packed(compact, COMPACT_WAKING_PRIO));
        proto_put_explicit(out, WAKING_TARGET_CPU, take_packed(compact, COMPACT_WAKING_CPU));
        proto_end_message(out, payload);
        proto_end_message(out, event);
    }
}

static int64_t first_packed(Text packed)
{
    uint64_t first;
    return proto_take_varint(&packed, &first) ? (int64_t)first : AFTER_TRACE;
}

void bundle_add(Reader *reader, const Sequence *sequence, Text message)
{
    const Glance bundle = proto_glance(message);
    uint64_t number = bundle.field[BUNDLE_CPU].value;
    if (number >= MAX_CPUS || !proto_is_sound(message)) {
        builder_problem(reader->builder, PROBLEM_DAMAGED_RECORDS, 1);
        return;
    }
    if (number >= reader->cpus->len)
        g_array_set_size(reader->cpus, (guint)number + 1);
    BundleCpu *cpu = &g_array_index(reader->cpus, BundleCpu, number);
    if (bundle.field[BUNDLE_CLOCK].value == FTRACE_CLOCK_MONO_RAW)
        reader->ftrace_clock = BUILTIN_MONOTONIC_RAW;
    else if (bundle.field[BUNDLE_BOOT_TIME].number)
        reader->ftrace_to_boot =
            (int64_t)(bundle.field[BUNDLE_BOOT_TIME].value - bundle.field[BUNDLE_FTRACE_TIME].value);

    Glance compact = proto_glance(bundle.field[BUNDLE_COMPACT].bytes);
    int64_t first = MIN(first_packed(compact.field[COMPACT_SWITCH_TIME].bytes),
                        first_packed(compact.field[COMPACT_WAKING_TIME].bytes));
    /* A packet that Perfetto dropped may have been of any CPU, unless this one is known to follow its last.
     */
    const ProtoField *previous_end = &bundle.field[BUNDLE_PREVIOUS_END];
    bool follows_drop = cpu->last_time && cpu->drops != reader->ftrace_drops &&
                        !(previous_end->number && (int64_t)previous_end->value <= cpu->last_time);
    cpu->drops = reader->ftrace_drops;
    reader->ftrace_sequence = sequence->id;
    keep_descriptions(reader, message);
    put_events(reader, sequence, message, cpu, &first);
    reader->first_ftrace_time = MIN(reader->first_ftrace_time, first);
    bool follows_loss = follows_drop || bundle.field[BUNDLE_LOST].value;
    cpu->is_known &= !follows_loss;
    ftrace_spool_add(reader->spool, (SpoolBlock){first == AFTER_TRACE ? cpu->last_time + 1 : first, 0,
                                                 (uint16_t)number, SERIES_EVENTS, follows_loss});

    g_autoptr(GArray) names = g_array_new(false, false, sizeof(Text));
    FOR_EACH_FIELD(field, bundle.field[BUNDLE_COMPACT].bytes)
        if (field.number == COMPACT_NAME)
            g_array_append_val(names, field.bytes);
    put_wakings(ftrace_spool_events(reader->spool), &compact, names, cpu);
    ftrace_spool_add(reader->spool, (SpoolBlock){.cpu = (uint16_t)number, .series = SERIES_WAKINGS});
    put_switches(ftrace_spool_events(reader->spool), &compact, names, cpu);
    ftrace_spool_add(reader->spool, (SpoolBlock){.cpu = (uint16_t)number, .series = SERIES_SWITCHES});
}

void bundles_finish(Reader *reader)
{
    int64_t first = reader->first_ftrace_time;
    ftrace_spool_finish(
        reader->spool, reader->machine ? reader->machine : "",
        packet_clock_assume(reader->clocks, reader->ftrace_clock, first + reader->ftrace_to_boot) - first);
}
