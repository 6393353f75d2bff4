/* Samples, their stacks and the code in them: how readers add them, and how they are named. */
#pragma once

#include "model/builder.h"

#define MAX_PROFILES 4096

/* The profile of a recording that holds the stacks at which threads slept. */
#define WAITS_PROFILE "waits"

/* These find the row, or add it. */
uint32_t builder_binary(Builder *builder, Text path, Text build_id, bool is_kernel);
uint32_t builder_function(Builder *builder, Text name, uint32_t binary, bool is_inlined);
uint16_t builder_profile(Builder *builder, Text name, ProfileKind kind);
uint32_t builder_add_stack(Builder *builder, uint32_t caller, uint32_t frame);

/* A new path is added in one go, so most stacks come right after their caller. Those are not in the map. */
static inline uint32_t builder_stack(Builder *builder, uint32_t caller, uint32_t frame)
{
    const Stacks *stacks = &builder->trace->stacks;
    if (caller + 1 < COUNT(*stacks) && stacks->frame[caller + 1] == frame &&
        stacks->caller[caller + 1] == caller)
        return caller + 1;
    if (caller + 1 == COUNT(*stacks))
        return builder_add_stack(builder, caller, frame);
    uint32_t stack = map_get(&builder->stacks, key_of(caller, frame));
    return stack != NONE ? stack : builder_add_stack(builder, caller, frame);
}

/* Readers know best which frames are the same, so each call adds one. */
uint32_t builder_add_frame(Builder *builder, uint32_t function, uint64_t address);

/* A frame's sources are added together, the outermost first. */
void builder_add_source(Builder *builder, uint32_t frame, uint32_t function, Text file, uint32_t line);

static inline uint32_t stack_function(const Trace *trace, uint32_t stack)
{
    return trace->frames.function[trace->stacks.frame[stack]];
}

Rows frame_sources(const Trace *trace, uint32_t frame);

/* The last part of its path, or "[unknown]". */
const char *binary_name(const Trace *trace, uint32_t binary);
const char *function_name(const Trace *trace, uint32_t function);

/* As a flame graph has it: a function without a name is its binary in brackets. */
void append_function_label(GString *out, const Trace *trace, uint32_t function);

static inline const char *profile_name(const Trace *trace, uint32_t profile)
{
    return trace_string(trace, trace->profiles.name[profile]);
}

/* How many samples a row stands for. */
static inline uint64_t sample_count(const Trace *trace, uint32_t row)
{
    return trace->profiles.kind[trace->samples.profile[row]] == PROFILE_SUMMED ? trace->samples.period[row]
                                                                               : 1;
}

/* A thread's samples from `from` up to `to`. */
static inline Rows samples_between(const Trace *trace, uint32_t thread, int64_t from, int64_t to)
{
    Rows rows = track_rows(&trace->sample_starts, thread);
    rows.first = lower_bound_i64(trace->samples.time, rows, from);
    return (Rows){rows.first, lower_bound_i64(trace->samples.time, rows, to)};
}

typedef struct {
    int64_t time;
    uint64_t period;
    uint32_t stack, name; /* the name is the thread's at the time */
    uint16_t cpu, profile;
} NewSample;

/* A thread's samples come in order of time. */
static inline void builder_sample(Builder *builder, uint32_t thread, NewSample sample)
{
    Samples *samples = &builder->trace->samples;
    uint32_t row = track_append(&builder->samples, thread, &builder->error);
    samples->time[row] = sample.time;
    samples->period[row] = sample.period;
    samples->stack[row] = sample.stack;
    samples->name[row] = sample.name;
    samples->cpu[row] = sample.cpu;
    samples->profile[row] = sample.profile;
}
