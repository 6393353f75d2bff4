#include "read/ftrace/payload.h"

#include "base/compiler.h"

#define MAX_TASK_NAME 15

/* Takes `key` and the integer after it off the end. */
ALWAYS_INLINE bool drop_integer(Text *text, Text key, int64_t *value)
{
    Text rest = *text;
    uint64_t sum = 0;
    for (uint64_t scale = 1; rest.end > rest.start && is_digit(rest.end[-1]); scale *= 10)
        sum += (uint64_t)(*--rest.end - '0') * scale;
    if (rest.end == text->end)
        return false;
    *value = (int64_t)(text_drop_suffix(&rest, TEXT("-")) ? 0 - sum : sum);
    if (!text_drop_suffix(&rest, key))
        return false;
    *text = rest;
    return true;
}

ALWAYS_INLINE bool take_integer(Text *text, Text key, int64_t *value)
{
    return text_take(text, key) && text_take_integer(text, value);
}

/* Once trace-cmd -R has met a name that is not ASCII, it prints that field as "ARRAY[73, 68, 00, ...]". */
static COLD Text decode_array(Text text, char storage[NAME_STORAGE])
{
    Text bytes = text;
    size_t length = 0;
    if (!text_take(&bytes, TEXT("ARRAY[")))
        return text;
    for (uint64_t byte; length <= MAX_TASK_NAME && text_take_hex(&bytes, &byte) && byte;
         text_take(&bytes, TEXT(", ")))
        storage[length++] = (char)byte;
    return text_sized(storage, length);
}

ALWAYS_INLINE Text task_name(Text text, char storage[NAME_STORAGE])
{
    return G_LIKELY(text_length(text) <= MAX_TASK_NAME) ? text : decode_array(text, storage);
}

/* Bit 6 is "parked" since Linux 4.14 and "dead" before, and text does not say which kernel it is from.
 * Only per-CPU kernel threads park, and they alone are named like "migration/2". */
static State parked_or_dead(Text name)
{
    int64_t cpu;
    return drop_integer(&name, TEXT("/"), &cpu) ? STATE_PARKED : STATE_TASK_DEAD;
}

/* trace-cmd -R prints the kernel's number. The bit for "preempted" has moved often, but it has always been
 * above the low eight and alone. */
static COLD State state_of_number(uint64_t number, Text name)
{
    if (number == 64)
        return parked_or_dead(name);
    if (!(number & 0xff))
        return number ? STATE_PREEMPTED : STATE_YIELDED;
    if (number & 2)
        return number & 1024 ? STATE_IDLE : number & 128 ? STATE_BLOCKED_KILLABLE : STATE_BLOCKED;
    return state_of_letters(state_letters(text_sized(&"SDTtXZPI"[__builtin_ctzll(number)], 1)));
}

/* trace-cmd's plugin names the bits by a table of its own, which in most versions is that of old kernels. */
static State state_of_plugin_letters(Text letters, Text name)
{
    if (text_equals(letters, TEXT("W")))
        return STATE_IDLE;
    if (text_equals(letters, TEXT("D|W")))
        return STATE_BLOCKED_KILLABLE;
    if (text_equals(letters, TEXT("x")) || text_equals(letters, TEXT("P")))
        return parked_or_dead(name);
    return state_of_letters(state_letters(letters));
}

/* Takes "name:tid [priority]" off the end; the name is all that is left. */
static bool drop_plugin_task(Text *text, int64_t *tid, int64_t *priority)
{
    return text_drop_suffix(text, TEXT("]")) && drop_integer(text, TEXT(" ["), priority) &&
           drop_integer(text, TEXT(":"), tid);
}

