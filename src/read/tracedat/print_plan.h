/* An event's print format in three stretches. The first and the last are plain text, numbers and strings,
 * which are written here. The middle is all from the first conversion that needs libtraceevent to the last.
 */
#pragma once

#include "read/tracedat/record.h"

typedef struct PrintPlan PrintPlan;

/* It borrows from `event`. */
PrintPlan *print_plan_new(struct tep_event *event, bool big_endian);
void print_plan_free(PrintPlan *plan);

/* Appends all the bytes that the middle's text depends on. False if the event lacks some of its fields, and
 * the plan does not apply. Eight bytes must be readable after `event`. */
bool print_plan_key(const PrintPlan *plan, Text event, GString *key);

void print_plan_start(const PrintPlan *plan, Text event, GString *text);
void print_plan_end(const PrintPlan *plan, Text event, GString *text);
