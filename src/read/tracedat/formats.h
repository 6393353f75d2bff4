/* The descriptions of events that a trace.dat file carries, read from the trace's attachments on first
 * use. Any thread may call these. */
#pragma once

#include "model/trace.h"
#include "symbols/kernel_index.h"

#include <traceevent/event-parse.h>

typedef struct {
    Text system, name;
    Text text; /* the format file; empty if there is no event of this id */
} EventFormat;

typedef struct Formats Formats;

Formats *formats_new(const Trace *trace, uint32_t origin);
void formats_free(Formats *formats);

/* Must succeed before any call below. */
bool formats_load(Formats *formats, GError **error);

const Trace *formats_trace(const Formats *formats);
bool formats_big_endian(const Formats *formats);

/* The size of the traced kernel's long, and so of a page's commit word. */
unsigned formats_long_size(const Formats *formats);

EventFormat formats_find(const Formats *formats, uint32_t id);

/* A handle for one thread; libtraceevent prints wrong text through a shared one. It knows no events yet. */
struct tep_handle *formats_new_handle(Formats *formats);

/* Adds one event to a handle. Parsing all of a kernel's takes longer than most imports. NULL if the
 * format is missing or unreadable. */
struct tep_event *formats_parse(const Formats *formats, struct tep_handle *handle, uint32_t id);

/* The strings that trace_printk leaves out of its events. */
void formats_add_printk(const Formats *formats, struct tep_handle *handle);

const Symbol *formats_symbol(Formats *formats, uint64_t address);

/* The State for each value of sched_switch's prev_state, whose bits differ between kernels. */
#define PREV_STATE_VALUES 8192
void formats_map_states(const struct tep_event *sched_switch, uint8_t states[PREV_STATE_VALUES]);
