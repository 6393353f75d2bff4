#include "cli/printer.h"

#include <unistd.h>

/* A table's columns are as wide as in this many rows, which are held back until then. */
#define SAMPLE_ROWS 1000
#define FLUSH_SIZE ((size_t)64 << 10)

struct Printer {
    OutputFormat format;
    size_t limit, count, written;
    bool is_shortened;
    ResultColumn *columns;
    Result *sample;
    RowWriter *writer; /* once the sample has been written */
    GString *out;
};

size_t listing_limit(const Invocation *invocation, bool *is_shortened)
{
    *is_shortened = invocation->format == OUTPUT_TABLE && !invocation->has_limit && isatty(STDOUT_FILENO);
    return *is_shortened ? ROWS_FOR_TERMINAL : invocation->limit;
}

void append_shortened_note(GString *out)
{
    g_string_append_printf(out, "the first %d (--limit 0 shows all)\n", ROWS_FOR_TERMINAL);
}

Printer *printer_new(const Invocation *invocation, const ResultColumn *columns)
{
    Printer *printer = g_new0(Printer, 1);
    printer->format = invocation->format;
    printer->limit = listing_limit(invocation, &printer->is_shortened);
    printer->columns = columns_copy(columns);
    printer->sample = result_new(printer->columns);
    printer->out = g_string_new(NULL);
    return printer;
}

void printer_free(Printer *printer)
{
    if (!printer)
        return;
    g_clear_pointer(&printer->writer, row_writer_free);
    result_free(printer->sample);
    g_string_free(printer->out, true);
    g_free(printer->columns);
    g_free(printer);
}

/* A shortened listing takes one row more, to know that it is short. */
bool printer_is_full(const Printer *printer)
{
    return printer->count >= printer->limit + printer->is_shortened;
}

static void write_one(Printer *printer, const Cell *cells)
{
    size_t start = printer->out->len;
    write_row(printer->writer, cells, printer->out);
    if (!printer->written++)
        g_string_erase(printer->out, (gssize)start, (gssize)row_separator_size(printer->writer));
}

static void write_sample(Printer *printer)
{
    printer->writer = row_writer_new(printer->format, printer->sample, SIZE_MAX);
    write_start(printer->writer, printer->out);
    for (size_t row = 0; row < printer->sample->row_count; row++)
        write_one(printer, result_row(printer->sample, row));
}

static bool flush(Printer *printer, GError **error)
{
    bool ok = print(printer->out, error);
    g_string_truncate(printer->out, 0);
    return ok;
}

bool printer_add(Printer *printer, const Cell *cells, GError **error)
{
    if (printer->count++ >= printer->limit)
        return true;
    if (printer->writer)
        write_one(printer, cells);
    else
        result_add_copy(printer->sample, cells);
    if (!printer->writer && printer->count == SAMPLE_ROWS)
        write_sample(printer);
    return printer->out->len < FLUSH_SIZE || flush(printer, error);
}

bool printer_finish(Printer *printer, GError **error)
{
    if (!printer->writer)
        write_sample(printer);
    write_end(printer->writer, printer->out);
    if (printer->is_shortened && printer->count > printer->limit)
        append_shortened_note(printer->out);
    return flush(printer, error);
}
