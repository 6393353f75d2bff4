#include "sql/scan.h"

static uint32_t listed(const uint32_t *list, uint32_t index)
{
    return list ? list[index] : index;
}

static uint32_t time_column(const TableSpec *spec)
{
    unsigned column = 0;
    while (spec->columns[column].role != ROLE_TIME)
        column++;
    return column;
}

/* The rows of the current segment that the ranges of ids and times leave. */
static Rows narrow(const Scan *scan)
{
    const TableSpec *spec = scan->relation->spec;
    Rows rows = {MAX(scan->at.segment_rows.first, scan->ids.first),
                 MIN(scan->at.segment_rows.end, scan->ids.end)};
    if (rows.first >= rows.end)
        return (Rows){};
    if (scan->first_time != INT64_MIN)
        rows.first = spec->find_time(scan->at.trace, rows, scan->first_time);
    if (scan->last_time != INT64_MAX)
        rows.end = spec->find_time(scan->at.trace, rows, scan->last_time + 1);
    return rows;
}

static bool enter_next_segment(Scan *scan)
{
    if (scan->segments.first >= scan->segments.end)
        return false;
    place_in_segment(scan->relation, &scan->at, listed(scan->segment_list, scan->segments.first++));
    scan->rows = narrow(scan);
    if (!scan->row_list)
        return true;
    Rows all = {0, scan->row_list_size};
    uint32_t after = lower_bound_u32(scan->row_list, all, scan->at.segment_rows.end);
    scan->rows = (Rows){lower_bound_u32(scan->row_list, all, scan->rows.first),
                        lower_bound_u32(scan->row_list, all, scan->rows.end)};
    /* Skip the segments in which the list has nothing. */
    if (after == scan->row_list_size)
        scan->segments.first = scan->segments.end;
    else if (!scan->segment_list)
        scan->segments.first = track_of_row(scan->relation->segments, scan->row_list[after]);
    return true;
}

static inline bool is_wanted(const Scan *scan)
{
    for (unsigned i = 0; i < scan->filter_count; i++)
        if (relation_rank(scan->relation, &scan->at, scan->filters[i].column) != scan->filters[i].rank)
            return false;
    return !scan->relation->spec->has_row || scan->relation->spec->has_row(&scan->at);
}

static bool is_earlier(const MergeEntry *first, const MergeEntry *second)
{
    return first->time != second->time ? first->time < second->time : first->rows.first < second->rows.first;
}

static void sift_down(GArray *heap, guint at)
{
    MergeEntry *entries = (MergeEntry *)heap->data, moved = entries[at];
    for (guint child; (child = 2 * at + 1) < heap->len; at = child) {
        child += child + 1 < heap->len && is_earlier(&entries[child + 1], &entries[child]);
        if (!is_earlier(&entries[child], &moved))
            break;
        entries[at] = entries[child];
    }
    entries[at] = moved;
}

static MergeEntry merge_entry(const Scan *scan, Rows rows)
{
    const TableSpec *spec = scan->relation->spec;
    Place at = scan->at;
    at.row = listed(scan->row_list, rows.first);
    return (MergeEntry){spec->columns[time_column(spec)].value(&at).integer, rows};
}

static void start_merging(Scan *scan)
{
    scan->heap = scan->heap ? g_array_set_size(scan->heap, 0) : g_array_new(false, false, sizeof(MergeEntry));
    while (enter_next_segment(scan)) {
        if (scan->rows.first >= scan->rows.end)
            continue;
        MergeEntry entry = merge_entry(scan, scan->rows);
        g_array_append_val(scan->heap, entry);
    }
    for (guint i = scan->heap->len / 2; i-- > 0;)
        sift_down(scan->heap, i);
    scan->is_merging = true;
}

static bool take_earliest(Scan *scan)
{
    if (!scan->heap->len)
        return false;
    MergeEntry *top = (MergeEntry *)scan->heap->data;
    place_at_row(scan->relation, &scan->at, listed(scan->row_list, top->rows.first++));
    if (top->rows.first < top->rows.end)
        *top = merge_entry(scan, top->rows);
    else
        g_array_remove_index_fast(scan->heap, 0);
    if (scan->heap->len)
        sift_down(scan->heap, 0);
    return true;
}

/* Passes quickly over the rows of this segment that the first filter turns away. */
static void skip_unwanted(Scan *scan)
{
    const Relation *relation = scan->relation;
    const ColumnSpec *column = relation->result ? NULL : &relation->spec->columns[scan->filters[0].column];
    if (!column || !column->code || scan->row_list)
        return;
    const uint32_t *ranks = relation->rankings[scan->filters[0].column]->rank_of_code.data,
                   wanted = scan->filters[0].rank;
    uint32_t (*code)(const Place *) = column->code, row = scan->rows.first;
    for (uint32_t end = scan->rows.end; (scan->at.row = row) < end && ranks[code(&scan->at)] != wanted;)
        row++;
    scan->rows.first = row;
}

static inline bool take_candidate(Scan *scan)
{
    if (scan->is_merging)
        return take_earliest(scan);
    if (scan->filter_count)
        skip_unwanted(scan);
    while (scan->rows.first >= scan->rows.end)
        if (!enter_next_segment(scan))
            return false;
    place_at_row(scan->relation, &scan->at, listed(scan->row_list, scan->rows.first++));
    return true;
}

