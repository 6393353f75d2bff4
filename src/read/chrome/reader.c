/* Chrome's trace-event JSON: an array of events, or an object that holds one beside other things. */
#include "model/clocks.h"
#include "model/raw.h"
#include "read/chrome/arguments.h"
#include "read/chrome/events.h"
#include "read/format.h"
#include "read/lines.h"

#define FIRST_READ ((size_t)4 << 10)

typedef struct {
    Builder *builder;
    JsonEvents *events;
    Bulk buffer;
    uint64_t offset;
    bool has_events;
    Clock clock;
    int64_t epoch; /* the real time at which the file's times are 0, if it says */
} Reader;

static const char *const top_keys[] = {"\"traceEvents\"", "\"systemTraceEvents\"", "\"stackFrames\"", NULL};

static bool has_events_alone(Text head)
{
    const char *end = json_value_end(head);
    return end && text_find((Text){head.start, end}, TEXT("\"ph\"")) &&
           !text_find((Text){head.start, end}, TEXT("\"traceEvents\""));
}

static bool detect(Text head)
{
    head = text_trim(without_byte_order_mark(head));
    if (text_take(&head, TEXT("[")))
        return text_equals(text_trim(head), TEXT("]")) ||
               (text_starts_with(text_trim(head), TEXT("{")) && text_find(head, TEXT("\"ph\"")));
    if (!text_starts_with(head, TEXT("{")))
        return false;
    for (const char *const *key = top_keys; *key; key++)
        if (text_find(head, text_of(*key)))
            return true;
    /* The events may come after more than the head holds. */
    return !json_value_end(head) || has_events_alone(head);
}

/* Moves on to what is neither space nor punctuation, and gives its first byte; 0 at the end. */
static bool peek(Reader *reader, char *next, GError **error)
{
    for (Text text;; reader->offset += text_length(text)) {
        if (!source_read_text(reader->builder->trace->source, reader->offset, FIRST_READ, &reader->buffer,
                              &text, error))
            return false;
        size_t skipped = strspn(text.start, " \t\r\n,:\xef\xbb\xbf");
        if (skipped < text_length(text) || text_is_empty(text)) {
            reader->offset += skipped;
            *next = text.start[skipped];
            return true;
        }
    }
}

/* Empty if the file ends inside it. */
static bool take_value(Reader *reader, Text *value, GError **error)
{
    const Source *source = reader->builder->trace->source;
    for (size_t size = FIRST_READ; size <= MAX_JSON_VALUE; size *= 4) {
        if (!source_read_text(source, reader->offset, size, &reader->buffer, value, error))
            return false;
        const char *end = json_value_end(*value);
        if (!end && text_length(*value) == size)
            continue;
        if (!end)
            builder_cut_short(reader->builder, "offset", reader->offset);
        reader->offset += text_length(end ? (Text){value->start, end} : *value);
        value->end = end ? end : value->start;
        json_repair(reader->buffer.data, value->end);
        return true;
    }
    return fail(error, "the value at offset %" G_GUINT64_FORMAT " never ends, or is larger than 1 GiB",
                reader->offset);
}

/* A string of ftrace text, which may be larger than memory. It is unescaped a piece at a time. */
static bool embed_system_trace(Reader *reader, GError **error)
{
    const size_t piece_size = (size_t)1 << 20;
    const Source *source = reader->builder->trace->source;
    g_autoptr(Source) text = source_new_spool();
    for (bool is_whole = false; !is_whole && reader->offset + 1 < source->size;) {
        Text piece;
        if (!source_read_text(source, reader->offset, piece_size, &reader->buffer, &piece, error))
            return false;
        char *bytes = reader->buffer.data;
        bytes[0] = '"';
        const char *end = json_value_end(piece);
        is_whole = end;
        size_t size = end ? (size_t)(end - bytes) - 1 : text_length(piece);
        for (size_t at = size - 2; !end && size == text_length(piece) && at > 1; at--)
            size = bytes[at] == '\\' && bytes[at + 1] == 'n' && bytes[at - 1] != '\\' ? at + 2 : size;
        bytes[size] = '"';
        json_repair(bytes, bytes + size + 1);
        if (!source_append(text, json_text(reader->events->parser, text_sized(bytes, size + 1)), error))
            return false;
        reader->offset += is_whole ? size + 1 : size - 1;
    }
    if (text->size)
        builder_embed(reader->builder, (Embedded){g_steal_pointer(&text)});
    return true;
}

