/* Appends to many tracks of one table at once, and at the end brings each track's rows together.
 *
 * A track gets its rows a block at a time from the end of the table. Regrouping permutes the blocks in
 * place, so the table never exists twice: that is a third of an import's peak memory. Row numbers
 * change then; a row's place in its track does not. */
#pragma once

#include "model/trace.h"

#define WRITER_BLOCK_ROWS 32

typedef struct {
    uint32_t last_row, count;
} Tail;

typedef struct {
    Table *rows;
    Starts *starts;
    uint32_t tail_count;
    Bulk tails;  /* a Tail for each track */
    Bulk owners; /* the track of each block */
} TrackWriter;

/* The slow path of track_append. */
uint32_t track_writer_add_block(TrackWriter *writer, uint32_t track, GError **error);

static inline Tail track_tail(const TrackWriter *writer, uint32_t track)
{
    return track < writer->tail_count ? ((const Tail *)writer->tails.data)[track] : (Tail){};
}

/* The new row. If *error is set, before or by the call, it may be any existing row. */
static inline uint32_t track_append(TrackWriter *writer, uint32_t track, GError **error)
{
    if (G_UNLIKELY(track_tail(writer, track).count % WRITER_BLOCK_ROWS == 0))
        return track_writer_add_block(writer, track, error);
    Tail *tail = (Tail *)writer->tails.data + track;
    tail->count++;
    return ++tail->last_row;
}

/* The track that a row belongs to, or NONE for the unused rest of a block. */
static inline uint32_t track_writer_owner(const TrackWriter *writer, uint32_t row)
{
    uint32_t track = ((const uint32_t *)writer->owners.data)[row / WRITER_BLOCK_ROWS];
    return row <= track_tail(writer, track).last_row ? track : NONE;
}

/* A builder that knows the size of each track may fill the table and its Starts itself. */
static inline bool track_writer_is_bypassed(const TrackWriter *writer)
{
    return COUNT(*writer->starts);
}

/* Regroups the writers' tables and fills their Starts, for `track_counts[i]` tracks. */
bool track_writers_finish(TrackWriter *const *writers, const uint32_t *track_counts, unsigned count,
                          unsigned jobs, GError **error);

void track_writer_free(TrackWriter *writer);
