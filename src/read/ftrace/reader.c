/* Imports ftrace text. The file is one stream, and each chunk of lines is a batch. */
#include "base/cursor.h"
#include "model/kernel/import.h"
#include "read/format.h"
#include "read/ftrace/decoder.h"
#include "read/ftrace/line.h"
#include "read/ftrace/payload.h"
#include "read/lines.h"

#include <stdatomic.h>

#define CHUNK_SIZE ((size_t)512 << 10)

/* More than twice the events that a chunk can hold, so that the table never fills. */
#define TYPE_SLOTS 65536

typedef struct {
    Text name, buffer;
    NameForm form;
    const Meaning *meaning;
    uint16_t slot;
} LineType;

typedef struct {
    Bulk buffer;
    GArray *types;        /* of LineType, numbered as the batch's are */
    uint16_t *type_slots; /* a hash table of type + 1 */
    Fields fields;
    SyscallNames syscalls;
} Worker;

typedef struct {
    const Source *source;
    Worker *workers;
    atomic_bool is_in_ticks;
} Reader;

static bool detect(Text head)
{
    for (head = without_byte_order_mark(head); !text_is_empty(head);)
        if (ftrace_is_first_line(take_line(&head)))
            return true;
    return false;
}

static COLD uint16_t add_type(Worker *worker, Batch *batch, const Line *line, uint16_t slot)
{
    static const char *const prefixes[] = {"", "sys_enter_", "sys_exit_"};
    g_autofree char *name = g_strdup_printf("%s%.*s", prefixes[line->form], TEXT_ARGS(line->name));
    LineType type = {line->name, line->buffer, line->form, kernel_meaning(TEXT(""), text_of(name)), slot};
    g_array_append_val(worker->types, type);
    worker->type_slots[slot] = (uint16_t)worker->types->len;
    return batch_add_type(batch, text_of(name), TEXT(""), line->buffer, 0);
}

static inline uint16_t type_of(Worker *worker, Batch *batch, const Line *line)
{
    size_t length = text_length(line->name);
    uint64_t hash = length < 8 ? text_hash(line->name)
                               : (load_unsigned(line->name.start, 8, false) * 31 + length) ^
                                     load_unsigned(line->name.end - 8, 8, false);
    for (uint16_t slot = (uint16_t)(hash * 0x9e3779b97f4a7c15U >> 48);; slot++) {
        if (!worker->type_slots[slot])
            return add_type(worker, batch, line, slot);
        const LineType *type = &g_array_index(worker->types, LineType, worker->type_slots[slot] - 1);
        if (text_equals(type->name, line->name) && type->form == line->form &&
            text_equals(type->buffer, line->buffer))
            return worker->type_slots[slot] - 1;
    }
}

static inline Context context_of(Text flags)
{
    static const bool is_interrupt[256] = {
        ['h'] = true, ['H'] = true, ['s'] = true, ['z'] = true, ['Z'] = true};
    if (text_length(flags) < 4)
        return CONTEXT_UNKNOWN;
    /* The third flag, or the fourth where the real-time patches have put one before it. */
    return is_interrupt[(uint8_t)flags.start[2]] || is_interrupt[(uint8_t)flags.start[3]] ? CONTEXT_INTERRUPT
                                                                                          : CONTEXT_TASK;
}

static bool interpret_by_fields(Worker *worker, Batch *batch, const Meaning *meaning, const Line *line)
{
    Argument arguments[MEANING_FIELDS] = {0};
    Fields *fields = &worker->fields;
    fields->count = 0;
    if (*meaning->kinds)
        ftrace_parse_fields(meaning, line->payload, fields);
    for (size_t i = 0; meaning->kinds[i]; i++) {
        const Field *field = fields_find(fields, text_of(meaning->fields[i]));
        if (field && (meaning->kinds[i] != 'n' || field->type != FIELD_TEXT))
            arguments[i] = (Argument){field->number, field->text};
        else if (meaning->kinds[i] != 'N')
            return false;
    }
    const BatchType *type = &g_array_index(batch->types, BatchType, batch->events[batch->count - 1].type);
    /* The batch's text may move while the event is interpreted. */
    char name[64];
    g_strlcpy(name, batch_text(batch, type->name).start, sizeof name);
    if (!kernel_interpret(batch, meaning, text_of(name), arguments, &worker->syscalls))
        return false;
    const Field *duration = meaning->op == OP_FUNCTION_ENTER ? fields_find(fields, TEXT("duration")) : NULL;
    if (duration)
        batch_add_fact(batch, line->time, line->cpu, OP_FUNCTION_LEAF_END, 0,
                       (int32_t)(duration->number >> 32), (uint32_t)duration->number);
    return true;
}

