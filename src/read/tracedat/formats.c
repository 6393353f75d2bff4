#include "read/tracedat/formats.h"

#include "base/cursor.h"
#include "base/lock.h"
#include "read/tracedat/layout.h"
#include "read/tracedat/print_format.h"

struct Formats {
    const Trace *trace;
    uint32_t origin;
    GMutex lock;
    bool is_loaded, big_endian;
    unsigned long_size;
    Bulk builtin_text, text;
    GArray *by_id; /* of EventFormat */
    KernelIndex *symbols;
};

/* libtraceevent's parser keeps its place in global variables. */
static GMutex parser_lock;

Formats *formats_new(const Trace *trace, uint32_t origin)
{
    Formats *formats = g_new0(Formats, 1);
    formats->trace = trace;
    formats->origin = origin;
    formats->by_id = g_array_new(false, true, sizeof(EventFormat));
    g_mutex_init(&formats->lock);
    return formats;
}

void formats_free(Formats *formats)
{
    g_clear_pointer(&formats->symbols, kernel_index_free);
    g_array_unref(formats->by_id);
    bulk_free(&formats->builtin_text);
    bulk_free(&formats->text);
    g_mutex_clear(&formats->lock);
    g_free(formats);
}

static bool load_attachment(const Formats *formats, const char *name, Bulk *buffer, Cursor *cursor,
                            GError **error)
{
    *cursor = (Cursor){TEXT(""), formats->big_endian, false};
    return raw_load_attachment(formats->trace, formats->origin, name, buffer, &cursor->rest, error);
}

/* Each format starts "name: NAME\nID: NUMBER\n". */
static void index_system(Formats *formats, Text system, Cursor *cursor)
{
    for (uint32_t count = cursor_u32(cursor); count && !cursor->overrun; count--) {
        Text text = cursor_bytes(cursor, cursor_u64(cursor)), rest = text;
        uint64_t id;
        if (!text_take(&rest, TEXT("name: ")))
            continue;
        Text name = text_take_until(&rest, '\n');
        if (!text_take(&rest, TEXT("ID: ")) || !text_take_unsigned(&rest, &id) || id > UINT16_MAX)
            continue;
        if (id >= formats->by_id->len)
            g_array_set_size(formats->by_id, (guint)id + 1);
        g_array_index(formats->by_id, EventFormat, id) = (EventFormat){system, name, text};
    }
}

static unsigned commit_size(Cursor headers)
{
    cursor_string(&headers);
    Text page = cursor_bytes(&headers, cursor_u64(&headers));
    const char *commit = text_find(page, TEXT(" commit;"));
    const char *size = commit ? text_find((Text){commit, page.end}, TEXT("size:")) : NULL;
    uint64_t bytes;
    return size && text_take_unsigned(&(Text){size + strlen("size:"), page.end}, &bytes) ? (unsigned)bytes
                                                                                         : 0;
}

static bool load(Formats *formats, GError **error)
{
    g_auto(Bulk) buffer = {};
    Cursor headers, builtin, systems;
    formats->big_endian = origin_property(formats->trace, formats->origin, PROPERTY_BIG_ENDIAN);
    if (!load_attachment(formats, ATTACHED_HEADERS, &buffer, &headers, error) ||
        !load_attachment(formats, ATTACHED_FTRACE_FORMATS, &formats->builtin_text, &builtin, error) ||
        !load_attachment(formats, ATTACHED_FORMATS, &formats->text, &systems, error))
        return false;
    formats->long_size = commit_size(headers);
    if (formats->long_size != 4 && formats->long_size != 8)
        return fail(error, "damaged: it does not describe its ring-buffer pages");
    index_system(formats, TEXT("ftrace"), &builtin);
    for (uint32_t count = cursor_u32(&systems); count && !systems.overrun; count--)
        index_system(formats, cursor_string(&systems), &systems);
    return true;
}

bool formats_load(Formats *formats, GError **error)
{
    HOLD_LOCK(&formats->lock);
    return formats->is_loaded || (formats->is_loaded = load(formats, error));
}

const Trace *formats_trace(const Formats *formats)
{
    return formats->trace;
}

bool formats_big_endian(const Formats *formats)
{
    return formats->big_endian;
}

unsigned formats_long_size(const Formats *formats)
{
    return formats->long_size;
}

EventFormat formats_find(const Formats *formats, uint32_t id)
{
    bool exists = id < formats->by_id->len && g_array_index(formats->by_id, EventFormat, id).text.start;
    return exists ? g_array_index(formats->by_id, EventFormat, id)
                  : (EventFormat){TEXT(""), TEXT(""), TEXT("")};
}

