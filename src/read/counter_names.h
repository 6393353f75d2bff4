/* The names of counters, which are the same from every source. */
#pragma once

#include "model/builder.h"

/* In lower case, with underscores for all else; "%" is spelled out. To be freed. */
char *plain_name(Text text);

/* The name under which weft knows the event of that plain name, or NULL. */
const char *usual_counter_name(const char *plain);

/* Its usual name, or else its plain one. To be freed. */
char *counter_name_of(Text text);

/* Whether a plain name says that something is counted, and not measured. */
bool names_a_count(const char *plain);

/* The kind of core that an event names, like the "cpu_atom" of "cpu_atom/cycles/"; or empty text. */
Text core_of_event(Text event);

/* An event as perf spells it, without the kind of core that counted it: "cpu_atom/cycles/u" is "cycles:u". To
 * be freed. */
char *event_without_core(Text event);

/* The same for the spellings of one event, like "cycles" and "CPU-cycles", but not for "cycles:u". */
uint64_t event_key(Text event);

/* Gives the tracks of counts, which are named after perf's events until then, their names. An event gets its
 * usual name unless that would hide how it differs from another. */
void settle_counter_names(Builder *builder);

/* The letters that perf takes after an event's colon. */
#define EVENT_MODIFIERS "ukhIGHpPSDWebR"
