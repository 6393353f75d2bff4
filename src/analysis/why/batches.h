/* Splitting the time of many threads, on every core. */
#pragma once

#include "analysis/why/parts.h"

/* Threads of one name come one after another. */
typedef void (*BatchTaker)(void *context, const TimePart *parts, size_t count);

/* Gives the parts of split_time without following, in an order that does not depend on the number of jobs.
 * `stretches` are of Stretch, and each is of a thread. */
bool split_in_batches(const Evidence *evidence, const GArray *stretches, BatchTaker take, void *context,
                      GError **error);