/* An attachment that is a 32-bit size and a text. A damaged one is as good as empty. */
static Text load_sized_text(const Formats *formats, const char *name, Bulk *buffer)
{
    Cursor cursor;
    load_attachment(formats, name, buffer, &cursor, NULL);
    return cursor_bytes(&cursor, cursor_u32(&cursor));
}

const Symbol *formats_symbol(Formats *formats, uint64_t address)
{
    if (!g_atomic_pointer_get(&formats->symbols)) {
        HOLD_LOCK(&formats->lock);
        g_auto(Bulk) buffer = {};
        if (!formats->symbols)
            g_atomic_pointer_set(
                &formats->symbols,
                kernel_index_new(load_sized_text(formats, ATTACHED_KALLSYMS, &buffer), &buffer));
    }
    return kernel_index_find(formats->symbols, address);
}

static char *resolve_function(void *context, unsigned long long *address, char **module)
{
    const Symbol *symbol = formats_symbol(context, *address);
    if (!symbol)
        return NULL;
    *address = symbol->address;
    *module = (char *)symbol->module;
    return (char *)symbol->name;
}

struct tep_handle *formats_new_handle(Formats *formats)
{
    struct tep_handle *handle = tep_alloc();
    if (!handle)
        g_error("cannot allocate memory");
    tep_set_file_bigendian(handle, formats->big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
    tep_set_local_bigendian(handle, TEP_LITTLE_ENDIAN);
    tep_set_long_size(handle, (int)formats->long_size);
    tep_set_function_resolver(handle, resolve_function, formats);
    return handle;
}

struct tep_event *formats_parse(const Formats *formats, struct tep_handle *handle, uint32_t id)
{
    EventFormat format = formats_find(formats, id);
    if (text_is_empty(format.text))
        return NULL;
    g_autofree char *system = text_copy(format.system);
    format.text = without_unsafe_printing(format.text);
    HOLD_LOCK(&parser_lock);
    /* An event whose print format is beyond the library is added all the same, and prints its fields. */
    tep_parse_event(handle, format.text.start, text_length(format.text), system);
    return tep_find_event(handle, (int)id);
}

void formats_add_printk(const Formats *formats, struct tep_handle *handle)
{
    g_auto(Bulk) buffer = {};
    /* Lines of `address : "format"`. libtraceevent's own parser reads outside one that is short. */
    for (Text rest = load_sized_text(formats, ATTACHED_PRINTK, &buffer); !text_is_empty(rest);) {
        Text line = text_take_until(&rest, '\n');
        uint64_t address;
        g_autofree char *format =
            text_take_hex(&line, &address) && text_take(&line, TEXT(" : ")) ? text_copy(line) : NULL;
        if (format && strlen(format) >= strlen("\"ab\""))
            tep_register_print_string(handle, format, address);
    }
}

/* The table of the __print_flags in an argument of a print format. */
static const struct tep_print_flag_sym *find_flags(const struct tep_print_arg *argument, unsigned depth)
{
    if (!argument || !depth)
        return NULL;
    if (argument->type == TEP_PRINT_FLAGS)
        return argument->flags.flags;
    if (argument->type != TEP_PRINT_OP)
        return NULL;
    const struct tep_print_flag_sym *flags = find_flags(argument->op.left, depth - 1);
    return flags ? flags : find_flags(argument->op.right, depth - 1);
}

void formats_map_states(const struct tep_event *sched_switch, uint8_t states[PREV_STATE_VALUES])
{
    const struct tep_print_flag_sym *flags = NULL;
    for (const struct tep_print_arg *argument = sched_switch->print_fmt.args; argument && !flags;
         argument = argument->next)
        flags = find_flags(argument, 8);

    /* A bit that has no letter stands for "preempted". Without a table, those of today's kernels apply. */
    StateLetters letters[PREV_STATE_VALUES] = {};
    for (unsigned bit = 0; 1U << bit < PREV_STATE_VALUES; bit++)
        letters[1U << bit] = state_letters(!flags && bit < 8 ? text_sized(&"SDTtXZPI"[bit], 1) : TEXT("+"));
    for (int64_t value; flags; flags = flags->next)
        if (text_to_integer(text_of(flags->value), &value) && value > 0 && value < PREV_STATE_VALUES &&
            !(value & (value - 1)))
            letters[value] = state_letters(text_of(flags->str));
    for (unsigned value = 0; value < PREV_STATE_VALUES; value++) {
        letters[value] = letters[value & (value - 1)] | letters[value & -value];
        states[value] = state_of_letters(letters[value]);
    }
}
