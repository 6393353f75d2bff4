/* Imports the text of `perf script`. A sample is a line, and the lines of its stack. Stacks and frames
 * repeat, so each is looked up by a 64-bit hash of its text, and parsed only when it is new. */
#include "base/sort.h"
#include "model/profiles.h"
#include "read/format.h"
#include "read/ftrace/decoder.h"
#include "read/ftrace/interpret.h"
#include "read/lines.h"
#include "read/stacks/script_line.h"

#define PIECE_SIZE ((size_t)256 << 10)
#define SORTED_PIECE_SIZE ((size_t)8 << 10)
#define MAX_SAMPLE_SIZE ((size_t)64 << 20)
#define LINES_TRIED 5

typedef struct {
    Builder *builder;
    TypeRegistry *types;
    Kernel *kernel;
    Map stacks, frames, profiles; /* by the hash of their text */
    GArray *innermost_first;      /* of uint32_t: the frames of one stack */
    GArray *inlined;              /* of FrameLine: those of one address */
    int64_t latest;

    LineInterpreter *interpreter; /* once there is a tracepoint */
    Batch batch;
    NameCache names;

    Bulk buffer;
    Text piece;
    uint64_t piece_start;
} Reader;

/* What is read at one place in the file. */
typedef struct {
    Text first_line, stack;
    uint64_t next; /* the offset after it */
} Entry;

static bool is_remark(Text line)
{
    line = text_trim(line);
    return text_is_empty(line) || *line.start == '#';
}

static bool is_side_record(const SampleLine *line)
{
    return text_starts_with(text_is_empty(line->event) ? text_trim(line->rest) : line->event,
                            TEXT("PERF_RECORD_"));
}

/* perf's own warnings may come first. A line without a time looks like too much else, unless a frame follows.
 */
static bool detect(Text head)
{
    SampleLine sample;
    FrameLine frame;
    head = without_byte_order_mark(head);
    for (unsigned tried = 0; !text_is_empty(head) && tried < LINES_TRIED;) {
        Text line = take_line(&head), after = head;
        if (text_starts_with(line, TEXT("# tracer:")))
            return false;
        if (is_remark(line))
            continue;
        if (parse_sample_line(line, &sample) &&
            (sample.at.time != UNTIMED || parse_frame_line(sample.rest, &frame) ||
             parse_frame_line(take_line(&after), &frame)))
            return true;
        tried++;
    }
    return false;
}

static bool has_address(Text line, uint64_t *address)
{
    text_skip_blanks(&line);
    return text_take_hex(&line, address) && (text_is_empty(line) || is_space(*line.start));
}

/* A sample without a stack is indented too, with spaces; and a frame that was pasted may not be. */
static inline bool is_stack_line(Text line)
{
    SampleLine sample;
    if (text_is_empty(text_trim_end(line)))
        return false;
    if (!is_blank(*line.start))
        return has_address(line, &(uint64_t){}) && text_ends_with(line, TEXT(")")) &&
               !parse_sample_line(line, &sample);
    return *line.start == '\t' || !parse_sample_line(line, &sample) || sample.at.time == UNTIMED;
}

/* False if the piece may end inside the entry. */
static bool find_entry(const Reader *reader, uint64_t offset, Entry *entry)
{
    if (offset - reader->piece_start >= text_length(reader->piece))
        return false;
    bool is_last = reader->piece_start + text_length(reader->piece) == reader->builder->trace->source->size;
    Text rest = {reader->piece.start + (offset - reader->piece_start), reader->piece.end};
    entry->first_line = take_line(&rest);
    entry->stack = (Text){rest.start, rest.start};
    while (!text_is_empty(entry->first_line) && is_stack_line(take_line(&rest)))
        entry->stack.end = rest.start;
    entry->next = reader->piece_start + (uint64_t)(entry->stack.end - reader->piece.start);
    return is_last || !text_is_empty(rest);
}

static bool read_entry(Reader *reader, uint64_t offset, size_t size, Entry *entry, GError **error)
{
    for (; !find_entry(reader, offset, entry); size *= 2) {
        if (size > MAX_SAMPLE_SIZE)
            return fail(error, "the sample at offset %" G_GUINT64_FORMAT " is longer than 64 MiB", offset);
        if (!source_read_text(reader->builder->trace->source, reader->piece_start = offset, size,
                              &reader->buffer, &reader->piece, error))
            return false;
    }
    if (!offset)
        entry->first_line = without_byte_order_mark(entry->first_line);
    return true;
}

static bool is_kernel(const FrameLine *line)
{
    return text_starts_with(line->binary, TEXT("[kernel")) || text_find(line->binary, TEXT("/vmlinux")) ||
           text_ends_with(line->binary, TEXT(".ko")) ||
           (line->address >> 63 && !text_equals(line->binary, TEXT("[vsyscall]")));
}

