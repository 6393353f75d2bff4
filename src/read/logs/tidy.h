/* Undoes what keyboards, terminals and spreadsheets do to the text of a log, before any of it is parsed. */
#pragma once

#include "base/text.h"

/* Gives whole lines in Unicode's form NFKC, so without full-width letters or no-break spaces; without colour
 * codes, NULs or a byte order mark; and with a space for a line break inside a quoted cell. The result is the
 * text itself, or lies in `storage` with SOURCE_PADDING bytes after it. */
Text tidy_lines(Text lines, GString *storage);
