/* Which rows a timeline has, in what order, and what they are called: CPUs, what belongs to CPUs, and then
 * processes and their threads, busiest first. */
#pragma once

#include "analysis/result.h"
#include "analysis/selection.h"
#include "analysis/view.h"

/* The columns of timeline_rows. A row of the result is a heading, or has `row` set. */
enum {
    TIMELINE_ROW,     /* as row_id_parse reads it */
    TIMELINE_NAME,    /* empty for the lanes after a track's first */
    TIMELINE_NUMBER,  /* a pid or tid */
    TIMELINE_LEVEL,   /* 0 starts a group: a heading, or a process that is a single thread */
    TIMELINE_FOLDED,  /* 1 for a group or thread that is better shown closed at first */
    TIMELINE_COLOUR,  /* 0xRRGGBB */
    TIMELINE_BUSY,    /* percent of one CPU */
    TIMELINE_UNIT,    /* of a counter */
    TIMELINE_MINIMUM, /* of a counter */
    TIMELINE_MAXIMUM,
    TIMELINE_HEAT, /* for a counter that is one line of a heat map: how many lines that has */
};

typedef enum { TOPIC_ALL, TOPIC_COUNTERS, TOPIC_GPU } Topic;

Result *timeline_rows(const Trace *trace, const Selection *selection, Topic topic);