static void note_clock(Reader *reader, Text key, Text value)
{
    JsonParser *parser = reader->events->parser;
    int64_t number;
    if (text_equals(key, TEXT("viztracer_metadata")))
        value = json_find(parser, value, key = TEXT("baseTimeNanoseconds"));
    if (text_equals(key, TEXT("baseTimeNanoseconds")) && text_to_scaled(value, 0, &number))
        reader->epoch = number;
    if (text_equals(key, TEXT("beginningOfTime")) && text_to_scaled(value, 3, &number))
        reader->epoch = number;
    if (text_equals(key, TEXT("metadata")) &&
        text_equals(json_find(parser, value, TEXT("clock-domain")), TEXT("\"LINUX_CLOCK_MONOTONIC\"")))
        reader->clock = CLOCK_MONO;
}

static bool read_array(Reader *reader, char usual_phase, GError **error)
{
    reader->has_events = true;
    return event_array_read(reader->builder, &reader->offset, usual_phase, json_events_add, reader->events,
                            error);
}

static bool read_member(Reader *reader, Text key, char first, GError **error)
{
    bool is_samples = text_equals(key, TEXT("samples"));
    Text value;
    if (first == '[' && (is_samples || text_equals(key, TEXT("traceEvents")))) {
        reader->offset++;
        return read_array(reader, is_samples ? 'P' : '\0', error);
    }
    if (first == '"' && text_equals(key, TEXT("systemTraceEvents"))) {
        reader->has_events = true;
        return embed_system_trace(reader, error);
    }
    if (!take_value(reader, &value, error))
        return false;
    if (text_equals(key, TEXT("stackFrames")) && !text_is_empty(value))
        json_samples_add_frames(reader->events->samples, value);
    note_clock(reader, key, value);
    return true;
}

static bool read_object(Reader *reader, GError **error)
{
    reader->offset++;
    for (char next; peek(reader, &next, error);) {
        Text quoted;
        if (next != '"') {
            Builder *builder = reader->builder;
            if (!next)
                builder_cut_short(builder, "offset", reader->offset);
            reader->offset += next == '}';
            return true;
        }
        if (!take_value(reader, &quoted, error))
            return false;
        g_autofree char *key = text_copy(json_unquoted(quoted));
        if (!peek(reader, &next, error) || (next && !read_member(reader, text_of(key), next, error)))
            return false;
    }
    return false;
}

/* Files that were joined with `cat` hold several. */
static bool read_documents(Reader *reader, GError **error)
{
    const Source *source = reader->builder->trace->source;
    for (char next; peek(reader, &next, error);) {
        Text head;
        if (next != '[' && next != '{') {
            if (reader->offset < source->size && next)
                builder_problem_at(reader->builder, PROBLEM_UNREADABLE_REST, 1, "offset", reader->offset);
            return true;
        }
        if (!source_read_text(source, reader->offset, RAW_BLOCK_SIZE, &reader->buffer, &head, error))
            return false;
        reader->offset += next == '[';
        if (!(next == '[' || has_events_alone(head) ? read_array(reader, '\0', error)
                                                    : read_object(reader, error)))
            return false;
    }
    return false;
}

static bool read_json(Builder *builder, const SymbolSearch *search, GError **error)
{
    const Trace *trace = builder->trace;
    g_auto(JsonEvents) events;
    json_events_init(&events, builder);
    Reader reader = {builder, &events, .clock = CLOCK_UNKNOWN};
    bool ok = read_documents(&reader, error) && json_events_finish(&events, error);
    bulk_free(&reader.buffer);
    if (!ok)
        return false;
    if (!reader.has_events)
        return fail(error, "%s: it has no \"traceEvents\"",
                    builder->problems[PROBLEM_CUT_SHORT].count ? "JSON that is cut short"
                                                               : "JSON, but not a trace");
    if (COUNT(trace->arguments))
        raw_add_range(builder, 0, trace->source->size, RAW_BLOCK_SIZE);
    builder_clock(builder, reader.clock == CLOCK_UNKNOWN && !reader.epoch && is_real_time(trace->start)
                               ? CLOCK_REAL
                               : reader.clock);
    if (reader.epoch)
        builder_relate_clock(builder, CLOCK_REAL, reader.epoch);
    return true;
}

const Format chrome_json_format = {"chrome-json", detect, read_json, &json_decoder};