/* "prev:1 [120] S ==> next:2 [120]" */
static bool parse_plugin_switch(Text text, SwitchText *parsed)
{
    if (!drop_plugin_task(&text, &parsed->next, &parsed->next_priority))
        return false;
    for (const char *arrow = text.start; (arrow = text_find((Text){arrow, text.end}, TEXT(" ==> ")));
         arrow++) {
        Text before = {text.start, arrow};
        const char *space = text_find_last_char(before, ' ');
        before.end = space ? space : before.start;
        if (space && drop_plugin_task(&before, &parsed->prev, &parsed->prev_priority)) {
            parsed->prev_name = before;
            parsed->next_name = (Text){arrow + strlen(" ==> "), text.end};
            parsed->state = state_of_plugin_letters((Text){space + 1, arrow}, before);
            return true;
        }
    }
    return false;
}

/* From " prev_pid=" to the next thread's name, which is the rest of `text`. */
ALWAYS_INLINE bool parse_switch_middle(Text text, SwitchText *parsed)
{
    if (!take_integer(&text, TEXT(" prev_pid="), &parsed->prev) ||
        !take_integer(&text, TEXT(" prev_prio="), &parsed->prev_priority) ||
        !text_take(&text, TEXT(" prev_state=")))
        return false;
    uint64_t number;
    Text letters = {text.start, text.start};
    while (letters.end < text.end && *letters.end != ' ')
        letters.end++;
    text.start = letters.end;
    parsed->state = text_take_unsigned(&letters, &number) ? state_of_number(number, parsed->prev_name)
                                                          : state_of_letters(state_letters(letters));
    text_take(&text, TEXT(" ==>"));
    bool ok = text_take(&text, TEXT(" next_comm="));
    parsed->next_name = task_name(text, parsed->storage[1]);
    return ok;
}

inline bool ftrace_parse_switch(Text payload, SwitchText *parsed)
{
    Text text = payload;
    if (!text_take(&text, TEXT("prev_comm=")) ||
        !drop_integer(&text, TEXT(" next_prio="), &parsed->next_priority) ||
        !drop_integer(&text, TEXT(" next_pid="), &parsed->next))
        return parse_plugin_switch(payload, parsed);
    for (const char *space = text.start; (space = text_find_char((Text){space, text.end}, ' ')); space++) {
        parsed->prev_name = task_name((Text){text.start, space}, parsed->storage[0]);
        if (parse_switch_middle((Text){space, text.end}, parsed))
            return true;
    }
    return false;
}

inline bool ftrace_parse_wakeup(Text text, WakeupText *parsed)
{
    int64_t success;
    bool is_plugin = !drop_integer(&text, TEXT(" target_cpu="), &parsed->cpu);
    if (is_plugin && !drop_integer(&text, TEXT(" CPU:"), &parsed->cpu))
        return false;
    if (is_plugin)
        text_drop_suffix(&text, TEXT("<CANT FIND FIELD success>"));
    drop_integer(&text, TEXT(" success="), &success);
    bool ok = is_plugin
                  ? drop_plugin_task(&text, &parsed->tid, &parsed->priority)
                  : drop_integer(&text, TEXT(" prio="), &parsed->priority) &&
                        drop_integer(&text, TEXT(" pid="), &parsed->tid) && text_take(&text, TEXT("comm="));
    parsed->name = task_name(text, parsed->storage);
    return ok;
}

inline bool ftrace_parse_cpu_state(Text payload, int64_t *state, int64_t *cpu)
{
    return take_integer(&payload, TEXT("state="), state) && take_integer(&payload, TEXT(" cpu_id="), cpu);
}

static void add_text(Fields *fields, Text name, Text text)
{
    fields_add(fields, (Field){name, FIELD_TEXT, {}, text});
}

static void add_task_name(Fields *fields, Text name, Text text)
{
    char storage[NAME_STORAGE];
    text = task_name(text, storage);
    add_text(fields, name, text_length(text) > MAX_TASK_NAME + 1 ? text : fields_keep(fields, text));
}

