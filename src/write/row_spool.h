/* Rows put aside to be read back once, in memory while they are few and on disk beyond that. */
#pragma once

#include "analysis/result.h"

typedef struct RowSpool RowSpool;

RowSpool *row_spool_new(unsigned column_count);
void row_spool_free(RowSpool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RowSpool, row_spool_free)

bool row_spool_add(RowSpool *spool, const Cell *cells, GError **error);

/* The next row, which lasts until the next call. NULL at the end, and on failure, which alone sets *error. */
const Cell *row_spool_next(RowSpool *spool, GError **error);
