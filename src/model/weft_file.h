/* The .weft file: a trace's columns behind a directory, opened by mapping it. See docs/weft-format.md. */
#pragma once

#include "model/trace.h"

bool weft_file_detect(Text head);

/* Takes over `source`. The trace has no decoder yet. */
Trace *weft_file_open(Source *source, unsigned jobs, GError **error);

/* `fd` must be a new file that can be written at any offset. */
bool weft_file_write(const Trace *trace, int fd, GError **error);
