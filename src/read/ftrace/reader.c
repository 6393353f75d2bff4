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

#define TYPE_SLOTS 4096

/* A name as lines give it, and what it stands for. */
typedef struct {
    Text name, buffer; /* copies; name.start is NULL in an empty slot */
    NameForm form;
    Op op;
    const Meaning *meaning;
    uint16_t number;
} LineType;

typedef struct {
    Bulk buffer;
    LineType *types; /* a hash table, emptied when it is half full */
    unsigned type_count;
    GStringChunk *names;
    Fields fields;
    SyscallNames syscalls;
} Worker;

typedef struct {
    const Source *source;
    TypeRegistry *types;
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

static Text keep(Worker *worker, Text text)
{
    return text_sized(g_string_chunk_insert_len(worker->names, text.start, (gssize)text_length(text)),
                      text_length(text));
}

static COLD const LineType *add_type(const Reader *reader, Worker *worker, const Line *line, LineType *slot)
{
    static const char *const prefixes[] = {"", "sys_enter_", "sys_exit_"};
    g_autofree char *name = g_strdup_printf("%s%.*s", prefixes[line->form], TEXT_ARGS(line->name));
    const Meaning *meaning = kernel_meaning(TEXT(""), text_of(name));
    if (++worker->type_count == TYPE_SLOTS / 2) {
        memset(worker->types, 0, TYPE_SLOTS * sizeof(LineType));
        g_string_chunk_clear(worker->names);
        worker->type_count = 1;
    }
    *slot = (LineType){keep(worker, line->name),
                       keep(worker, line->buffer),
                       line->form,
                       meaning ? meaning->op : OP_NONE,
                       meaning,
                       type_registry_get(reader->types, text_of(name), TEXT(""), line->buffer, 0)};
    return slot;
}

/* Names of 8 to 16 bytes, as the commonest are, compare without a call. */
static inline bool same_name(Text name, Text other)
{
    size_t length = text_length(name);
    if (length != text_length(other) || length - 8 > 8)
        return text_equals(name, other);
    return !((load_unsigned(name.start, 8, false) ^ load_unsigned(other.start, 8, false)) |
             (load_unsigned(name.end - 8, 8, false) ^ load_unsigned(other.end - 8, 8, false)));
}

static inline const LineType *type_of(const Reader *reader, Worker *worker, const Line *line)
{
    size_t length = text_length(line->name);
    uint64_t hash = length < 8 ? text_hash(line->name)
                               : (load_unsigned(line->name.start, 8, false) * 31 + length) ^
                                     load_unsigned(line->name.end - 8, 8, false);
    for (uint64_t slot = hash * 0x9e3779b97f4a7c15U >> 48;; slot++) {
        LineType *type = &worker->types[slot % TYPE_SLOTS];
        if (!type->name.start)
            return add_type(reader, worker, line, type);
        if (same_name(type->name, line->name) && type->form == line->form &&
            (text_is_empty(type->buffer) ? text_is_empty(line->buffer)
                                         : text_equals(type->buffer, line->buffer)))
            return type;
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

static bool fetch_arguments(Fields *fields, const Meaning *meaning, Text payload, Argument *arguments)
{
    fields_clear(fields);
    if (*meaning->kinds)
        ftrace_parse_fields(meaning, payload, fields);
    for (size_t i = 0; meaning->kinds[i]; i++) {
        const Field *field = fields_find(fields, text_of(meaning->fields[i]));
        char digits[FIELD_DIGITS], kind = meaning->kinds[i];
        if (field && field->type != FIELD_TEXT && (kind == 's' || kind == 'f'))
            arguments[i] = (Argument){0, fields_keep(fields, field_spelling(field, digits))};
        else if (field && (kind != 'n' || field->type != FIELD_TEXT))
            arguments[i] = (Argument){field->number, field->text};
        else if (kind != 'N')
            return false;
    }
    return true;
}

static bool add_by_fields(Worker *worker, Batch *batch, const KernelEvent *event, const LineType *type,
                          const Line *line)
{
    Argument arguments[MEANING_FIELDS];
    arguments[0].number = arguments[1].number = 0;
    if (type->meaning->op == OP_SWITCH ||
        !fetch_arguments(&worker->fields, type->meaning, line->payload, arguments)) {
        batch_add(batch, *event);
        return false;
    }
    if (!kernel_add_event(batch, *event, type->meaning, line->name, arguments, &worker->syscalls))
        return false;
    const Field *duration =
        type->meaning->op == OP_FUNCTION_ENTER ? fields_find(&worker->fields, TEXT("duration")) : NULL;
    if (duration)
        batch_add_fact(batch, line->time, line->cpu, OP_FUNCTION_LEAF_END, 0,
                       (int32_t)(duration->number >> 32), (uint32_t)duration->number);
    return true;
}

/* False if the event is not as its meaning needs it. It is added all the same. */
ALWAYS_INLINE bool add_interpreted(Worker *worker, Batch *batch, KernelEvent event, const LineType *type,
                                   const Line *line)
{
    SwitchText parsed;
    WakeupText wakeup;
    int64_t state, cpu;
    if (type->op == OP_SWITCH && ftrace_parse_switch(line->payload, &parsed)) {
        kernel_add_switch(batch, event, parsed.prev_name, (int32_t)parsed.prev, parsed.prev_priority,
                          parsed.state, parsed.next_name, (int32_t)parsed.next, parsed.next_priority);
    } else if (type->op == OP_WAKE && ftrace_parse_wakeup(line->payload, &wakeup)) {
        kernel_add_wake(batch, event, type->meaning->variant, wakeup.name, (int32_t)wakeup.tid);
    } else if (type->op == OP_CPU_IDLE && ftrace_parse_cpu_state(line->payload, &state, &cpu)) {
        return kernel_add_cpu_state(batch, event, type->op, state, cpu);
    } else if (type->meaning) {
        KernelEvent copy = event; /* so that `event` can stay in registers */
        return add_by_fields(worker, batch, &copy, type, line);
    } else {
        batch_add(batch, event);
    }
    return true;
}

static inline void add_event(const Reader *reader, Worker *worker, Batch *batch, const Line *line,
                             uint64_t location)
{
    /* systrace ends its text with a made-up marker at time 0, which is not when the trace starts. */
    int64_t time = G_UNLIKELY(!line->time) && text_equals(line->task, TEXT("dummy")) ? UNTIMED : line->time;
    if (line->tgid && batch_learns(batch, line->tid, NAME_NONE, (uint64_t)line->tgid, 0))
        batch_add_fact(batch, time, line->cpu, OP_TGID, 0, line->tid, (uint32_t)line->tgid);
    const LineType *type = type_of(reader, worker, line);
    KernelEvent event = {.time = time,
                         .tid = line->tid,
                         .type = type->number,
                         .cpu = line->cpu,
                         .context = context_of(line->flags)};
    kernel_event_locate(&event, location);

    bool name_is_news =
        type->op != OP_SWITCH && batch_learns_name(batch, line->tid, NAME_FROM_TABLE, line->task);
    if (!add_interpreted(worker, batch, event, type, line))
        batch_problem(batch, PROBLEM_MALFORMED_EVENTS, batch->lines);
    if (name_is_news)
        batch_add_name(batch, line->tid, NAME_FROM_TABLE, line->task);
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

static bool decode_chunk(void *context, uint32_t stream, uint32_t index, Batch *batch, unsigned worker_index,
                         GError **error)
{
    Reader *reader = context;
    Worker *worker = &reader->workers[worker_index];
    Chunk chunk;
    if (!chunk_read(reader->source, CHUNK_SIZE, index, &worker->buffer, &chunk, error))
        return false;
    if (!worker->types) {
        worker->types = g_new0(LineType, TYPE_SLOTS);
        worker->names = g_string_chunk_new(4096);
    }
    bool is_in_ticks = false;
    for (Text rest = chunk.lines; !text_is_empty(rest);) {
        Text text = text_trim_end(ftrace_unescape(take_line(&rest)));
        Line line;
        batch->lines++;
        if (G_LIKELY(ftrace_parse_line(text, &line))) {
            add_event(reader, worker, batch, &line,
                      chunk.offset + (uint64_t)(text.start - chunk.lines.start));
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
    g_autoptr(TypeRegistry) types = type_registry_new();
    Reader reader = {.source = trace->source, .types = types, .workers = workers};
    uint32_t chunks = chunk_count(trace->source, CHUNK_SIZE);
    KernelFeed feed = {
        1,     &chunks, decode_chunk, &reader,
        types, "line",  TEXT(""),     header->written > header->kept ? header->written - header->kept : 0};
    bool ok = kernel_import(builder, &feed, error);
    builder_problem(builder, PROBLEM_CLOCK_IN_TICKS, reader.is_in_ticks);
    for (Worker *worker = workers; worker < workers + trace->jobs; worker++) {
        bulk_free(&worker->buffer);
        g_clear_pointer(&worker->names, g_string_chunk_free);
        g_free(worker->types);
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
