/* Which sets of arguments are equal. Most of a busy trace's are equal to an earlier one. */
#pragma once

#include "model/event_reader.h"

/* Fills `firsts` with a uint64_t for each set: the first that is equal to it, or NO_ARGUMENTS if it is empty.
 */
bool find_equal_arguments(EventReaders *readers, Bulk *firsts, GError **error);
