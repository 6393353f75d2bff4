#pragma once

#include "base/text.h"

/* A file of the viewer, built into the program. False if there is none of that name. */
bool asset_find(const char *name, Text *contents, const char **content_type);
