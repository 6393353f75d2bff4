/* The tracks of counters, by whose they are. */
#pragma once

#include "model/builder.h"

/* Whose a series is. */
typedef struct {
    Scope scope;
    uint32_t owner;
    uint32_t device; /* a track, or NONE */
} Whose;

#define OF_MACHINE ((Whose){SCOPE_GLOBAL, 0, NONE})

Whose whose_cpu(Builder *builder, uint32_t cpu);
Whose whose_device(Builder *builder, Text name);
/* `threads` is by tid. */
Whose whose_thread(Builder *builder, Map *threads, int64_t tid, Text name);
uint32_t log_track(Builder *builder, Whose whose, TrackType type, Text name, Text unit);