static void add_number(Fields *fields, Text name, int64_t number)
{
    fields_add(fields, (Field){name, FIELD_SIGNED, {number}, TEXT("")});
}

/* A number if the text is one. Its type is unsigned only if it needs all 64 bits. */
static void add_value(Fields *fields, Text name, Text text, bool is_hex)
{
    Field field = {name, FIELD_TEXT, {}, text};
    Text digits = text;
    uint64_t bits;
    if (is_hex && text_take_hex(&digits, &bits) && text_is_empty(digits))
        field = (Field){name, FIELD_SIGNED, {(int64_t)bits}, TEXT("")};
    else if (text_to_integer(text, &field.number))
        field = (Field){name,
                        field.number < 0 && *text.start != '-' ? FIELD_UNSIGNED : FIELD_SIGNED,
                        {field.number},
                        TEXT("")};
    fields_add(fields, field);
}

/* The key of a "key=" or "[key=" at the front, or empty text. */
static Text key_at(Text text)
{
    text_take(&text, TEXT("["));
    Text key = text_take_word(&text);
    return text_starts_with(text, TEXT("=")) ? key : (Text){key.start, key.start};
}

/* The space before the next key, or the end. */
static const char *next_boundary(Text text)
{
    for (const char *at = text.start; at < text.end; at++)
        if (*at == ' ' && !text_is_empty(key_at((Text){at + 1, text.end})))
            return at;
    return text.end;
}

/* A task's name may itself look like "a b=c", so it runs to a key that can follow a name. */
static const char *end_of_task_name(Text text)
{
    for (const char *at = text.start;
         (at = next_boundary((Text){at, text.end})) < text.end && at <= text.start + MAX_TASK_NAME; at++) {
        Text key = key_at((Text){at + 1, text.end});
        if (text_ends_with(key, TEXT("pid")) || text_ends_with(key, TEXT("comm")) ||
            text_equals(key, TEXT("clone_flags")) || text_equals(key, TEXT("oom_score_adj")))
            return at;
    }
    return next_boundary(text);
}

static void split_pairs(Text text, Fields *fields)
{
    if (text_is_empty(key_at(text)))
        text.start = next_boundary(text);
    for (text_skip_blanks(&text); !text_is_empty(text); text_skip_blanks(&text)) {
        Text key = key_at(text), value = {key.end + 1, text.end};
        bool is_bracketed = *text.start == '[', is_task_name = text_ends_with(key, TEXT("comm"));
        text.start = value.end = is_task_name ? end_of_task_name(value) : next_boundary(value);
        if (is_task_name) {
            add_task_name(fields, key, value);
            continue;
        }
        (void)(text_drop_suffix(&value, TEXT(",")) || text_drop_suffix(&value, TEXT(" [ns]")) ||
               (is_bracketed && text_drop_suffix(&value, TEXT("]"))));
        add_value(fields, text_equals(key, TEXT("iowait")) ? TEXT("io_wait") : key, value,
                  text_equals(key, TEXT("clone_flags")));
    }
}

static bool add_switch(Text payload, Fields *fields)
{
    SwitchText parsed;
    if (!ftrace_parse_switch(payload, &parsed))
        return false;
    add_task_name(fields, TEXT("prev_comm"), parsed.prev_name);
    add_number(fields, TEXT("prev_pid"), parsed.prev);
    add_number(fields, TEXT("prev_prio"), parsed.prev_priority);
    fields_add(fields, (Field){TEXT("prev_state"),
                               FIELD_SIGNED,
                               {state_kernel_number(parsed.state)},
                               text_of(state_info[parsed.state].letters)});
    add_task_name(fields, TEXT("next_comm"), parsed.next_name);
    add_number(fields, TEXT("next_pid"), parsed.next);
    add_number(fields, TEXT("next_prio"), parsed.next_priority);
    return true;
}

