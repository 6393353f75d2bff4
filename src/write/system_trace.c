#include "write/system_trace.h"

#include "model/kernel/catalog.h"
#include "write/escape.h"
#include "write/kernel_story.h"

#define OPENING ",\n\"systemTraceEvents\":\"# tracer: nop\\n"

typedef struct {
    const Trace *trace;
    const KernelStory *story;
    EventReaders *readers;
    GString *out, *line; /* of a part */
} Writer;

static void append_fields(GString *line, const ToldEvent *event)
{
    for (unsigned i = 0; i < event->fields.count; i++) {
        const Field *field = &event->fields.items[i];
        char digits[FIELD_DIGITS];
        append_text(line, i == NEXT_COMM && event->fields.count > NEXT_PRIO ? TEXT(" ==> ")
                          : i                                               ? TEXT(" ")
                                                                            : TEXT(""));
        append_text(line, field->name);
        append_text(g_string_append_c(line, '='), field_spelling(field, digits));
    }
}

static void append_head(GString *line, const Trace *trace, const ToldEvent *event)
{
    bool has_pid = event->thread != NONE && event->thread != IDLE_THREAD &&
                   !trace->processes.assumed[trace->threads.process[event->thread]];
    const char cpu[] = {')',
                        ' ',
                        '[',
                        (char)('0' + event->cpu / 1000),
                        (char)('0' + event->cpu / 100 % 10),
                        (char)('0' + event->cpu / 10 % 10),
                        (char)('0' + event->cpu % 10),
                        ']'};
    append_text(line, event->thread == NONE ? TEXT("<...>") : text_of(thread_name(trace, event->thread)));
    append_integer(g_string_append_c(line, '-'), told_tid(trace, event->thread));
    append_text(line, has_pid ? TEXT(" (") : TEXT(" (-----"));
    if (has_pid)
        append_integer(line, thread_pid(trace, event->thread));
    append_text(line, text_sized(cpu, sizeof cpu));
    append_text(line, event->is_in_interrupt ? TEXT(" d.h. ") : TEXT(" .... "));
    append_fixed(line, MAX(event->time, 0), 9);
    append_text(line, TEXT(": "));
    append_text(line, strcmp(event->name, "print") == 0 ? TEXT("tracing_mark_write") : text_of(event->name));
    append_text(line, TEXT(": "));
}

static void write_line(void *context, const ToldEvent *event)
{
    const Writer *writer = context;
    GString *line = writer->line;
    line->len = 0;
    if (event->telling == TOLD_LOSS)
        g_string_printf(line, "CPU:%u [LOST EVENTS]", event->cpu);
    else
        append_head(line, writer->trace, event);
    if (event->telling == TOLD_AS_RECORDED)
        append_text(line, event->text);
    else if (event->telling == TOLD_FROM_MODEL)
        append_fields(line, event);
    char *end = line->str;
    while (*(end += strcspn(end, "\n\r")))
        *end = ' ';
    append_json_characters(writer->out, (Text){line->str, end});
    append_text(writer->out, TEXT("\\n"));
}

static void write_part(void *whole, Items items, unsigned worker, Sink *part)
{
    g_autoptr(GString) line = g_string_new(NULL);
    Writer writer = *(const Writer *)whole;
    writer.out = part->out;
    writer.line = line;
    Teller teller = {writer.trace, event_readers_get(writer.readers, worker), true, write_line, &writer};
    kernel_story_tell(writer.story, items, &teller, &part->error);
}

void write_system_trace(const Trace *trace, EventReaders *readers, Sink *sink)
{
    g_auto(KernelStory) story = {};
    if (sink->error || !kernel_story_gather(trace, &story, &sink->error) || !story.count)
        return;
    g_string_append(sink->out, OPENING);
    sink_write_parts(sink, trace->jobs, story.count, STORY_ITEMS_PER_PART, write_part,
                     &(Writer){trace, &story, readers});
    g_string_append_c(sink->out, '"');
}
