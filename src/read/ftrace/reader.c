/* Imports ftrace text. The file is one stream, and each chunk of lines is a batch. */
#include "base/cursor.h"
#include "model/kernel/import.h"
#include "read/format.h"
#include "read/ftrace/decoder.h"
#include "read/ftrace/interpret.h"
#include "read/lines.h"

#include <stdatomic.h>

#define CHUNK_SIZE ((size_t)512 << 10)

typedef struct {
    Bulk buffer;
    LineInterpreter *interpreter;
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
    if (!worker->interpreter)
        worker->interpreter = line_interpreter_new(reader->types);
    bool is_in_ticks = false;
    for (Text rest = chunk.lines; !text_is_empty(rest);) {
        Text text = text_trim_end(ftrace_unescape(take_line(&rest)));
        Line line;
        batch->lines++;
        if (G_LIKELY(ftrace_parse_line(text, &line))) {
            interpret_line(worker->interpreter, batch, &line,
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
    Header header = {};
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
        g_clear_pointer(&worker->interpreter, line_interpreter_free);
    }
    return ok;
}

static bool read_text(Builder *builder, const SymbolSearch *search, GError **error)
{
    const Trace *trace = builder->trace;
    g_auto(Bulk) buffer = {};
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
    if (COUNT(trace->events) < header.kept)
        builder_cut_short(builder, "event", COUNT(trace->events));
    return true;
}

const Format ftrace_text_format = {"ftrace-text", detect, read_text, &ftrace_text_decoder};