static inline bool interpret(Worker *worker, Batch *batch, const Meaning *meaning, const Line *line)
{
    SwitchText parsed;
    Text name;
    int64_t tid;
    if (meaning->op == OP_SWITCH) {
        if (!ftrace_parse_switch(line->payload, &parsed))
            return false;
        kernel_switch(batch, parsed.prev_name, (int32_t)parsed.prev, parsed.prev_priority, parsed.state,
                      parsed.next_name, (int32_t)parsed.next, parsed.next_priority);
        return true;
    }
    if (meaning->op == OP_WAKE && ftrace_parse_wakeup(line->payload, &name, &tid)) {
        kernel_wake(batch, meaning->variant, name, (int32_t)tid);
        return true;
    }
    return interpret_by_fields(worker, batch, meaning, line);
}

static inline void add_event(Worker *worker, Batch *batch, const Line *line, uint64_t location)
{
    /* systrace ends its text with a made-up marker at time 0, which is not when the trace starts. */
    int64_t time = G_UNLIKELY(!line->time) && text_equals(line->task, TEXT("dummy")) ? UNTIMED : line->time;
    if (line->tgid && batch_learns(batch, line->tid, NAME_NONE, (uint64_t)line->tgid, 0))
        batch_add_fact(batch, time, line->cpu, OP_TGID, 0, line->tid, (uint32_t)line->tgid);
    uint16_t type = type_of(worker, batch, line);
    KernelEvent *event = batch_add(batch);
    *event = (KernelEvent){
        .time = time, .tid = line->tid, .type = type, .cpu = line->cpu, .context = context_of(line->flags)};
    kernel_event_locate(event, location);
    const Meaning *meaning = g_array_index(worker->types, LineType, type).meaning;
    if (meaning && !interpret(worker, batch, meaning, line))
        batch_problem(batch, PROBLEM_MALFORMED_EVENTS, batch->lines);
    if (line->tid > 0 && !(meaning && meaning->op == OP_SWITCH))
        batch_name(batch, line->tid, NAME_FROM_TABLE, line->task);
}

static COLD void add_notice(Batch *batch, Text text, bool is_preamble)
{
    Notice notice = ftrace_parse_notice(text);
    if (notice.kind == NOTICE_LOST)
        batch_add_loss(batch, UNTIMED, notice.cpu, LOSS_BY_KERNEL, notice.number);
    else if (notice.kind == NOTICE_CURRENT_TASK)
        batch_add_fact(batch, UNTIMED, notice.cpu, OP_CURRENT, 0, (int32_t)notice.number, 0);
    else if (notice.kind == NOTICE_UNRECOGNISED && !is_preamble)
        batch_problem(batch, PROBLEM_UNRECOGNISED_LINES, batch->lines);
}

static void reset_types(Worker *worker)
{
    if (!worker->types) {
        worker->types = g_array_new(false, false, sizeof(LineType));
        worker->type_slots = g_new0(uint16_t, TYPE_SLOTS);
    }
    for (guint i = 0; i < worker->types->len; i++)
        worker->type_slots[g_array_index(worker->types, LineType, i).slot] = 0;
    g_array_set_size(worker->types, 0);
}

