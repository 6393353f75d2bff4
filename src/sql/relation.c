#include "sql/relation.h"

unsigned spec_column_count(const TableSpec *spec)
{
    unsigned count = 0;
    while (spec_column_name(spec, count))
        count++;
    return spec->column_count ? spec->column_count : count;
}

const char *spec_column_name(const TableSpec *spec, unsigned column)
{
    return spec->result_columns ? spec->result_columns[column].name : spec->columns[column].name;
}

const char *spec_column_type(const TableSpec *spec, unsigned column)
{
    if (!spec->result_columns)
        return spec->columns[column].type;
    Unit unit = spec->result_columns[column].unit;
    return unit == UNIT_TEXT ? "TEXT" : unit == UNIT_PERCENT || unit == UNIT_REAL ? "REAL" : "INTEGER";
}

Role spec_role(const TableSpec *spec, unsigned column)
{
    return spec->result_columns ? ROLE_PLAIN : spec->columns[column].role;
}

bool spec_can_rank(const TableSpec *spec, unsigned column)
{
    return spec->find_time ? spec->columns[column].domain != NULL : spec_role(spec, column) == ROLE_PLAIN;
}

Relation *relation_new(const TableSpec *spec, Database *database, Result *result)
{
    Relation *relation = g_new(Relation, 1);
    const Starts *segments = spec->segments ? spec->segments(database->trace) : NULL;
    *relation = (Relation){spec,
                           database,
                           result,
                           result ? (uint32_t)result->row_count : spec->row_count(database->trace),
                           segments ? COUNT(*segments) - 1 : 1,
                           segments};
    return relation;
}

static void ranking_free(Ranking *ranking)
{
    if (!ranking)
        return;
    bulk_free(&ranking->rank_of_code);
    bulk_free(&ranking->code_of_rank);
    bulk_free(&ranking->items);
    bulk_free(&ranking->first_item);
    g_free(ranking);
}

void relation_free(Relation *relation)
{
    if (!relation)
        return;
    for (unsigned column = 0; column < MAX_SQL_COLUMNS; column++)
        ranking_free(relation->rankings[column]);
    result_free(relation->result);
    g_free(relation);
}

Place relation_start(const Relation *relation)
{
    return (Place){relation->database, relation->database->trace};
}

static const Domain *domain_of(const Relation *relation, unsigned column)
{
    return relation->result ? NULL : relation->spec->columns[column].domain;
}

/* In a small table, a row is its own code. */
static Cell value_of_code(const Relation *relation, unsigned column, uint32_t code)
{
    const Domain *domain = domain_of(relation, column);
    if (domain)
        return domain->value(relation->database, code);
    Place at = relation_start(relation);
    place_at_row(relation, &at, code);
    return relation_value(relation, &at, column);
}

typedef struct {
    const Relation *relation;
    unsigned column;
} Coded;

static gint compare_codes(gconstpointer a, gconstpointer b, gpointer data)
{
    const Coded *coded = data;
    Cell first = value_of_code(coded->relation, coded->column, *(const uint32_t *)a);
    Cell second = value_of_code(coded->relation, coded->column, *(const uint32_t *)b);
    return cell_compare(&first, &second);
}

Ranking *relation_ranking(Relation *relation, unsigned column, GError **error)
{
    if (relation->rankings[column])
        return relation->rankings[column];
    const Domain *domain = domain_of(relation, column);
    uint32_t count = domain ? domain->size(relation->database->trace) : relation->row_count;
    Ranking *ranking = g_new0(Ranking, 1);
    if (!bulk_reserve(&ranking->rank_of_code, (count + (size_t)1) * sizeof(uint32_t), error) ||
        !bulk_reserve(&ranking->code_of_rank, (count + (size_t)1) * sizeof(uint32_t), error)) {
        ranking_free(ranking);
        return NULL;
    }
    uint32_t *codes = ranking->code_of_rank.data, *ranks = ranking->rank_of_code.data;
    Coded coded = {relation, column};
    bool is_sorted = true;
    for (uint32_t code = 0; code < count; code++) {
        codes[code] = code;
        is_sorted = is_sorted && (!code || compare_codes(&codes[code - 1], &codes[code], &coded) <= 0);
    }
    if (!is_sorted)
        g_qsort_with_data(codes, (gint)count, sizeof *codes, compare_codes, &coded);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t code = codes[i];
        if (!i || compare_codes(&codes[ranking->rank_count - 1], &code, &coded) != 0)
            codes[ranking->rank_count++] = code;
        ranks[code] = ranking->rank_count - 1;
    }
    return relation->rankings[column] = ranking;
}

