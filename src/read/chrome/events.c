#include "read/chrome/events.h"

#include "base/compiler.h"

void json_events_init(JsonEvents *events, Builder *builder)
{
    App *app = app_new(builder);
    *events = (JsonEvents){builder, app, phases_new(builder, app), json_samples_new(builder, app),
                           json_parser_new()};
}

void json_events_clear(JsonEvents *events)
{
    json_samples_free(events->samples);
    phases_free(events->phases);
    app_free(events->app);
    json_parser_free(events->parser);
    map_free(&events->threads);
    map_free(&events->labels);
    map_free(&events->counters);
}

static uint32_t string_of(JsonEvents *events, Text value)
{
    return builder_string(events->builder, json_text(events->parser, value));
}

/* `*name` is set if the id is text. */
static int64_t parse_id(JsonEvents *events, Text value, int64_t otherwise, uint32_t *name)
{
    Text text = json_unquoted(value);
    int64_t id;
    *name = 0;
    if (text_is_empty(text) || text_equals(value, TEXT("null")))
        return otherwise;
    text_drop_suffix(&text, TEXT(".0"));
    if (text_to_integer(text, &id))
        return id;
    *name = string_of(events, value);
    return app_id_of_text(events->app, json_unquoted(value));
}

static uint32_t process_of(JsonEvents *events, const EventPiece *piece, const Record *record)
{
    Processes *processes = &events->builder->trace->processes;
    uint32_t name,
        process = app_process(events->app, parse_id(events, text_at(piece, record->pid), 0, &name));
    if (!processes->name[process])
        processes->name[process] = name;
    return process;
}

static COLD uint32_t add_thread(JsonEvents *events, const EventPiece *piece, const Record *record)
{
    Trace *trace = events->builder->trace;
    uint32_t process = process_of(events, piece, record), name;
    int64_t pid = trace->processes.pid[process];
    uint32_t thread = app_thread(events->app, pid, parse_id(events, text_at(piece, record->tid), pid, &name));
    if (!trace->threads.name[thread])
        trace->threads.name[thread] = name;
    builder_remember(events->builder, &events->threads, record->who, thread);
    return thread;
}

static inline uint32_t thread_of(JsonEvents *events, const EventPiece *piece, const Record *record)
{
    uint32_t thread = map_get(&events->threads, record->who);
    return G_LIKELY(thread != NONE) ? thread : add_thread(events, piece, record);
}

static COLD uint32_t add_label(JsonEvents *events, const EventPiece *piece, const Record *record)
{
    uint32_t category = string_of(events, text_at(piece, record->category));
    uint32_t label =
        builder_label(events->builder, category, string_of(events, text_at(piece, record->name)), -1);
    builder_remember(events->builder, &events->labels, record->what, label);
    return label;
}

/* Named as Perfetto names it. */
static COLD uint32_t add_counter(JsonEvents *events, const EventPiece *piece, const Record *record)
{
    Builder *builder = events->builder;
    g_autoptr(GString) name = g_string_new(NULL);
    append_text(name, json_text(events->parser, text_at(piece, record->name)));
    if (record->id.size)
        append_text(g_string_append(name, " id: "), json_text(events->parser, text_at(piece, record->id)));
    if (record->arguments.size > 2)
        append_text(g_string_append_c(name, ' '),
                    json_text(events->parser, text_at(piece, record->arguments)));
    uint32_t process = process_of(events, piece, record);
    uint32_t group = app_add_group(events->app, builder_track(builder, TRACK_COUNTER, SCOPE_PROCESS, process,
                                                              builder_string(builder, text_of(name->str))));
    builder_remember(builder, &events->counters, record->what, group);
    return group;
}

static void add_value(JsonEvents *events, const EventPiece *piece, const Record *record)
{
    uint32_t group = map_get(&events->counters, record->what);
    app_mark(events->app, group != NONE ? group : add_counter(events, piece, record),
             (Mark){record->event.time, record->event.duration, .kind = MARK_VALUE});
}

static COLD void add_metadata(JsonEvents *events, const EventPiece *piece, const Record *record)
{
    Trace *trace = events->builder->trace;
    Text kind = json_unquoted(text_at(piece, record->name));
    bool is_label = text_equals(kind, TEXT("process_labels"));
    uint32_t text = string_of(events, json_find(events->parser, text_at(piece, record->arguments),
                                                is_label ? TEXT("labels") : TEXT("name")));
    if (!text)
        return;
    if (text_equals(kind, TEXT("thread_name"))) {
        uint32_t thread = thread_of(events, piece, record);
        trace->threads.name[thread] = text;
    } else if (is_label || text_equals(kind, TEXT("process_name"))) {
        uint32_t process = process_of(events, piece, record);
        (is_label ? trace->processes.label : trace->processes.name)[process] = text;
    }
}

void json_events_add(void *context, const EventPiece *piece, const Record *record)
{
    JsonEvents *events = context;
    PhasedEvent event = record->event;
    if (G_LIKELY(phase_is_of_slice(event.phase) || phase_is_of_flow(event.phase))) {
        event.thread = thread_of(events, piece, record);
        if (G_UNLIKELY((event.label = map_get(&events->labels, record->what)) == NONE))
            event.label = add_label(events, piece, record);
        if (record->arguments.size && !phase_is_of_flow(event.phase))
            event.arguments = builder_add_arguments(events->builder, piece->offset + record->arguments.start,
                                                    record->arguments.size, 0);
        phases_add(events->phases, &event);
    } else if (event.phase == 'C') {
        add_value(events, piece, record);
    } else if (event.phase == 'M') {
        add_metadata(events, piece, record);
    } else if (event.phase == PHASE_OF_SAMPLE) {
        int64_t tid = parse_id(events, text_at(piece, record->tid), 0, &(uint32_t){});
        bool is_idle = !tid && record->event.id != NO_CPU;
        json_samples_add(events->samples, piece, record,
                         record->pid.size && !is_idle ? thread_of(events, piece, record) : NONE, tid);
    } else if (event.phase != 'P' ||
               !json_samples_add_v8(events->samples, piece, record, thread_of(events, piece, record))) {
        events->passed_over[(uint8_t)event.phase]++;
    }
}

bool json_events_finish(JsonEvents *events, GError **error)
{
    static const char *const kinds[256] = {['O'] = "object snapshots",
                                           ['N'] = "object creations",
                                           ['D'] = "object deletions",
                                           ['('] = "contexts",
                                           [')'] = "contexts",
                                           ['v'] = "memory dumps",
                                           ['V'] = "memory dumps",
                                           ['c'] = "clock syncs",
                                           ['='] = "links",
                                           ['P'] = "samples without stacks"};
    g_auto(Tally) tally = {};
    for (unsigned phase = 0; phase < 256; phase++) {
        char other[] = "phase ?";
        other[strlen("phase ")] = (char)(g_ascii_isgraph(phase) ? phase : '?');
        tally_add(&tally, kinds[phase] ? kinds[phase] : other, events->passed_over[phase]);
    }
    tally_report(&tally, events->builder, PROBLEM_NOT_UNDERSTOOD);
    phases_finish(events->phases);
    json_samples_finish(events->samples);
    return app_finish(events->app, error);
}
