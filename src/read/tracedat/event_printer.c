#include "read/tracedat/event_printer.h"

#include "read/tracedat/print_plan.h"

/* The offsets of dynamic fields reach this far at most. */
#define PRINT_BUFFER_SIZE (3 * MAX_PRINTED_EVENT)

#define MOST_MEMOS 16384
#define EVENTS_PER_MEMO 64
#define MEMO_BYTES 248

typedef struct {
    uint32_t type_plus_one;
    uint16_t key_size, text_size;
    char bytes[MEMO_BYTES]; /* the key, then the text */
} Memo;

struct EventPrinter {
    Formats *formats;
    struct tep_handle *handle;
    PrintPlan **plans; /* by type */
    Memo *memos;
    size_t memo_count;
    GString *key, *text;
    char *padded;
    struct trace_seq printed;
};

EventPrinter *event_printer_new(Formats *formats, struct tep_handle *handle)
{
    const Trace *trace = formats_trace(formats);
    size_t memo_count = MIN((size_t)1 << g_bit_storage(COUNT(trace->events) / EVENTS_PER_MEMO), MOST_MEMOS);
    EventPrinter *printer = g_new(EventPrinter, 1);
    *printer = (EventPrinter){formats,
                              handle,
                              g_new0(PrintPlan *, COUNT(trace->event_types)),
                              g_new0(Memo, memo_count),
                              memo_count,
                              g_string_new(NULL),
                              g_string_new(NULL),
                              g_malloc0(PRINT_BUFFER_SIZE)};
    trace_seq_init(&printer->printed);
    formats_add_printk(formats, handle);
    return printer;
}

void event_printer_free(EventPrinter *printer)
{
    for (uint32_t type = 0; type < COUNT(formats_trace(printer->formats)->event_types); type++)
        g_clear_pointer(&printer->plans[type], print_plan_free);
    trace_seq_destroy(&printer->printed);
    g_string_free(printer->key, true);
    g_string_free(printer->text, true);
    g_free(printer->plans);
    g_free(printer->memos);
    g_free(printer->padded);
    g_free(printer);
}

static Text print_by_library(EventPrinter *printer, Text event)
{
    size_t size = text_length(event);
    struct tep_record record = {.data = memcpy(printer->padded, event.start, size), .size = (int)size};
    trace_seq_reset(&printer->printed);
    tep_print_event(printer->handle, &printer->printed, &record, "%s", TEP_PRINT_INFO);
    memset(printer->padded, 0, size);
    return text_sized(printer->printed.buffer, strnlen(printer->printed.buffer, printer->printed.len));
}

/* Only if the library agrees with the plan on both ends. */
static void remember(EventPrinter *printer, Memo *memo, uint32_t type, Text event, Text printed)
{
    GString *key = printer->key;
    if (!text_take(&printed, text_of_string(printer->text)))
        return;
    print_plan_end(printer->plans[type], event, g_string_truncate(printer->text, 0));
    if (!text_drop_suffix(&printed, text_of_string(printer->text)) ||
        key->len + text_length(printed) > MEMO_BYTES)
        return;
    *memo = (Memo){type + 1, (uint16_t)key->len, (uint16_t)text_length(printed)};
    memcpy(mempcpy(memo->bytes, key->str, key->len), printed.start, text_length(printed));
}

Text event_printer_print(EventPrinter *printer, uint32_t type, struct tep_event *format, Text event)
{
    if (!printer->plans[type])
        printer->plans[type] = print_plan_new(format, formats_big_endian(printer->formats));
    const PrintPlan *plan = printer->plans[type];
    printer->key->len = printer->text->len = 0;
    if (!print_plan_key(plan, event, printer->key))
        return print_by_library(printer, event);
    Text key = text_of_string(printer->key);
    Memo *memo = &printer->memos[(text_hash(key) + type) & (printer->memo_count - 1)];
    print_plan_start(plan, event, printer->text);
    if (memo->type_plus_one != type + 1 || !text_equals(text_sized(memo->bytes, memo->key_size), key)) {
        Text printed = print_by_library(printer, event);
        remember(printer, memo, type, event, printed);
        return printed;
    }
    append_text(printer->text, text_sized(memo->bytes + memo->key_size, memo->text_size));
    print_plan_end(plan, event, printer->text);
    return text_of_string(printer->text);
}
