#include "read/logs/log.h"

#include "base/prefetch.h"
#include "base/sort.h"
#include "read/format.h"
#include "read/lines.h"
#include "read/logs/tidy.h"

#include <math.h>

/* So a header lies in the first chunk. */
#define CHUNK_SIZE HEAD_SIZE

typedef struct {
    Builder *builder;
    const LogPlan *plan;
    uint64_t lines; /* before the piece */
} Reading;

inline NumberKind piece_number(LogPiece *piece, const Marks *marks, Text cell, double *value, Text *unit)
{
    NumberKind kind = cell_to_number(marks, cell, value, unit);
    if (G_UNLIKELY(kind != NUMBER_READ))
        *value = NAN;
    if (G_UNLIKELY(kind == NUMBER_AMBIGUOUS) && !piece->refusal)
        piece->refusal = g_strdup_printf(AMBIGUOUS_NUMBER, TEXT_ARGS(cell));
    return kind;
}

static bool parse_piece(void *context, uint32_t sequence, uint32_t index, void *slot, unsigned worker,
                        GError **error)
{
    const Reading *reading = context;
    const LogPlan *plan = reading->plan;
    LogPiece *piece = slot;
    Chunk chunk;
    if (!chunk_read(reading->builder->trace->source, CHUNK_SIZE, index, &piece->buffer, &chunk, error))
        return false;
    piece->value_count = piece->row_count = piece->line_count = 0;
    piece->is_in_summary = false;
    piece->is_first = !index;
    piece->labels = piece->labels ? piece->labels : g_string_chunk_new(256);
    g_string_chunk_clear(piece->labels);
    memset(piece->problems, 0, sizeof piece->problems);
    piece->tidied = piece->tidied ? piece->tidied : g_string_new(NULL);
    Text lines = tidy_lines(chunk.lines, piece->tidied);
    for (Text rest = lines; !text_is_empty(rest) && !piece->refusal;) {
        bool is_wanted = index || (uint64_t)(rest.start - lines.start) >= plan->first_offset;
        Text line = take_line(&rest);
        size_t count = 0, rows_size = (piece->row_count + (size_t)1) * sizeof(LogRow),
               values_size = (piece->value_count + plan->most_values) * sizeof(double);
        piece->line_count++;
        piece->is_unfinished = rest.start == line.end;
        if ((rows_size > piece->rows.size && !bulk_reserve(&piece->rows, rows_size, error)) ||
            (values_size > piece->values.size && !bulk_reserve(&piece->values, values_size, error)))
            return false;
        LogRow *row = (LogRow *)piece->rows.data + piece->row_count;
        *row = (LogRow){
            .place = TEXT(""), .event = TEXT(""), .unit = TEXT(""), .first_value = piece->value_count};
        if (is_wanted && plan->parse(plan->reader, piece, line, row,
                                     (double *)piece->values.data + piece->value_count, &count)) {
            piece->row_count++;
            piece->value_count += count;
        }
    }
    return true;
}

static void clear_piece(void *slot)
{
    LogPiece *piece = slot;
    bulk_free(&piece->buffer);
    bulk_free(&piece->rows);
    bulk_free(&piece->values);
    if (piece->tidied)
        g_string_free(piece->tidied, true);
    g_clear_pointer(&piece->labels, g_string_chunk_free);
    cells_clear(&piece->cells);
    json_parser_free(piece->parser);
    g_free(piece->refusal);
}

static bool take_problems(Reading *reading, const LogPiece *piece, GError **error)
{
    if (piece->refusal)
        return fail(error, "line %" G_GUINT64_FORMAT ": %s", reading->lines + piece->line_count,
                    piece->refusal);
    for (Problem problem = 0; problem < PROBLEM_COUNT; problem++)
        if (piece->problems[problem].count)
            builder_problem_at(reading->builder, problem, piece->problems[problem].count, "line",
                               reading->lines + piece->problems[problem].first_line);
    reading->lines += piece->line_count;
    return builder_check(reading->builder, error);
}

static inline bool apply_row(const Reading *reading, const LogPiece *piece, uint32_t index, GError **error)
{
    const LogRow *row = (const LogRow *)piece->rows.data + index;
    if (G_LIKELY(reading->plan->apply(reading->plan->reader, row,
                                      (const double *)piece->values.data + row->first_value)))
        return true;
    reading->builder->found_disorder = true;
    return fail(error, "its times cannot be put in order");
}

static bool read_sorted(Reading *reading, uint32_t count, GError **error)
{
    g_autoptr(GArray) pieces = g_array_set_size(g_array_new(false, true, sizeof(LogPiece)), count);
    g_auto(Bulk) order = {}, scratch = {};
    size_t rows = 0;
    Days days = {};
    g_array_set_clear_func(pieces, clear_piece);
    for (uint32_t index = 0; index < count; index++) {
        LogPiece *piece = &g_array_index(pieces, LogPiece, index);
        if (!parse_piece(reading, 0, index, piece, 0, error) || !take_problems(reading, piece, error) ||
            !bulk_reserve(&order, (rows + piece->row_count + 1) * sizeof(Keyed), error))
            return false;
        for (uint32_t row = 0; row < piece->row_count; row++)
            ((Keyed *)order.data)[rows++] =
                (Keyed){key_of_time(days_unwrap(&days, ((const LogRow *)piece->rows.data)[row].time,
                                                reading->plan->time_period)),
                        key_of(index, row)};
    }
    builder_problem(reading->builder, PROBLEM_OUT_OF_ORDER, 1);
    if (!sort_keyed(&order, rows, &scratch, error))
        return false;
    for (const Keyed *item = order.data; item < (const Keyed *)order.data + rows; item++)
        if (!apply_row(reading, &g_array_index(pieces, LogPiece, item->value >> 32), (uint32_t)item->value,
                       error))
            return false;
    return true;
}

bool log_read(Builder *builder, const LogPlan *plan, GError **error)
{
    Reading reading = {builder, plan};
    uint32_t count = chunk_count(builder->trace->source, CHUNK_SIZE);
    if (builder->must_sort)
        return read_sorted(&reading, count, error);
    PrefetchPlan ahead = {1, &count, sizeof(LogPiece), parse_piece, clear_piece, &reading};
    g_autoptr(Prefetch) prefetch = prefetch_start(&ahead, builder->trace->jobs);
    for (uint32_t index = 0; index < count; index++) {
        const LogPiece *piece = prefetch_next(prefetch, 0, error);
        if (!piece || !take_problems(&reading, piece, error))
            return false;
        for (uint32_t row = 0; row < piece->row_count; row++)
            if (!apply_row(&reading, piece, row, error))
                return false;
    }
    return true;
}