/* The lines of one address: any that are inlined, and then their function. */
static uint32_t add_frame(Reader *reader, Text lines)
{
    Builder *builder = reader->builder;
    GArray *parsed = g_array_set_size(reader->inlined, 0);
    FrameLine line = {0, TEXT(""), TEXT("")}, next;
    while (!text_is_empty(lines)) {
        if (!parse_frame_line(take_line(&lines), &next))
            continue;
        line = next;
        g_array_append_val(parsed, line);
    }
    uint32_t binary = builder_binary(builder, line.binary, TEXT(""), is_kernel(&line));
    uint32_t frame =
        builder_add_frame(builder, builder_function(builder, line.symbol, binary, false), line.address);
    for (guint i = parsed->len; parsed->len > 1 && i-- > 0;)
        builder_add_source(builder, frame,
                           builder_function(builder, g_array_index(parsed, FrameLine, i).symbol, binary,
                                            i + 1 < parsed->len),
                           TEXT(""), 0);
    return frame;
}

/* Takes the lines of the next frame. Lines of source, which have no address, are passed over. */
static Text take_frame(Text *stack)
{
    Text frame = {stack->start, stack->start};
    uint64_t first = 0, address;
    for (Text rest = *stack; !text_is_empty(rest);) {
        Text line = text_trim_end(take_line(&rest));
        bool is_frame = has_address(line, &address);
        if (is_frame && !text_is_empty(frame) && address != first)
            break;
        *stack = rest;
        if (!is_frame)
            continue;
        frame = (Text){text_is_empty(frame) ? line.start : frame.start, line.end};
        first = address;
        if (!text_ends_with(line, TEXT("(inlined)")))
            break;
    }
    return frame;
}

static uint32_t stack_of(Reader *reader, Text lines)
{
    Builder *builder = reader->builder;
    uint64_t stack_key = text_hash(lines);
    uint32_t stack = map_get(&reader->stacks, stack_key);
    if (stack != NONE)
        return stack;
    GArray *frames = g_array_set_size(reader->innermost_first, 0);
    for (Text text; !text_is_empty(text = take_frame(&lines)) || !frames->len;) {
        uint64_t key = text_hash(text);
        uint32_t frame = map_get(&reader->frames, key);
        if (frame == NONE)
            builder_remember(builder, &reader->frames, key, frame = add_frame(reader, text));
        g_array_append_val(frames, frame);
    }
    for (guint i = frames->len; i-- > 0;)
        stack = builder_stack(builder, stack, g_array_index(frames, uint32_t, i));
    builder_remember(builder, &reader->stacks, stack_key, stack);
    return stack;
}

static uint16_t profile_of(Reader *reader, Text event, ProfileKind kind)
{
    uint64_t key = text_hash(event);
    uint32_t profile = map_get(&reader->profiles, key);
    if (profile == NONE)
        builder_remember(
            reader->builder, &reader->profiles, key,
            profile = builder_profile(reader->builder, text_is_empty(event) ? TEXT("samples") : event, kind));
    return (uint16_t)profile;
}

static void add_tracepoint(Reader *reader, const SampleLine *sample, Text name, uint64_t offset)
{
    Builder *builder = reader->builder;
    if (!reader->interpreter) {
        reader->interpreter = line_interpreter_new(reader->types);
        raw_add_range(builder, 0, builder->trace->source->size, RAW_BLOCK_SIZE);
    }
    Line line = {.time = sample->at.time,
                 .cpu = sample->at.cpu == NO_CPU ? 0 : sample->at.cpu,
                 .tid = sample->at.tid,
                 .tgid = MAX(sample->at.pid, 0),
                 .buffer = TEXT(""),
                 .task = sample->name,
                 .flags = TEXT(""),
                 .name = name,
                 .payload = text_trim(sample->rest)};
    batch_reset(&reader->batch, &reader->names);
    interpret_line(reader->interpreter, &reader->batch, &line, offset);
    if (reader->batch.problems[PROBLEM_MALFORMED_EVENTS].count)
        builder_problem_at(builder, PROBLEM_MALFORMED_EVENTS, 1, "offset", offset);
    kernel_apply(reader->kernel, &reader->batch);
}

static void add_sample(Reader *reader, const SampleLine *sample, Text stack, uint64_t offset)
{
    Text tracepoint = tracepoint_name(sample->event);
    bool is_tracepoint = !text_is_empty(tracepoint);
    /* What follows a sample without a stack may be only its line of source. */
    Text frames = stack;
    if (!text_starts_with(stack, TEXT("\t")) && text_is_empty(take_frame(&frames)))
        stack = TEXT("");
    /* perf writes ":123" for a thread whose name it does not know. */
    if (!text_starts_with(sample->name, TEXT(":")))
        kernel_name(reader->kernel, &sample->at, sample->name);
    if (is_tracepoint)
        add_tracepoint(reader, sample, tracepoint, offset);
    if (is_tracepoint && text_is_empty(stack))
        return;
    kernel_sample(reader->kernel, &sample->at,
                  profile_of(reader, sample->event, is_tracepoint ? PROFILE_TRACEPOINT : PROFILE_SAMPLED),
                  sample->period, stack_of(reader, text_is_empty(stack) ? sample->rest : stack));
}

