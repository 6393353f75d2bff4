#include "analysis/custom_track.h"

#include "model/slices.h"

#include <math.h>

#define MAX_LINES 1024
#define ROWS_AHEAD 8

typedef struct {
    int64_t time, duration;
    size_t row;
} Item;

static bool to_time(const Cell *cell, int64_t *time)
{
    if (cell->type == CELL_REAL && fabs(cell->real) < (double)MAX_TIME)
        *time = llround(cell->real);
    else
        *time = cell->type == CELL_INTEGER ? cell->integer : MAX_TIME;
    return *time > -MAX_TIME && *time < MAX_TIME;
}

/* The longer first, so that what it encloses lies below it. */
static gint compare_items(gconstpointer a, gconstpointer b)
{
    const Item *first = a, *second = b;
    if (first->time != second->time)
        return first->time < second->time ? -1 : 1;
    return (first->duration < second->duration) - (first->duration > second->duration);
}

static GArray *list_items(const Trace *base, const Result *result, int ts, int dur)
{
    GArray *items = g_array_new(false, false, sizeof(Item));
    for (size_t row = 0; row < result->row_count; row++) {
        const Cell *cells = result_row(result, row);
        Item item = {.row = row};
        if (!to_time(&cells[ts], &item.time))
            continue;
        if (dur < 0 || !to_time(&cells[dur], &item.duration))
            item.duration = 0;
        item.duration =
            MIN(item.duration < 0 ? MAX(base->end - item.time, 0) : item.duration, MAX_TIME - 1 - item.time);
        g_array_append_val(items, item);
    }
    g_array_sort(items, compare_items);
    return items;
}

static uint32_t name_of(Builder *builder, const Cell *cell, const char *otherwise)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    return builder_string(builder, !cell || cell->type == CELL_EMPTY ? text_of(otherwise)
                                   : cell->type == CELL_TEXT         ? cell_text(cell)
                                   : cell->type == CELL_INTEGER
                                       ? format_fixed(digits + sizeof digits, cell->integer, 0)
                                       : text_of(g_ascii_formatd(digits, sizeof digits, "%g", cell->real)));
}

/* The track of a counter, or the label of a slice. Most names are numbers that recur, like tids. */
static uint32_t id_of_name(Builder *builder, Map *by_number, bool is_counter, const Cell *cell,
                           const char *otherwise)
{
    bool is_number = cell && cell->type == CELL_INTEGER;
    uint32_t id = is_number ? map_get(by_number, (uint64_t)cell->integer) : NONE;
    if (id != NONE)
        return id;
    uint32_t name = name_of(builder, cell, otherwise);
    id = is_counter ? builder_track(builder, TRACK_COUNTER, SCOPE_GLOBAL, 0, name)
                    : builder_label(builder, 0, name, -1);
    if (is_number)
        builder_remember(builder, by_number, (uint64_t)cell->integer, id);
    return id;
}

Trace *custom_track_new(const Trace *base, const Result *result, const char *name, GError **error)
{
    int ts = columns_find(result->columns, "ts"), dur = columns_find(result->columns, "dur");
    int value = columns_find(result->columns, "value"), label = columns_find(result->columns, "name");
    g_autoptr(GArray) items = ts >= 0 ? list_items(base, result, ts, value < 0 ? dur : -1) : NULL;
    if (!items || !items->len) {
        (void)fail_usage(error, "a track needs rows with a time in the column ts");
        return NULL;
    }
    g_autoptr(Builder) builder = builder_new(base->jobs);
    g_auto(Map) by_number = {};
    uint32_t of_slices = value < 0 ? builder_track(builder, TRACK_ASYNC_SLICES, SCOPE_GLOBAL, 0,
                                                   builder_string(builder, text_of(name)))
                                   : NONE;
    builder_cover(builder, base->start);
    builder_cover(builder, base->end);
    for (const Item *item = (const Item *)items->data, *end = item + items->len;
         item < end && !builder->error; item++) {
        const Cell *cells = result_row(result, item->row);
        uint32_t id = id_of_name(builder, &by_number, value >= 0, label < 0 ? NULL : &cells[label], name);
        __builtin_prefetch(result_row(result, item[MIN(ROWS_AHEAD, end - item - 1)].row) + MAX(label, 0));
        builder_cover(builder, item->time);
        if (value >= 0)
            builder_counter(builder, id, item->time, cell_number(&cells[value]));
        if (value >= 0
                ? id >= MAX_LINES
                : !slice_add_on_free_lane(builder, of_slices, item->time, item->duration, id, MAX_LINES)) {
            (void)fail_usage(error, "that takes more than %d lines; narrow it down", MAX_LINES);
            return NULL;
        }
    }
    return builder_finish(builder, error);
}