uint32_t relation_find_rank(const Relation *relation, unsigned column, const Cell *value)
{
    const Ranking *ranking = relation->rankings[column];
    for (uint32_t low = 0, high = ranking->rank_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        Cell found = value_of_code(relation, column, ((const uint32_t *)ranking->code_of_rank.data)[middle]);
        int order = cell_compare(&found, value);
        if (!order)
            return middle;
        *(order < 0 ? &low : &high) = middle + (order < 0);
    }
    return NONE;
}

/* A counting sort of the items, which are segments or rows; with no `items`, of 0..count-1. */
static bool sort_items(Relation *relation, unsigned column, bool descending, bool are_segments,
                       const uint32_t *items, uint32_t count, Bulk *sorted, Bulk *first, GError **error)
{
    const Ranking *ranking = relation_ranking(relation, column, error);
    g_auto(Bulk) scratch = {};
    if (!ranking || !bulk_reserve(first, (ranking->rank_count + (size_t)2) * sizeof(uint32_t), error) ||
        !bulk_reserve(sorted, (count + (size_t)1) * sizeof(uint32_t), error) ||
        !bulk_reserve(&scratch, (count + (size_t)1) * sizeof(uint32_t), error))
        return false;
    uint32_t *ranks = scratch.data, *out = sorted->data,
             *starts = memset(first->data, 0, (ranking->rank_count + (size_t)2) * sizeof(uint32_t));
    Place at = relation_start(relation);
    for (uint32_t i = 0; i < count; i++) {
        if (are_segments)
            place_in_segment(relation, &at, items ? items[i] : i);
        else
            place_at_row(relation, &at, items ? items[i] : i);
        uint32_t rank = relation_rank(relation, &at, column);
        ranks[i] = descending ? ranking->rank_count - 1 - rank : rank;
    }
    for (uint32_t i = 0; i < count; i++)
        starts[ranks[i] + 2]++;
    for (uint32_t rank = 0; rank < ranking->rank_count; rank++)
        starts[rank + 2] += starts[rank + 1];
    for (uint32_t i = 0; i < count; i++)
        out[starts[ranks[i] + 1]++] = items ? items[i] : i;
    return true;
}

bool relation_sort(Relation *relation, unsigned column, bool descending, const uint32_t *rows, uint32_t count,
                   Bulk *sorted, GError **error)
{
    g_auto(Bulk) first = {};
    return sort_items(relation, column, descending, false, rows, count, sorted, &first, error);
}

bool relation_items(Relation *relation, unsigned column, Rows ranks, const uint32_t **items, uint32_t *count,
                    GError **error)
{
    Ranking *ranking = relation->rankings[column];
    bool are_segments = spec_role(relation->spec, column) >= ROLE_SEGMENT;
    if (!ranking->has_items && !sort_items(relation, column, false, are_segments, NULL,
                                           are_segments ? relation->segment_count : relation->row_count,
                                           &ranking->items, &ranking->first_item, error))
        return false;
    ranking->has_items = true;
    const uint32_t *first = ranking->first_item.data;
    *items = (const uint32_t *)ranking->items.data + first[ranks.first];
    *count = first[ranks.end] - first[ranks.first];
    return true;
}
