/* The totals of one CPU, thread or device in a range, by counter, and what follows from them. */
#pragma once

#include "base/map.h"
#include "model/trace.h"

typedef struct {
    double value;   /* NaN if it is not known */
    double counted; /* before it was scaled for the time that it was not watched; NaN unless it is a count */
    double coverage;
    bool is_estimate, is_derived;
} Figure;

/* The names that figures go by. Each has a slot, and those that can be worked out come last. */
typedef struct {
    GPtrArray *names, *units;
    GArray *formulas, *ranks; /* ranks: counts and ratios are listed before levels */
    Map by_string;
} FigureNames;

FigureNames figure_names_new(void);
void figure_names_clear(FigureNames *names);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FigureNames, figure_names_clear)

uint32_t figure_slot(FigureNames *names, const Trace *trace, uint32_t track);
/* After the last figure_slot. */
void figure_names_complete(FigureNames *names);

/* By slot. `present` lists the slots that have a figure. */
typedef struct {
    Figure *figures;
    bool *has;
    uint32_t *present, *scratch, count;
} FigureSet;

FigureSet figure_set_new(const FigureNames *names);
void figure_set_clear(FigureSet *set);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FigureSet, figure_set_clear)

static inline void figure_set_put(FigureSet *set, uint32_t slot, Figure figure)
{
    if (!set->has[slot])
        set->present[set->count++] = slot;
    set->has[slot] = true;
    set->figures[slot] = figure;
}

/* Adds the ratios and the counts that were not measured, and puts `present` in order. */
void figure_set_derive(FigureSet *set, const FigureNames *names);
void figure_set_empty(FigureSet *set);