static bool decode_chunk(void *context, uint32_t stream, uint32_t index, Batch *batch, unsigned worker_index,
                         GError **error)
{
    Reader *reader = context;
    Worker *worker = &reader->workers[worker_index];
    Chunk chunk;
    if (!chunk_read(reader->source, CHUNK_SIZE, index, &worker->buffer, &chunk, error))
        return false;
    reset_types(worker);
    bool is_in_ticks = false;
    for (Text rest = chunk.lines; !text_is_empty(rest);) {
        Text text = text_trim_end(ftrace_unescape(take_line(&rest)));
        Line line;
        batch->lines++;
        if (G_LIKELY(ftrace_parse_line(text, &line) && worker->types->len < TYPE_SLOTS / 2)) {
            add_event(worker, batch, &line, chunk.offset + (uint64_t)(text.start - chunk.lines.start));
            is_in_ticks |= line.is_in_ticks;
        } else {
            add_notice(batch, text, index == 0 && batch->count == 0);
        }
    }
    if (is_in_ticks)
        reader->is_in_ticks = true;
    return true;
}

typedef struct {
    uint64_t cpus, kept, written;
    bool is_function_graph;
} Header;

static bool number_after(Text text, Text key, uint64_t *number)
{
    const char *found = text_find(text, key);
    return found && text_take_unsigned(&(Text){found + text_length(key), text.end}, number);
}

static Header parse_header(Text head)
{
    Header header = {0};
    Line line;
    for (Text text; !text_is_empty(head) && !ftrace_parse_line(text = take_line(&head), &line);) {
        (void)(number_after(text, TEXT("#P:"), &header.cpus) ||
               number_after(text, TEXT("cpus="), &header.cpus));
        header.is_function_graph |= text_starts_with(text, TEXT("# tracer: function_graph"));
        if (text_take(&text, TEXT("# entries-in-buffer/entries-written: ")) &&
            text_take_unsigned(&text, &header.kept))
            number_after(text, TEXT("/"), &header.written);
    }
    return header;
}

static bool import_lines(Builder *builder, const Header *header, GError **error)
{
    const Trace *trace = builder->trace;
    g_autofree Worker *workers = g_new0(Worker, trace->jobs);
    Reader reader = {.source = trace->source, .workers = workers};
    uint32_t chunks = chunk_count(trace->source, CHUNK_SIZE);
    KernelFeed feed = {1,
                       &chunks,
                       decode_chunk,
                       &reader,
                       "line",
                       TEXT(""),
                       header->written > header->kept ? header->written - header->kept : 0};
    bool ok = kernel_import(builder, &feed, error);
    builder_problem(builder, PROBLEM_CLOCK_IN_TICKS, reader.is_in_ticks);
    for (Worker *worker = workers; worker < workers + trace->jobs; worker++) {
        bulk_free(&worker->buffer);
        g_clear_pointer(&worker->types, g_array_unref);
        g_free(worker->type_slots);
        syscall_names_clear(&worker->syscalls);
    }
    return ok;
}

static bool read_text(Builder *builder, GError **error)
{
    const Trace *trace = builder->trace;
    g_auto(Bulk) buffer = {0};
    Text head;
    if (!source_read_text(trace->source, 0, RAW_BLOCK_SIZE, &buffer, &head, error))
        return false;
    Header header = parse_header(without_byte_order_mark(head));
    builder_cpus(builder, (uint32_t)MIN(header.cpus, MAX_CPUS));
    raw_add_range(builder, 0, trace->source->size, RAW_BLOCK_SIZE);
    if (!builder_check(builder, error) || !import_lines(builder, &header, error))
        return false;
    if (!COUNT(trace->events))
        return fail(error, header.is_function_graph
                               ? "function_graph text without times; set options/funcgraph-abstime in "
                                 "tracefs and read the trace again"
                               : "ftrace text with no events in it");
    if (COUNT(trace->events) < header.kept && !builder->problems[PROBLEM_CUT_SHORT].count)
        builder_problem_at(builder, PROBLEM_CUT_SHORT, 1, "event", COUNT(trace->events));
    return true;
}

const Format ftrace_text_format = {"ftrace-text", detect, read_text, &ftrace_text_decoder};