void scan_next(Scan *scan)
{
    while (!(scan->is_done = !take_candidate(scan)) && !is_wanted(scan))
        continue;
}

/* How many rows the ranges and the segments leave. */
static uint64_t count_candidates(const Scan *scan)
{
    Scan probe = *scan;
    uint64_t count = 0;
    while (enter_next_segment(&probe))
        count += probe.rows.end - MIN(probe.rows.first, probe.rows.end);
    return count;
}

/* Of the matches, one may choose the segments and one the rows; each row is checked against the others.
 * A column is indexed once searches for its values have looked at more rows than the table has. */
static bool use_matches(Scan *scan, const ScanRequest *request, GError **error)
{
    Relation *relation = scan->relation;
    for (int wants_segments = 1; wants_segments >= 0; wants_segments--) {
        for (unsigned i = 0; i < request->match_count; i++) {
            unsigned column = request->matches[i].column;
            if ((spec_role(relation->spec, column) >= ROLE_SEGMENT) != wants_segments)
                continue;
            Ranking *ranking = relation_ranking(relation, column, error);
            if (!ranking)
                return false;
            uint32_t rank = relation_find_rank(relation, column, &request->matches[i].value);
            bool ok = true;
            if (rank == NONE) {
                scan->segments = (Rows){};
                return true;
            }
            if (wants_segments && !scan->segment_list) {
                scan->segments.first = 0;
                ok = relation_items(relation, column, (Rows){rank, rank + 1}, &scan->segment_list,
                                    &scan->segments.end, error);
            } else if (!wants_segments && !scan->row_list &&
                       (ranking->has_items ||
                        (ranking->rows_searched += count_candidates(scan)) > relation->row_count)) {
                ok = relation_items(relation, column, (Rows){rank, rank + 1}, &scan->row_list,
                                    &scan->row_list_size, error);
            } else {
                scan->filters[scan->filter_count].column = column;
                scan->filters[scan->filter_count++].rank = rank;
            }
            if (!ok)
                return false;
        }
    }
    return true;
}

static void go_through(Scan *scan, const uint32_t *rows, uint32_t count)
{
    scan->is_merging = false;
    scan->filter_count = 0;
    scan->segments = (Rows){};
    scan->row_list = rows;
    scan->rows = (Rows){0, count};
}

static bool asks_for_all(const Scan *scan, const ScanRequest *request)
{
    return !request->match_count && !scan->ids.first && scan->ids.end == scan->relation->row_count &&
           request->first_time == INT64_MIN && request->last_time == INT64_MAX;
}

/* Stable sorts, from the last column to the first. All rows by one column are its index, which is kept. */
static bool sort_rows(Scan *scan, const ScanRequest *request, GError **error)
{
    Relation *relation = scan->relation;
    unsigned column = request->order[0].column;
    uint32_t count = 0;
    if (asks_for_all(scan, request) && request->order_count == 1 && !request->order[0].descending &&
        !scan->is_merging && spec_role(relation->spec, column) == ROLE_PLAIN) {
        const Ranking *ranking = relation_ranking(relation, column, error);
        const uint32_t *rows;
        if (!ranking ||
            !relation_items(relation, column, (Rows){0, ranking->rank_count}, &rows, &count, error))
            return false;
        go_through(scan, rows, count);
        return true;
    }
    for (scan_next(scan); !scan->is_done; scan_next(scan)) {
        if (!bulk_reserve(&scan->sorted, (count + (size_t)1) * sizeof(uint32_t), error))
            return false;
        ((uint32_t *)scan->sorted.data)[count++] = scan->at.row;
    }
    for (unsigned term = request->order_count; count > 1 && term-- > 0;) {
        Bulk input = scan->sorted;
        scan->sorted = scan->unsorted;
        scan->unsorted = input;
        if (!relation_sort(relation, request->order[term].column, request->order[term].descending, input.data,
                           count, &scan->sorted, error))
            return false;
    }
    go_through(scan, scan->sorted.data, count);
    return true;
}

bool scan_start(Scan *scan, Relation *relation, const ScanRequest *request, GError **error)
{
    uint32_t count = relation->row_count;
    scan->at = relation_start(relation);
    scan->relation = relation;
    scan->first_time = request->first_time;
    scan->last_time = request->last_time;
    scan->is_done = true;
    scan->ids = (Rows){(uint32_t)CLAMP(request->first_id, 0, count),
                       (uint32_t)(CLAMP(request->last_id, -1, (int64_t)count - 1) + 1)};
    scan->segment_list = NULL;
    go_through(scan, NULL, 0);
    if (scan->ids.first >= scan->ids.end || request->first_time > request->last_time)
        return true;
    scan->segments = !relation->segments ? (Rows){0, 1}
                                         : (Rows){track_of_row(relation->segments, scan->ids.first),
                                                  track_of_row(relation->segments, scan->ids.end - 1) + 1};
    if (request->match_count && !use_matches(scan, request, error))
        return false;
    if (request->then_by_time && scan->segments.end - scan->segments.first > 1)
        start_merging(scan);
    if (request->order_count && !sort_rows(scan, request, error))
        return false;
    scan_next(scan);
    return true;
}

void scan_clear(Scan *scan)
{
    g_clear_pointer(&scan->heap, g_array_unref);
    bulk_free(&scan->sorted);
    bulk_free(&scan->unsorted);
}