static bool add_wakeup(Text payload, Fields *fields)
{
    WakeupText parsed;
    if (!ftrace_parse_wakeup(payload, &parsed))
        return false;
    add_task_name(fields, TEXT("comm"), parsed.name);
    add_number(fields, TEXT("pid"), parsed.tid);
    add_number(fields, TEXT("prio"), parsed.priority);
    add_number(fields, TEXT("target_cpu"), parsed.cpu);
    return true;
}

/* "writer: text", "ip=writer buf=text", or from function_graph the text alone. */
static bool add_marker(Text text, Fields *fields)
{
    Text rest = text;
    bool is_raw = text_take(&rest, TEXT("ip="));
    Text writer = text_take_word(&rest);
    if (text_take(&rest, is_raw ? TEXT(" buf=") : TEXT(": "))) {
        add_text(fields, TEXT("ip"), writer);
        text = rest;
    }
    add_text(fields, TEXT("buf"), text);
    return true;
}

/* "NR 59 (arguments)" and "NR 59 = result" of raw_syscalls; "fd: 3, count: 1f" and "0x1f" of syscalls. */
static bool add_syscall(Text text, Fields *fields)
{
    int64_t number;
    if (take_integer(&text, TEXT("NR "), &number)) {
        add_number(fields, TEXT("id"), number);
        if (take_integer(&text, TEXT(" = "), &number))
            add_number(fields, TEXT("ret"), number);
        return true;
    }
    if (text_starts_with(text, TEXT("0x"))) {
        add_value(fields, TEXT("ret"), text, true);
        return true;
    }
    for (Text key; !text_is_empty(key = text_take_word(&text)) && text_take(&text, TEXT(": "));
         text_skip_blanks(&text))
        add_value(fields, key, text_take_until(&text, ','), true);
    return fields->count > 0;
}

/* "--> name (depth)" and "<-- name (depth)" of trace-cmd -N. */
static bool add_printed_call(Text text, Fields *fields)
{
    int64_t depth;
    if (!text_take(&text, TEXT("--> ")) && !text_take(&text, TEXT("<-- ")))
        return false;
    add_text(fields, TEXT("func"), text_take_until(&text, ' '));
    if (take_integer(&text, TEXT("("), &depth))
        add_number(fields, TEXT("depth"), depth);
    return true;
}

/* "[mark] [1.5 us] |  name() {", "name();" for a leaf, or "}". Each level is indented by two more. */
static bool add_drawn_call(Text text, Fields *fields)
{
    Text timing = text_take_until(&text, '|');
    const char *column = text.start;
    text_skip_blanks(&text);
    if (text_is_empty(text))
        return false;
    add_number(fields, TEXT("depth"), (text.start - column) / 2 - 1);
    if (*text.start == '}')
        return true;
    add_text(fields, TEXT("func"), text_take_until(&text, '('));
    while (!text_is_empty(timing) && !is_digit(*timing.start))
        timing.start++;
    int64_t duration = 0;
    text_take_fixed(&timing, 3, &duration);
    if (text_find(text, TEXT(");")))
        add_number(fields, TEXT("duration"), duration);
    return true;
}

static bool add_known_layout(const Meaning *meaning, Text payload, Fields *fields)
{
    switch (meaning->op) {
    case OP_SWITCH:
        return add_switch(payload, fields);
    case OP_WAKE:
        return add_wakeup(payload, fields);
    case OP_MARKER:
        return add_marker(payload, fields);
    case OP_SYSCALL_ENTER:
    case OP_SYSCALL_EXIT:
        return add_syscall(payload, fields);
    case OP_FUNCTION_ENTER:
    case OP_FUNCTION_EXIT:
        return add_printed_call(payload, fields) || add_drawn_call(payload, fields);
    default:
        return false;
    }
}

void ftrace_parse_fields(const Meaning *meaning, Text payload, Fields *fields)
{
    if (!meaning || !add_known_layout(meaning, payload, fields))
        split_pairs(payload, fields);
}
