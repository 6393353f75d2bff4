/* Adds a kernel event that is given as text to a batch. ftrace and `perf script` print the same ones. */
#pragma once

#include "model/kernel/batch.h"
#include "model/kernel/types.h"
#include "read/ftrace/line.h"

/* For one thread. */
typedef struct LineInterpreter LineInterpreter;

LineInterpreter *line_interpreter_new(TypeRegistry *registry);
void line_interpreter_free(LineInterpreter *interpreter);

/* A problem is placed at batch->lines. 16 bytes must be readable after the line. */
void interpret_line(LineInterpreter *interpreter, Batch *batch, const Line *line, uint64_t location);
