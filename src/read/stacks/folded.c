/* Imports folded stacks: a line for each stack, with its functions from the outermost, and a count.
 *
 *   main;parse;read_[k] 42
 */
#include "model/kernel/live.h"
#include "model/profiles.h"
#include "read/format.h"
#include "read/lines.h"

#define CHUNK_SIZE ((size_t)512 << 10)
#define LINES_TRIED 20

typedef struct {
    Builder *builder;
    Kernel *kernel;
    uint32_t binaries[2]; /* user space's and the kernel's */
    Map frames;           /* by a 64-bit hash of their text */
} Reader;

static bool is_remark(Text line)
{
    return text_is_empty(line) || text_starts_with(line, TEXT("# "));
}

/* Leaves the stack in `line`. Some tools write whole numbers as "42.0". */
static bool take_count(Text *line, uint64_t *count)
{
    Text number = take_last_token(line);
    *line = text_trim_end(*line);
    if (text_is_empty(*line) || !text_take_unsigned(&number, count))
        return false;
    for (bool has_point = text_take(&number, TEXT(".")); has_point && text_take(&number, TEXT("0"));)
        continue;
    return text_is_empty(number);
}

/* Much other text has lines that end in a number, so nearly all must, and some must have two frames. */
static bool detect(Text head)
{
    unsigned good = 0, bad = 0;
    bool has_call = false;
    uint64_t count;
    for (head = without_byte_order_mark(head); !text_is_empty(head) && bad < LINES_TRIED;) {
        Text line = text_trim(take_line(&head));
        if (is_remark(line))
            continue;
        bool is_stack = take_count(&line, &count);
        has_call |= is_stack && text_find_char(line, ';');
        good += is_stack;
        bad += !is_stack;
    }
    return has_call && (bad <= 1 || bad < good / LINES_TRIED);
}

/* A function, and those after it that are marked as inlined. */
static Text take_frame(Text *stack)
{
    Text frame = text_take_until(stack, ';');
    for (Text rest = *stack, next; text_ends_with(next = text_take_until(&rest, ';'), TEXT("_[i]"));
         *stack = rest)
        frame.end = next.end;
    return frame;
}

static uint32_t add_frame(Reader *reader, Text names)
{
    Builder *builder = reader->builder;
    Text name = text_take_until(&names, ';');
    uint32_t binary = reader->binaries[text_drop_suffix(&name, TEXT("_[k]"))];
    text_drop_suffix(&name, TEXT("_[j]"));
    uint32_t function = builder_function(builder, name, binary, false),
             frame = builder_add_frame(builder, function, 0);
    if (!text_is_empty(names))
        builder_add_source(builder, frame, function, TEXT(""), 0);
    while (!text_is_empty(names)) {
        name = text_take_until(&names, ';');
        text_drop_suffix(&name, TEXT("_[i]"));
        builder_add_source(builder, frame, builder_function(builder, name, binary, true), TEXT(""), 0);
    }
    return frame;
}

static void add_stack(Reader *reader, Text text, uint64_t count)
{
    uint32_t stack = NONE;
    while (!text_is_empty(text)) {
        Text names = take_frame(&text);
        uint64_t key = text_hash(names);
        uint32_t frame = map_get(&reader->frames, key);
        if (frame == NONE)
            builder_remember(reader->builder, &reader->frames, key, frame = add_frame(reader, names));
        stack = builder_stack(reader->builder, stack, frame);
    }
    kernel_sample(reader->kernel, &(Moment){0, 0, -1, NO_CPU}, 0, count, stack);
}

static bool read_lines(Reader *reader, GError **error)
{
    const Source *source = reader->builder->trace->source;
    g_auto(Bulk) buffer = {};
    uint64_t number = 0, stacks = 0, count;
    bool has_single_count = false; /* on some line; a function's name may end in a number too */
    for (uint32_t index = 0; index < chunk_count(source, CHUNK_SIZE); index++) {
        Chunk chunk;
        if (!chunk_read(source, CHUNK_SIZE, index, &buffer, &chunk, error))
            return false;
        while (!text_is_empty(chunk.lines)) {
            Text line = text_trim(take_line(&chunk.lines));
            number++;
            if (is_remark(line))
                continue;
            if (!take_count(&line, &count)) {
                builder_problem_at(reader->builder, PROBLEM_SKIPPED_LINES, 1, "line", number);
                continue;
            }
            Text before = line;
            has_single_count = has_single_count || !take_count(&before, &(uint64_t){});
            stacks++;
            if (count)
                add_stack(reader, line, count);
        }
    }
    return has_single_count || stacks < 2 ||
           fail(error, "folded stacks with two counts on each line, as difffolded.pl writes them; give weft "
                       "the two profiles, as in `weft diff before after`");
}

static bool read_folded(Builder *builder, const SymbolSearch *search, GError **error)
{
    g_autoptr(Kernel) kernel = kernel_new(builder, NULL);
    Reader reader = {builder, kernel, {builder_binary(builder, TEXT(""), TEXT(""), false)}};
    reader.binaries[1] = builder_binary(builder, TEXT("[kernel.kallsyms]"), TEXT(""), true);
    builder_profile(builder, TEXT("samples"), PROFILE_SUMMED);
    bool ok = read_lines(&reader, error);
    map_free(&reader.frames);
    kernel_finish(kernel, TEXT(""), 0, PROBLEM_LOST_SAMPLES);
    return ok && builder_check(builder, error) &&
           (COUNT(builder->trace->samples) || fail(error, "folded stacks with no samples in them"));
}

const Format folded_format = {"folded", detect, read_folded, &no_decoder};
