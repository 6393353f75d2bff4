#include "read/ftrace/line.h"

#include "base/cursor.h"
#include "model/kernel/batch.h"
#include "read/lines.h"

/* The widths to which a task's name is padded. */
#define TASK_WIDTH 16
#define LATENCY_TASK_WIDTH 8

/* How far into a line the CPU column can be. */
#define MAX_HEAD 256

#define EACH_BYTE(byte) (0x0101010101010101U * (byte))

/* Skips spaces a word at a time. The text is followed by readable bytes. */
ALWAYS_INLINE void skip_spaces(Text *text)
{
    for (const char *at = text->start; at < text->end; at += 8) {
        uint64_t others = load_unsigned(at, 8, false) ^ EACH_BYTE(' ');
        if (others) {
            text->start = MIN(at + __builtin_ctzll(others) / 8, text->end);
            if (G_UNLIKELY(*text->start == '\t'))
                text_skip_blanks(text);
            return;
        }
    }
    text->start = text->end;
}

static inline void drop_trailing_blanks(Text *text)
{
    while (text->end > text->start && is_blank(text->end[-1]))
        text->end--;
}

/* Takes up to nine digits off the end. */
static inline bool drop_number(Text *text, int32_t *value)
{
    const char *at = text->end;
    uint32_t sum = 0;
    for (uint32_t scale = 1; at > text->start && is_digit(at[-1]) && scale < 1000000000; scale *= 10)
        sum += (uint32_t)(*--at - '0') * scale;
    *value = (int32_t)sum;
    bool found = at != text->end;
    text->end = at;
    return found;
}

/* A buffer's name is told from a task's that holds a colon by the padding that follows it. */
static COLD void split_buffer(Line *line, size_t width)
{
    const char *colon = text_find(line->task, TEXT(": "));
    if (!colon || (size_t)(line->task.end - colon) < width + 2)
        return;
    line->buffer = (Text){line->task.start, colon};
    line->task.start = colon + 1;
    text_skip_blanks(&line->task);
}

/* "[buffer:] task-tid [(tgid)]" */
ALWAYS_INLINE bool parse_task(Text text, size_t width, Line *line)
{
    line->tgid = 0;
    drop_trailing_blanks(&text);
    if (text_drop_suffix(&text, TEXT(")"))) {
        drop_number(&text, &line->tgid);
        while (text.end > text.start && (text.end[-1] == ' ' || text.end[-1] == '-'))
            text.end--;
        if (!text_drop_suffix(&text, TEXT("(")))
            return false;
        drop_trailing_blanks(&text);
    }
    if (!drop_number(&text, &line->tid) || !text_drop_suffix(&text, TEXT("-")))
        return false;
    skip_spaces(&text);
    line->task = text;
    line->buffer = TEXT("");
    if (G_UNLIKELY(text_length(text) > width))
        split_buffer(line, width);
    return true;
}

static inline bool take_cpu(Text *text, uint16_t *cpu)
{
    uint64_t number;
    if (!text_take_unsigned(text, &number) || number >= MAX_CPUS)
        return false;
    *cpu = (uint16_t)number;
    return true;
}

/* Takes up to eight digits at once, and gives how many there were. */
ALWAYS_INLINE unsigned take_digits(const char **at, uint64_t *value)
{
    uint64_t digits = load_unsigned(*at, 8, false) ^ EACH_BYTE('0');
    uint64_t others = ((digits + EACH_BYTE(0x76)) | digits) & EACH_BYTE(0x80);
    unsigned count = others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
    digits = count ? digits << (64 - 8 * count) : 0;
    digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ffU;
    digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffffU;
    *value = (digits * 10000 + (digits >> 32)) & 0xffffffffU;
    *at += count;
    return count;
}

/* Seconds with six or nine decimals, which is nearly every line. */
ALWAYS_INLINE bool take_usual_time(Text *text, int64_t *time)
{
    const char *at = text->start;
    uint64_t seconds, fraction;
    if (!take_digits(&at, &seconds) || *at++ != '.')
        return false;
    unsigned decimals = take_digits(&at, &fraction);
    if (decimals == 6)
        fraction *= 1000;
    else if (decimals == 8 && is_digit(*at))
        fraction = fraction * 10 + (uint64_t)(*at++ - '0');
    else
        return false;
    if (at >= text->end || *at != ':')
        return false;
    text->start = at + 1;
    *time = (int64_t)(seconds * 1000000000 + fraction);
    return true;
}

