#include "model/track_writer.h"

#include "base/compiler.h"
#include "base/parallel.h"

/* How many moves ahead a block is fetched. */
#define PREFETCH_DISTANCE 12

uint32_t track_writer_add_block(TrackWriter *writer, uint32_t track, GError **error)
{
    uint32_t row = writer->rows->count, block = row / WRITER_BLOCK_ROWS;
    if (*error || !bulk_reserve(&writer->tails, ((size_t)track + 1) * sizeof(Tail), error) ||
        !bulk_reserve(&writer->owners, ((size_t)block + 1) * sizeof(uint32_t), error) ||
        !table_resize(writer->rows, (uint64_t)row + WRITER_BLOCK_ROWS, error))
        return 0;
    writer->tail_count = MAX(writer->tail_count, track + 1);
    ((uint32_t *)writer->owners.data)[block] = track;
    Tail *tail = (Tail *)writer->tails.data + track;
    *tail = (Tail){row, tail->count + 1};
    return row;
}

static uint32_t blocks_for(uint32_t rows)
{
    return (rows + WRITER_BLOCK_ROWS - 1) / WRITER_BLOCK_ROWS;
}

/* The permutation of a table's blocks, as its cycles: each block of a cycle takes the contents of the
 * next, and NONE closes the cycle. */
typedef struct {
    const TrackWriter *writer;
    Bulk cycles;
    size_t length;
} Plan;

static bool make_plan(Plan *plan, TrackWriter *writer, uint32_t track_count, GError **error)
{
    uint32_t block_count = writer->rows->count / WRITER_BLOCK_ROWS;
    g_auto(Bulk) scratch = {};
    if (track_writer_is_bypassed(writer))
        return true;
    plan->writer = writer;
    if (!table_resize(&writer->starts->table, (uint64_t)track_count + 1, error) ||
        !bulk_reserve(&scratch, ((size_t)track_count + block_count + 1) * sizeof(uint32_t), error) ||
        !bulk_reserve(&plan->cycles, ((size_t)block_count * 2 + PREFETCH_DISTANCE) * sizeof(uint32_t), error))
        return false;

    uint32_t *next_block = scratch.data, *source = next_block + track_count, *first = writer->starts->first;
    for (uint32_t track = 0, blocks = 0; track < track_count; track++) {
        uint32_t rows = track_tail(writer, track).count;
        first[track + 1] = first[track] + rows;
        next_block[track] = blocks;
        blocks += blocks_for(rows);
    }
    const uint32_t *owners = writer->owners.data;
    for (uint32_t block = 0; block < block_count; block++)
        source[next_block[owners[block]]++] = block;

    uint32_t *cycles = plan->cycles.data;
    for (uint32_t start = 0; start < block_count; start++) {
        if (source[start] == start)
            continue;
        for (uint32_t block = start, next; source[block] != block; block = next) {
            cycles[plan->length++] = block;
            next = source[block];
            source[block] = block;
        }
        cycles[plan->length++] = NONE;
    }
    return true;
}

ALWAYS_INLINE void permute_blocks(const Plan *plan, char *data, size_t width)
{
    const size_t size = width * WRITER_BLOCK_ROWS;
    const uint32_t *cycles = plan->cycles.data;
    char held[sizeof(uint64_t) * WRITER_BLOCK_ROWS];
    for (size_t i = 0; i < plan->length; i += 2) {
        memcpy(held, data + cycles[i] * size, size);
        for (; cycles[i + 1] != NONE; i++) {
            uint32_t ahead = cycles[i + PREFETCH_DISTANCE];
            for (size_t line = 0; line < size && ahead != NONE; line += 64)
                __builtin_prefetch(data + ahead * size + line, 1);
            memcpy(data + cycles[i] * size, data + cycles[i + 1] * size, size);
        }
        memcpy(data + cycles[i] * size, held, size);
    }
}

/* Closes the holes at the end of each track's last block. */
static void close_holes(const Starts *starts, char *data, size_t width)
{
    size_t row = 0;
    for (uint32_t track = 0; track + 1 < COUNT(*starts); track++) {
        Rows rows = track_rows(starts, track);
        if (row != rows.first)
            memmove(data + rows.first * width, data + row * width, (rows.end - rows.first) * width);
        row += (size_t)blocks_for(rows.end - rows.first) * WRITER_BLOCK_ROWS;
    }
}

typedef struct {
    TrackWriter *const *writers;
    const uint32_t *track_counts;
    Plan *plans;
} Regrouping;

static bool plan_table(void *context, size_t index, unsigned worker, GError **error)
{
    Regrouping *all = context;
    return make_plan(&all->plans[index], all->writers[index], all->track_counts[index], error);
}

static bool regroup_column(void *context, size_t index, unsigned worker, GError **error)
{
    const Plan *plan = &((Regrouping *)context)->plans[index / TABLE_MAX_COLUMNS];
    if (!plan->writer)
        return true;
    const Table *table = plan->writer->rows;
    const Column *column = &table->schema->columns[index % TABLE_MAX_COLUMNS];
    if (!column->name || !table->count)
        return true;
    char *data = table_column(table, column);
    switch (column_width(column)) {
    case 1:
        permute_blocks(plan, data, 1);
        break;
    case 2:
        permute_blocks(plan, data, 2);
        break;
    case 4:
        permute_blocks(plan, data, 4);
        break;
    default:
        permute_blocks(plan, data, 8);
    }
    close_holes(plan->writer->starts, data, column_width(column));
    return true;
}

bool track_writers_finish(TrackWriter *const *writers, const uint32_t *track_counts, unsigned count,
                          unsigned jobs, GError **error)
{
    g_autofree Plan *plans = g_new0(Plan, count);
    Regrouping all = {writers, track_counts, plans};
    bool ok = parallel_for(jobs, count, plan_table, &all, error) &&
              parallel_for(jobs, (size_t)count * TABLE_MAX_COLUMNS, regroup_column, &all, error);
    for (unsigned i = 0; i < count; i++) {
        bulk_free(&plans[i].cycles);
        if (ok)
            writers[i]->rows->count = writers[i]->starts->first[track_counts[i]];
    }
    return ok;
}

void track_writer_free(TrackWriter *writer)
{
    bulk_free(&writer->tails);
    bulk_free(&writer->owners);
    writer->tail_count = 0;
}
