#include "read/stacks/script_line.h"

#include "read/counter_names.h"

#include "read/lines.h"

static bool is_number(Text token, uint64_t *value)
{
    return text_take_unsigned(&token, value) && text_is_empty(token);
}

/* A symbol may be like "add", but starts with no digit. */
static bool is_address(Text token)
{
    Text rest = token;
    return text_take_hex(&rest, &(uint64_t){}) && text_is_empty(rest) &&
           (is_digit(*token.start) || text_length(token) >= 8);
}

static bool is_time(Text token, int64_t *time)
{
    return text_find_char(token, '.') && text_take_fixed(&token, 9, time) && text_equals(token, TEXT(":"));
}

/* All before the time, or before the period. */
static bool parse_owner(Text text, SampleLine *line)
{
    Text token = take_last_token(&text);
    int64_t first, second, cpu = -1;
    if (text_take(&token, TEXT("["))) {
        if (!text_take_integer(&token, &cpu) || !text_equals(token, TEXT("]")))
            return false;
        token = take_last_token(&text);
    }
    if (!text_take_integer(&token, &first))
        return false;
    bool has_pid = text_take(&token, TEXT("/"));
    second = first;
    if ((has_pid && !text_take_integer(&token, &second)) || !text_is_empty(token) || first < -1 ||
        first > INT32_MAX || second > INT32_MAX)
        return false;
    line->at.pid = has_pid ? (int32_t)first : 0;
    line->at.tid = (int32_t)MAX(second, -1);
    line->at.cpu = cpu >= 0 && cpu < MAX_CPUS ? (uint16_t)cpu : NO_CPU;
    line->name = text_trim(text);
    return true;
}

static void parse_event(Text text, SampleLine *line)
{
    line->rest = text;
    Text token = take_token(&text);
    uint64_t period;
    bool has_period = is_number(token, &period);
    if (has_period)
        token = take_token(&text);
    /* Without an event, a number that more follows is the sample's address, unless the address is next. */
    if (has_period && is_address(token)) {
        line->period = period;
        line->rest.start = token.start;
    }
    if (!text_drop_suffix(&token, TEXT(":")) && !text_is_empty(token))
        return;
    line->period = has_period ? period : 1;
    line->event = token;
    line->rest = text;
}

bool parse_sample_line(Text text, SampleLine *line)
{
    *line = (SampleLine){.at.time = UNTIMED, .period = 1, .event = TEXT("")};
    Text rest = text, token;
    while (!text_is_empty(token = take_token(&rest))) {
        if (token.end[-1] != ':' || !is_time(token, &line->at.time))
            continue;
        parse_event(rest, line);
        return parse_owner((Text){text.start, token.start}, line);
    }
    line->at.time = UNTIMED;
    for (rest = text; !text_is_empty(token = take_token(&rest));) {
        Text before = {text.start, token.start}, owner = before;
        if (!text_drop_suffix(&token, TEXT(":")) || text_is_empty(token))
            continue;
        line->event = token;
        line->rest = rest;
        if (is_number(take_last_token(&owner), &line->period) && parse_owner(owner, line) &&
            !text_is_empty(line->name))
            return true;
        line->period = 1;
        if (parse_owner(before, line) && !text_is_empty(line->name))
            return true;
    }
    return false;
}

/* After any other event's colon come its modifiers, or a breakpoint's address. */
Text tracepoint_name(Text event)
{
    Text system = text_take_until(&event, ':'), name = text_take_until(&event, ':');
    /* People name their probes as they like. */
    bool is_modifiers = !text_starts_with(system, TEXT("probe")) && !text_starts_with(system, TEXT("sdt_"));
    for (const char *at = name.start; at < name.end; at++)
        is_modifiers &= strchr(EVENT_MODIFIERS, *at) != NULL;
    return is_modifiers || is_digit(*name.start) || text_find_char(system, '/') ? TEXT("") : name;
}

/* The last group in brackets, which may hold others, if a blank is before it. */
static Text take_last_group(Text *text)
{
    int depth = 0;
    for (const char *at = text->end; text_ends_with(*text, TEXT(")")) && at-- > text->start;) {
        depth += (*at == ')') - (*at == '(');
        if (depth)
            continue;
        if (at > text->start && !is_blank(at[-1]))
            break;
        Text group = {at + 1, text->end - 1};
        *text = text_trim_end((Text){text->start, at});
        return group;
    }
    return TEXT("");
}

/* simpleperf writes "binary[+offset]" for an address without a symbol. */
static Text without_offset(Text symbol)
{
    const char *plus = text_find_last_char(symbol, '+');
    Text offset = {plus ? plus + 1 : symbol.end, symbol.end};
    uint64_t value;
    if (text_equals(symbol, TEXT("[unknown]")) ||
        (plus && plus > symbol.start && plus[-1] == '[' && text_take_hex(&offset, &value) &&
         text_equals(offset, TEXT("]"))))
        return TEXT("");
    return text_starts_with(offset, TEXT("0x")) && text_take_hex(&offset, &value) && text_is_empty(offset)
               ? (Text){symbol.start, plus}
               : symbol;
}

bool parse_frame_line(Text text, FrameLine *line)
{
    text = text_trim(text);
    if (!text_take_hex(&text, &line->address) || !(text_is_empty(text) || is_blank(*text.start)))
        return false;
    text_drop_suffix(&text, TEXT(" (inlined)"));
    line->binary = take_last_group(&text);
    text_drop_suffix(&line->binary, TEXT(" (deleted)"));
    if (text_equals(line->binary, TEXT("[unknown]")))
        line->binary = TEXT("");
    line->symbol = without_offset(text_trim(text));
    return true;
}
