#pragma once

#include "read/perf/modules.h"

/* Gives every frame its function and its place in the source, working on several binaries at once, and notes
 * which have no symbols. */
bool name_frames(Modules *modules, GError **error);
