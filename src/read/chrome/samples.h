/* The samples of a JSON trace. Their frames may be defined after them, so they are added last. */
#pragma once

#include "read/chrome/array.h"

typedef struct JsonSamples JsonSamples;
JsonSamples *json_samples_new(Builder *builder, App *app);
void json_samples_free(JsonSamples *samples);

/* `thread` is NONE for a sample that gives a tid alone. */
void json_samples_add(JsonSamples *samples, const EventPiece *piece, const Record *record, uint32_t thread,
                      int64_t tid);

/* The value of "stackFrames". */
void json_samples_add_frames(JsonSamples *samples, Text frames);

/* An event of V8's profiler, "Profile" or "ProfileChunk". False for any other. */
bool json_samples_add_v8(JsonSamples *samples, const EventPiece *piece, const Record *record,
                         uint32_t thread);

void json_samples_finish(JsonSamples *samples);
