#include "model/perfetto/ftrace_schema.h"
#include "write/kernel_story.h"
#include "write/perfetto/writer.h"

#define BUNDLE_SIZE ((size_t)32 << 10)

/* Each thread is told at a time when it is the one with its tid. */
void write_process_tree(Writer *writer)
{
    const Trace *trace = writer->trace;
    GString *out = writer->out;
    for (uint32_t thread = IDLE_THREAD + 1; thread < COUNT(trace->threads); thread++) {
        uint32_t process = trace->threads.process[thread], parent = trace->processes.parent[process];
        Rows states = track_rows(&trace->state_starts, thread);
        if (trace->threads.tid[thread] <= 0 ||
            (trace->processes.assumed[process] && states.first < states.end))
            continue;
        size_t packet =
            begin_packet(writer, MAIN_SEQUENCE,
                         states.first < states.end ? trace->states.time[states.end - 1]
                                                   : MAX(trace->start, trace->threads.start[thread]));
        size_t tree = proto_begin_message(out, PACKET_PROCESS_TREE),
               entry = proto_begin_message(out, TREE_PROCESS);
        proto_put_explicit(out, TREE_PID, pid_of(trace, process));
        proto_put_integer(out, TREE_PARENT, parent == NONE ? 0 : pid_of(trace, parent));
        put_string(writer, TREE_COMMAND, trace->processes.name[process]);
        proto_end_message(out, entry);
        entry = proto_begin_message(out, TREE_THREAD);
        proto_put_explicit(out, TREE_TID, narrow_id(trace->threads.tid[thread], thread));
        put_string(writer, TREE_THREAD_NAME, trace->threads.name[thread]);
        proto_put_explicit(out, TREE_TGID, pid_of(trace, process));
        proto_end_message(out, entry);
        end_packet(writer, tree, packet);
    }
}

typedef struct {
    Writer writer;
    GString **by_cpu;
} Bundles;

static void flush_bundle(const Bundles *bundles, uint32_t cpu)
{
    const Writer *writer = &bundles->writer;
    GString *events = bundles->by_cpu[cpu];
    if (!events || !events->len)
        return;
    size_t packet = proto_begin_message(writer->out, TRACE_PACKET);
    proto_put_explicit(writer->out, PACKET_SEQUENCE, MAIN_SEQUENCE);
    proto_put_explicit(events, BUNDLE_CPU, cpu);
    proto_move_message(writer->out, PACKET_FTRACE, events);
    proto_end_message(writer->out, packet);
}

static void put_known_event(GString *out, const FtraceSchema *schema, FieldList fields)
{
    size_t payload = proto_begin_message(out, schema->number);
    uint32_t number = 0;
    for (const Field *field = fields.items; field < fields.items + fields.count; field++) {
        while (!text_equals(field->name, text_of(schema->fields[number++])))
            continue;
        proto_put_field(out, &(ProtoField){number, field->type == FIELD_TEXT ? WIRE_BYTES : WIRE_VARINT,
                                           (uint64_t)field->number, field->text});
    }
    proto_end_message(out, payload);
}

static void put_generic_event(GString *out, const ToldEvent *event)
{
    size_t payload = proto_begin_message(out, FTRACE_GENERIC);
    proto_put_bytes(out, GENERIC_NAME, text_of(event->name));
    for (const Field *field = event->fields.items; field < event->fields.items + event->fields.count;
         field++) {
        size_t begun = proto_begin_message(out, GENERIC_FIELD);
        proto_put_bytes(out, GENERIC_FIELD_NAME, field->name);
        if (field->type == FIELD_TEXT || !text_is_empty(field->text))
            proto_put_bytes(out, GENERIC_TEXT, field->text);
        else
            proto_put_explicit(out, field->type == FIELD_SIGNED ? GENERIC_SIGNED : GENERIC_UNSIGNED,
                               (uint64_t)field->number);
        proto_end_message(out, begun);
    }
    proto_end_message(out, payload);
}

static void write_kernel_event(void *context, const ToldEvent *event)
{
    const Bundles *bundles = context;
    const Writer *writer = &bundles->writer;
    if (!bundles->by_cpu[event->cpu])
        bundles->by_cpu[event->cpu] = g_string_new(NULL);
    GString *out = bundles->by_cpu[event->cpu];
    if (out->len > BUNDLE_SIZE || event->telling == TOLD_LOSS)
        flush_bundle(bundles, event->cpu);
    if (event->telling == TOLD_LOSS) {
        proto_put_explicit(out, BUNDLE_LOST, true);
        return;
    }
    size_t begun = proto_begin_message(out, BUNDLE_EVENT);
    const FtraceSchema *schema =
        event->telling == TOLD_FROM_MODEL && event->fields.count ? ftrace_schema_named(event->name) : NULL;
    proto_put_explicit(out, FTRACE_TIME, (uint64_t)(event->time + writer->shift));
    proto_put_explicit(out, FTRACE_PID, (uint64_t)told_tid(writer->trace, event->thread));
    proto_put_integer(out, FTRACE_FLAGS, event->is_in_interrupt ? FLAG_HARDIRQ : 0);
    if (strcmp(event->name, "print") == 0)
        put_known_event(out, ftrace_schema(FTRACE_PRINT),
                        (FieldList){&(Field){TEXT("buf"), FIELD_TEXT, .text = event->text}, 1});
    else if (schema)
        put_known_event(out, schema, event->fields);
    else
        put_generic_event(out, event);
    proto_end_message(out, begun);
}

typedef struct {
    const Writer *writer;
    const KernelStory *story;
} Whole;

static void write_story_part(void *context, Items items, unsigned worker, Sink *part)
{
    const Whole *whole = context;
    const Trace *trace = whole->writer->trace;
    g_autofree GString **by_cpu = g_new0(GString *, COUNT(trace->cpus));
    Bundles bundles = {writer_of_part(whole->writer, part), by_cpu};
    Teller teller = {trace, event_readers_get(whole->writer->readers, worker), false, write_kernel_event,
                     &bundles};
    kernel_story_tell(whole->story, items, &teller, &part->error);
    for (uint32_t cpu = 0; cpu < COUNT(trace->cpus); cpu++) {
        flush_bundle(&bundles, cpu);
        if (by_cpu[cpu])
            g_string_free(by_cpu[cpu], true);
    }
}

void write_kernel_events(Writer *writer)
{
    g_auto(KernelStory) story = {};
    if (!writer->sink->error && kernel_story_gather(writer->trace, &story, &writer->sink->error))
        sink_write_parts(writer->sink, writer->trace->jobs, story.count, STORY_ITEMS_PER_PART,
                         write_story_part, &(Whole){writer, &story});
}
