/* A table over one trace, with what has been worked out to search it. Nothing is until a query needs it. */
#pragma once

#include "sql/table_spec.h"

/* A column's distinct values in order. A value's rank is its place among them. */
typedef struct {
    uint32_t rank_count;
    Bulk rank_of_code, code_of_rank;
    /* Once it has been searched: the rows, or for a column of segments the segments, of each rank in turn. */
    bool has_items;
    uint64_t rows_searched; /* one by one, before that */
    Bulk items, first_item;
} Ranking;

typedef struct {
    const TableSpec *spec;
    Database *database;
    Result *result;
    uint32_t row_count, segment_count;
    const Starts *segments; /* NULL for a single one */
    Ranking *rankings[MAX_SQL_COLUMNS];
} Relation;

unsigned spec_column_count(const TableSpec *spec);
const char *spec_column_name(const TableSpec *spec, unsigned column);
const char *spec_column_type(const TableSpec *spec, unsigned column);
Role spec_role(const TableSpec *spec, unsigned column);

/* Whether the column can be searched for a value, and ordered by. */
bool spec_can_rank(const TableSpec *spec, unsigned column);

/* Takes over `result`, which is NULL unless the table is worked out. */
Relation *relation_new(const TableSpec *spec, Database *database, Result *result);
void relation_free(Relation *relation);

Place relation_start(const Relation *relation);

static inline void place_in_segment(const Relation *relation, Place *at, uint32_t segment)
{
    at->segment = segment;
    at->segment_rows =
        relation->segments ? track_rows(relation->segments, segment) : (Rows){0, relation->row_count};
}

static inline void place_at_row(const Relation *relation, Place *at, uint32_t row)
{
    if (row < at->segment_rows.first || row >= at->segment_rows.end)
        place_in_segment(relation, at, relation->segments ? track_of_row(relation->segments, row) : 0);
    at->row = row;
}

static inline Cell relation_value(const Relation *relation, const Place *at, unsigned column)
{
    if (relation->result)
        return result_row(relation->result, at->row)[column];
    const ColumnSpec *spec = &relation->spec->columns[column];
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a column has a value or a domain
    return spec->value ? spec->value(at) : spec->domain->value(at->database, spec->code(at));
}

/* These are for a column that can be ranked. */

Ranking *relation_ranking(Relation *relation, unsigned column, GError **error);

static inline uint32_t relation_rank(const Relation *relation, const Place *at, unsigned column)
{
    const ColumnSpec *spec = relation->result ? NULL : &relation->spec->columns[column];
    return ((const uint32_t *)relation->rankings[column]
                ->rank_of_code.data)[spec && spec->code ? spec->code(at) : at->row];
}

/* The rank of a value, or NONE. The column has its ranking. */
uint32_t relation_find_rank(const Relation *relation, unsigned column, const Cell *value);

/* The rows, or segments, of some ranks: rank by rank, and ascending within one. They last as long as the
 * relation. */
bool relation_items(Relation *relation, unsigned column, Rows ranks, const uint32_t **items, uint32_t *count,
                    GError **error);

/* Sorts `rows` by a column into `sorted`, stably. */
bool relation_sort(Relation *relation, unsigned column, bool descending, const uint32_t *rows, uint32_t count,
                   Bulk *sorted, GError **error);