static bool take_other_time(Text *text, Line *line)
{
    Text rest = *text, seconds = *text;
    uint64_t whole;
    if (!text_take_unsigned(&rest, &whole) || whole >= MAX_TIME / 1000)
        return false;
    if (text_starts_with(rest, TEXT("."))) {
        if (!text_take_fixed(&seconds, 9, &line->time) || line->time >= MAX_TIME)
            return false;
        rest = seconds;
    } else if (text_take(&rest, TEXT("us"))) {
        line->time = (int64_t)whole * 1000;
        rest.start += text_length(rest) > 1 && *rest.start != ':'; /* a mark for a long delay */
    } else {
        line->time = (int64_t)whole;
        line->is_in_ticks = true;
    }
    if (!text_take(&rest, TEXT(":")))
        return false;
    *text = rest;
    return true;
}

/* "[flags] seconds:". Flags never start with a digit. */
ALWAYS_INLINE bool take_flags_and_time(Text *text, Line *line)
{
    skip_spaces(text);
    line->flags = TEXT("");
    if (!is_digit(*text->start)) {
        line->flags = take_token(text);
        skip_spaces(text);
    }
    line->is_in_ticks = false;
    return take_usual_time(text, &line->time) || take_other_time(text, line);
}

/* What the kernel prints in a way of its own, without an event's name. */
static COLD void parse_unnamed_event(Text text, Line *line)
{
    Text rest = text, word = text_take_word(&rest);
    line->payload = text;
    if (text_starts_with(text, TEXT("<stack trace>"))) {
        line->name = TEXT("kernel_stack");
    } else if (text_starts_with(text, TEXT("<user stack trace>"))) {
        line->name = TEXT("user_stack");
    } else if (text_starts_with(word, TEXT("sys_")) &&
               (text_take(&rest, TEXT("(")) || text_take(&rest, TEXT(" -> ")))) {
        line->form = rest.start[-1] == '(' ? NAME_SYSCALL_ENTER : NAME_SYSCALL_EXIT;
        line->name = (Text){word.start + strlen("sys_"), word.end};
        text_drop_suffix(&rest, TEXT(")"));
        line->payload = rest;
    } else {
        /* trace_printk prints the name of its caller, which may be like "foo.isra.0". */
        Text token = take_token(&text);
        bool is_function =
            text_is_empty(text) ? !text_ends_with(token, TEXT(":")) : text_starts_with(text, TEXT(" <-"));
        line->name = is_function ? TEXT("function") : TEXT("bprint");
    }
}

ALWAYS_INLINE void parse_event(Text text, Line *line)
{
    skip_spaces(&text);
    if (G_UNLIKELY(text_starts_with(text, TEXT("(+")))) { /* trace-cmd report --ts-diff */
        text_take_until(&text, ')');
        text_skip_blanks(&text);
    }
    line->form = NAME_AS_IS;
    Text name = text_take_word(&(Text){text.start, text.end});
    if (G_UNLIKELY(name.end == text.end || *name.end != ':' || text_is_empty(name))) {
        parse_unnamed_event(text, line);
    } else if (G_UNLIKELY(text_equals(name, TEXT("tracing_mark_write")) || text_equals(name, TEXT("0")))) {
        /* The kernel prints a marker under its writer's name, and the event is called print. */
        line->name = TEXT("print");
        line->payload = text;
    } else {
        line->name = name;
        line->payload = (Text){name.end + 1, text.end};
        skip_spaces(&line->payload);
    }
}

/* A trace that the kernel dumped to its log has the log's "[seconds]", and perhaps "[caller]", before each
 * line. */
static Text without_log_prefix(Text text)
{
    Text rest = text;
    if (!text_take(&rest, TEXT("[")))
        return text;
    text_skip_blanks(&rest);
    if (!text_take_fixed(&rest, 6, &(int64_t){}) || !text_take(&rest, TEXT("]")))
        return text;
    if (text_take(&rest, TEXT("[")))
        text_take_until(&rest, ']');
    return text_starts_with(rest, TEXT(" ")) ? rest : text;
}

static COLD bool parse_latency_line(Text text, Line *line)
{
    text = without_log_prefix(text);
    Text head = text_sized(text.start, MIN(text_length(text), MAX_HEAD));
    for (text_take_until(&head, '-'); !text_is_empty(head); text_take_until(&head, '-')) {
        Text rest = {head.start, text.end};
        uint64_t tid;
        if (!text_take_unsigned(&rest, &tid) || !text_starts_with(rest, TEXT(" ")))
            continue;
        Text task = {text.start, rest.start};
        text_skip_blanks(&rest);
        if (take_cpu(&rest, &line->cpu) && !text_is_empty(rest) && !is_blank(*rest.start) &&
            take_flags_and_time(&rest, line) && parse_task(task, LATENCY_TASK_WIDTH, line)) {
            parse_event(rest, line);
            return true;
        }
    }
    return false;
}

