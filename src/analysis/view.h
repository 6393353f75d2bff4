/* What each pixel of a row of the timeline shows. It is exact at any zoom, and costs O(pixels x log n). */
#pragma once

#include "analysis/selection.h"

#define MAX_VIEW_PIXELS 16384

typedef enum {
    ROW_CPU,
    ROW_THREAD,
    ROW_LANE,
    ROW_COUNTER,
    ROW_STACK,    /* see stack.h; it has no pixels */
    ROW_RATIO,    /* of the totals of two tracks of readings */
    ROW_ESTIMATE, /* a thread's share of the readings of its CPUs */
    ROW_KINDS
} RowKind;

/* `id` is a CPU, a thread, a lane or a track. `other` is a ratio's divisor, or any CPU's track of what is
 * estimated. */
typedef struct {
    RowKind kind;
    uint32_t id, other;
} RowId;

/* A row is written as a letter and its ids, like "c0" or "r4.5". */
#define ROW_LETTERS "ctlnbre"
bool row_id_parse(const Trace *trace, Text text, RowId *row);

/* Narrows a selection to what some rows show: their tracks, their threads if any has one, and their CPUs
 * likewise. */
void select_rows(const Trace *trace, const RowId *rows, size_t count, Selection *selection);

/* Shares are of the pixel's time: 0 only for none of it, and FULL_SHARE only for all. */
#define FULL_SHARE 255

/* The browser reads these eight bytes as they are; web/src/pixels.ts has the same layout. */
typedef union {
    struct {
        uint32_t thread; /* of the longest run, or NONE */
        uint8_t busy, unknown, has_event;
        uint8_t ends_loss; /* its events resume here, after some were lost */
    } cpu;
    struct {
        uint16_t cpu; /* of the longest run */
        uint8_t running, woken, preempted, blocked, unknown, has_event;
    } thread;
    struct {
        uint32_t label; /* of the longest slice, or NONE */
        uint8_t share;
        uint8_t is_new; /* it is not the slice of the pixel before */
        uint8_t is_unfinished;
    } lane;
    struct {
        float minimum, maximum; /* NaN if not known */
    } counter;
} Pixel;

static_assert(sizeof(Pixel) == 8, "the layout that the browser reads");

/* Pixel i covers the times from edge i up to edge i + 1. */
static inline int64_t view_edge(int64_t from, int64_t to, uint32_t pixels, uint32_t index)
{
    return from + (int64_t)((__int128)(to - from) * index / pixels);
}

/* The first of 1, 2, 5, 10, 20... that is at least `least`, which is at most MAX_TIME. */
static inline int64_t round_step(int64_t least)
{
    int64_t step = 1;
    for (unsigned i = 0; step < least; i++)
        step = i % 3 == 1 ? step / 2 * 5 : step * 2;
    return step;
}

/* Fills `pixels` entries of `out` for each row. */
void view_rows(const Trace *trace, int64_t from, int64_t to, uint32_t pixels, const RowId *rows,
               uint32_t count, Pixel *out);

/* The same for a row of the last two kinds, in full precision. NaN where it is not known. */
void view_quotients(const Trace *trace, RowId row, const int64_t *edges, uint32_t count, double *values);

/* Whether it has the runs of some programs alone. A CPU's time is then known only while it is busy, so shares
 * are of all time. */
bool trace_is_of_programs(const Trace *trace);

/* The busy share of all CPUs together, of the time that is known. A trace without runs gives the number of
 * events, slices and busy samples instead, as the square root of their share of the most in any pixel;
 * and one without those, its first counter. */
void view_load(const Trace *trace, int64_t from, int64_t to, uint32_t pixels, uint8_t *shares);
