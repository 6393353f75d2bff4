/* Filter expressions over raw events, in the language of the kernel, trace-cmd and KernelShark:
 *
 *   sched_switch, irq/softirq_*: prev_pid == 138 && !(next_comm ~ "swapper*")
 *
 * Either half may be left out. docs/commands.md has the whole of it. One filter serves every format, since it
 * works on the fields that a decoder lists. Any thread may use it. */
#pragma once

#include "model/event_reader.h"

typedef struct Filter Filter;

/* With no trace, it only checks the syntax and can only be freed. */
Filter *filter_parse(const Trace *trace, const char *expression, GError **error);
void filter_free(Filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Filter, filter_free)

bool filter_wants_type(const Filter *filter, uint32_t type);

/* Whether there is more to it than the types. */
bool filter_has_condition(const Filter *filter);
bool filter_holds(Filter *filter, uint32_t event, const Fields *fields);

/* After it has matched nothing: the likely reason, to be freed; or NULL. */
char *filter_explain_no_match(const Filter *filter);