/* With `order`, it only lists the samples' times and offsets there. */
static bool read_in_turn(Reader *reader, Bulk *order, size_t *count, GError **error)
{
    Builder *builder = reader->builder;
    Entry entry;
    SampleLine sample;
    for (uint64_t offset = 0; offset < builder->trace->source->size && !builder->error; offset = entry.next) {
        if (!read_entry(reader, offset, PIECE_SIZE, &entry, error))
            return false;
        if (is_remark(entry.first_line))
            continue;
        if (!parse_sample_line(entry.first_line, &sample)) {
            builder_problem_at(builder, PROBLEM_SKIPPED_LINES, 1, "offset", offset);
        } else if (is_side_record(&sample)) {
            continue;
        } else if (order) {
            *(Keyed *)builder_element(builder, order, (uint32_t)(*count)++, sizeof(Keyed)) =
                (Keyed){(uint64_t)MAX(sample.at.time, 0), offset};
        } else if (sample.at.time != UNTIMED && sample.at.time < reader->latest) {
            builder->found_disorder = true;
            return fail(error, "samples are out of order");
        } else {
            reader->latest = MAX(reader->latest, sample.at.time);
            add_sample(reader, &sample, entry.stack, offset);
        }
    }
    return builder_check(builder, error);
}

static bool read_sorted(Reader *reader, GError **error)
{
    g_auto(Bulk) order = {};
    g_auto(Bulk) scratch = {};
    size_t count = 0;
    builder_problem(reader->builder, PROBLEM_OUT_OF_ORDER, 1);
    if (!read_in_turn(reader, &order, &count, error) || !sort_keyed(&order, count, &scratch, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = ((const Keyed *)order.data)[i].value;
        Entry entry;
        SampleLine sample;
        if (!read_entry(reader, offset, SORTED_PIECE_SIZE, &entry, error))
            return false;
        if (parse_sample_line(entry.first_line, &sample))
            add_sample(reader, &sample, entry.stack, offset);
    }
    return true;
}

/* A frame ends with its binary in brackets, unless the file leaves those out. */
static bool check_end(Reader *reader, GError **error)
{
    enum { TAIL = 4096 };
    Builder *builder = reader->builder;
    uint64_t size = builder->trace->source->size;
    Text tail;
    if (!source_read_text(builder->trace->source, size - MIN(size, TAIL), TAIL, &reader->buffer, &tail,
                          error))
        return false;
    if (text_find(tail, TEXT(")\n\t")) && tail.end[-1] != '\n' && tail.end[-1] != ')')
        builder_cut_short(builder, "offset", size);
    return true;
}

static bool read_script(Builder *builder, const SymbolSearch *search, GError **error)
{
    g_autoptr(TypeRegistry) types = type_registry_new();
    g_autoptr(Kernel) kernel = kernel_new(builder, types);
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) inlined = g_array_new(false, false, sizeof(FrameLine));
    g_autofree Reader *reader = g_new(Reader, 1);
    *reader =
        (Reader){builder, types, kernel, .innermost_first = frames, .inlined = inlined, .piece = TEXT("")};
    bool ok = builder->must_sort ? read_sorted(reader, error) : read_in_turn(reader, NULL, NULL, error);
    ok = ok && check_end(reader, error);
    kernel_finish(kernel, TEXT(""), 0, PROBLEM_LOST_SAMPLES);
    map_free(&reader->stacks);
    map_free(&reader->frames);
    map_free(&reader->profiles);
    g_clear_pointer(&reader->interpreter, line_interpreter_free);
    batch_clear(&reader->batch);
    bulk_free(&reader->buffer);
    return ok && builder_check(builder, error) &&
           (COUNT(builder->trace->samples) || COUNT(builder->trace->events) ||
            fail(error, "perf script text with no samples in it"));
}

static bool load_event(void *state, RawReader *raw, uint64_t location, RawEvent *event, GError **error)
{
    Text bytes;
    SampleLine sample;
    if (!raw_read(raw, location, 1, &bytes, error) ||
        (!text_find_char(bytes, '\n') && !raw_read(raw, location, RAW_BLOCK_SIZE, &bytes, error)))
        return false;
    if (!parse_sample_line(take_line(&bytes), &sample))
        return fail(error, "the file has changed since it was opened");
    event->payload = text_trim(sample.rest);
    return true;
}

static const EventDecoder decoder = TEXT_DECODER(load_event);

const Format perf_script_format = {"perf-script", detect, read_script, &decoder};
