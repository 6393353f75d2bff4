/* Finds the rows of a relation that a query may want, in the order that it wants.
 *
 * A scan may give more rows than match, never fewer, and SQLite checks every constraint again. So its rules
 * for comparing values of different types need no second copy here. */
#pragma once

#include "sql/relation.h"

#define MAX_SCAN_TERMS 8

typedef struct {
    int64_t first_id, last_id, first_time, last_time; /* all inclusive */
    unsigned match_count;
    struct {
        unsigned column;
        Cell value;
    } matches[MAX_SCAN_TERMS];

    /* By these ranked columns, and then by time or else by id. */
    unsigned order_count;
    struct {
        unsigned column;
        bool descending;
    } order[MAX_SCAN_TERMS];
    bool then_by_time;
} ScanRequest;

typedef struct {
    int64_t time;
    Rows rows;
} MergeEntry;

typedef struct {
    Place at;
    bool is_done;

    Relation *relation;
    int64_t first_time, last_time;
    Rows ids;
    unsigned filter_count;
    struct {
        unsigned column;
        uint32_t rank;
    } filters[MAX_SCAN_TERMS];

    /* The segments still to come, and the candidates in this one. Each is a range of its list, or of the
     * numbers themselves if it has none. */
    const uint32_t *segment_list, *row_list;
    Rows segments, rows;
    uint32_t row_list_size;

    bool is_merging;
    GArray *heap; /* of MergeEntry: each segment's candidates, earliest first */
    Bulk sorted, unsorted;
} Scan;

/* `scan` is zeros, or has been used before. It is then at its first row, or done. */
bool scan_start(Scan *scan, Relation *relation, const ScanRequest *request, GError **error);
void scan_next(Scan *scan);
void scan_clear(Scan *scan);
