/* The calls for the list of the timeline's rows. The page holds a few bytes of each, and asks for the rest of
 * those in view. Each call takes "added", the added tracks whose rows follow the trace's own. */
#include "analysis/outline.h"
#include "serve/calls.h"

/* A shape's low byte is the letter of the row's key, or 0 for a heading. web/src/outline.ts has the same
 * bits. */
enum { LEVEL_SHIFT = 8, IS_FOLDED = 1 << 10, IS_HEAT = 1 << 11, CONTINUES = 1 << 12, IS_ADDED = 1 << 13 };

typedef struct {
    const Result *rows;
    uint32_t track; /* NONE for the trace's own */
} Piece;

typedef struct {
    Piece pieces[1 + MAX_CUSTOM_TRACKS];
    uint32_t count; /* of rows */
} Outline;

const Result *api_outline(Api *api)
{
    if (g_once_init_enter(&api->outline))
        g_once_init_leave(&api->outline, outline_of_trace(api->trace, api->selection));
    return api->outline;
}

static bool call_pieces(Api *api, const Call *call, Outline *outline, GError **error)
{
    g_autoptr(GArray) added = call_ids(call, "added", api->custom_count, error);
    if (!added)
        return false;
    const Result *own = api_outline(api);
    *outline = (Outline){{{own, NONE}}, (uint32_t)own->row_count};
    for (guint i = 0; i < added->len; i++) {
        uint32_t track = g_array_index(added, uint32_t, i);
        if (i == MAX_CUSTOM_TRACKS || track == NONE)
            return fail_usage(error, "added must be a list of added tracks");
        outline->pieces[1 + i] = (Piece){api->custom[track].outline, track};
        outline->count += (uint32_t)api->custom[track].outline->row_count;
    }
    return true;
}

/* `track` may be NULL. */
static const Cell *row_of(const Outline *outline, size_t index, uint32_t *track)
{
    const Piece *piece = outline->pieces;
    for (; index >= piece->rows->row_count; piece++)
        index -= piece->rows->row_count;
    if (track)
        *track = piece->track;
    return result_row(piece->rows, index);
}

/* Three arrays: each row's id in 32 bits; its second id or its added track, likewise; and its shape in 16. */
bool call_outline(Api *api, Call *call, GError **error)
{
    Outline outline;
    if (!call_pieces(api, call, &outline, error))
        return false;
    uint32_t *ids = reply_bytes(call, outline.count * (2 * sizeof(uint32_t) + sizeof(uint16_t))),
             *others = ids + outline.count;
    uint16_t *shapes = (uint16_t *)(others + outline.count);
    for (uint32_t i = 0, track; i < outline.count; i++) {
        const Cell *cells = row_of(&outline, i, &track);
        Text key = cells[TIMELINE_ROW].type == CELL_TEXT ? cell_text(&cells[TIMELINE_ROW]) : TEXT("");
        uint8_t letter = text_is_empty(key) ? 0 : (uint8_t)*key.start++;
        uint64_t id = 0, other = track;
        if (text_take_unsigned(&key, &id) && text_take(&key, TEXT(".")))
            text_take_unsigned(&key, &other);
        ids[i] = (uint32_t)id;
        others[i] = (uint32_t)other;
        shapes[i] = (uint16_t)(letter | cells[TIMELINE_LEVEL].integer << LEVEL_SHIFT |
                               (cell_number(&cells[TIMELINE_FOLDED]) > 0 ? IS_FOLDED : 0) |
                               (cells[TIMELINE_HEAT].type != CELL_EMPTY ? IS_HEAT : 0) |
                               (cells[TIMELINE_NAME].type == CELL_EMPTY ? CONTINUES : 0) |
                               (track != NONE ? IS_ADDED : 0));
    }
    return true;
}

/* A table of the rows "at" some places. */
bool call_captions(Api *api, Call *call, GError **error)
{
    Outline outline;
    g_autoptr(GArray) places =
        call_pieces(api, call, &outline, error) ? call_ids(call, "at", outline.count, error) : NULL;
    if (!places)
        return false;
    g_autoptr(Result) captions = result_new(api->outline->columns);
    for (guint i = 0; i < places->len; i++) {
        if (g_array_index(places, uint32_t, i) == NONE)
            return fail_usage(error, "at must be a list of places");
        result_add_cells(captions, row_of(&outline, g_array_index(places, uint32_t, i), NULL),
                         captions->column_count);
    }
    append_table(api, call->body, captions, SIZE_MAX);
    return true;
}

/* A byte for each row: whether it has the "text", which is in lower case, or else whether it has that "name",
 * and any "number" that is given.
 */
bool call_find_rows(Api *api, Call *call, GError **error)
{
    const char *text = call_text(call, "text"), *name = call_text(call, "name");
    Outline outline;
    int64_t number = INT64_MIN;
    if (!call_pieces(api, call, &outline, error) ||
        !call_optional_integer(call, "number", INT64_MIN, INT64_MAX, &number, error))
        return false;
    uint8_t *found = reply_bytes(call, outline.count);
    for (uint32_t i = 0; i < outline.count; i++) {
        const Cell *cells = row_of(&outline, i, NULL);
        found[i] =
            *text ? outline_row_has(cells, text)
                  : cells[TIMELINE_NAME].type == CELL_TEXT && strcmp(cells[TIMELINE_NAME].text, name) == 0 &&
                        (number == INT64_MIN || cell_number(&cells[TIMELINE_NUMBER]) == (double)number);
    }
    return true;
}