static bool is_duration_column(Text column)
{
    column = text_trim(column);
    return text_is_empty(column) || text_ends_with(column, TEXT(" us"));
}

/* Takes "seconds | cpu)". */
static bool take_graph_head(Text *text, Line *line)
{
    text_skip_blanks(text);
    if (!text_take_fixed(text, 9, &line->time) || line->time >= MAX_TIME || !text_take(text, TEXT(" |")))
        return false;
    text_skip_blanks(text);
    return take_cpu(text, &line->cpu) && text_take(text, TEXT(")"));
}

static COLD bool parse_graph_line(Text text, Line *line)
{
    *line =
        (Line){.tid = TID_AS_BEFORE, .buffer = TEXT(""), .task = {text.start, text.start}, .flags = TEXT("")};
    if (!take_graph_head(&text, line))
        return false;
    for (Text column; line->payload = text, !is_duration_column(column = text_take_until(&text, '|'));) {
        Line with_task = *line;
        if (line->tid == TID_AS_BEFORE && parse_task(column, TASK_WIDTH, &with_task))
            *line = with_task;
        else
            line->flags = text_trim(column);
    }
    Text call = text_trim(text);
    if (text_is_empty(call))
        return false;
    if (!text_take(&call, TEXT("/* "))) {
        line->name = *call.start == '}' ? TEXT("funcgraph_exit") : TEXT("funcgraph_entry");
        return true;
    }
    text_drop_suffix(&call, TEXT(" */"));
    parse_event(call, line);
    if (line->form == NAME_AS_IS && line->payload.start == call.start)
        line->name = TEXT("print");
    return true;
}

bool ftrace_parse_line(Text text, Line *line)
{
    Text head = text_sized(text.start, MIN(text_length(text), MAX_HEAD));
    for (const char *bracket; (bracket = text_find_char(head, '[')); head.start = bracket + 1) {
        Text rest = {bracket + 1, text.end};
        if (take_cpu(&rest, &line->cpu) && text_take(&rest, TEXT("]")) && take_flags_and_time(&rest, line) &&
            parse_task((Text){text.start, bracket}, TASK_WIDTH, line)) {
            parse_event(rest, line);
            return true;
        }
    }
    return parse_graph_line(text, line) || parse_latency_line(text, line);
}

bool ftrace_is_first_line(Text text)
{
    Line line;
    return text_starts_with(text, TEXT("# tracer:")) || ftrace_parse_line(text, &line);
}

/* "CPU:2 [LOST 7 EVENTS]" from the kernel, "CPU:2 [7 EVENTS DROPPED]" from trace-cmd; either may lack the
 * number. "##### CPU 2 buffer started ####" marks the first event that an overrun left. */
static bool parse_loss(Text text, Notice *notice)
{
    if (text_take(&text, TEXT("##### CPU ")))
        return take_cpu(&text, &notice->cpu) && text_starts_with(text, TEXT(" buffer started"));
    const char *start = text_find(text, TEXT("CPU:"));
    text.start = start ? start + strlen("CPU:") : text.end;
    if (!take_cpu(&text, &notice->cpu) || !text_take(&text, TEXT(" [")))
        return false;
    text_take(&text, TEXT("LOST "));
    text_take_unsigned(&text, &notice->number);
    return text_starts_with(text_trim(text), TEXT("EVENTS"));
}

/* function_graph's "1)  old-12  =>  new-34" */
static bool parse_task_change(Text text, Notice *notice)
{
    int32_t tid;
    if (!take_cpu(&text, &notice->cpu) || !text_take(&text, TEXT(")")) || !text_find(text, TEXT(" => ")) ||
        !drop_number(&text, &tid))
        return false;
    notice->number = (uint64_t)tid;
    return true;
}

static bool is_chatter(Text text)
{
    static const char *const starts[] = {
        "#", "cpus=", "version = ", "TRACE:", "----------", "capturing trace", "\\", "\";"};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (text_starts_with(text, text_of(starts[i])))
            return true;
    return text_is_empty(text) || text_ends_with(text, TEXT(" is empty")) ||
           text_find(text, TEXT("==========>")) || text_find(text, TEXT("<=========="));
}

Notice ftrace_parse_notice(Text text)
{
    Notice notice = {};
    text = text_trim(text);
    if (text_starts_with(text, TEXT("=>")))
        notice.kind = NOTICE_CONTINUATION;
    else if (parse_loss(text, &notice))
        notice.kind = NOTICE_LOST;
    else if (parse_task_change(text, &notice))
        notice.kind = NOTICE_CURRENT_TASK;
    else if (is_chatter(text))
        notice.kind = NOTICE_IGNORED;
    return notice;
}
