/* The number in a cell, as any locale or spreadsheet writes it. */
#pragma once

#include "base/text.h"

typedef enum { MARK_UNSEEN, MARK_GROUPS, MARK_DECIMAL } MarkUse;

/* What a point or a comma does in a number that does not show it, like 1.234. */
typedef struct {
    MarkUse point, comma;
    bool has_ungrouped; /* a number like 1234 was seen */
} Marks;

/* Takes note of how the cell uses points and commas, if it shows that. */
void marks_learn(Marks *marks, Text cell);

/* What was learnt, with a mark that was not seen doing the other job; or `otherwise`, if neither was seen. */
Marks marks_or(Marks learnt, Marks otherwise);

typedef enum {
    NUMBER_READ,
    NUMBER_MISSING,   /* empty, or something like N/A */
    NUMBER_AMBIGUOUS, /* like 1,234 in a file that does not show what its commas mean */
    NUMBER_NONE,
} NumberKind;

/* `*unit` is what follows the number, like the "W" of "25.3 W". */
NumberKind cell_to_number(const Marks *marks, Text cell, double *value, Text *unit);

/* As text_to_scaled. */
bool cell_to_scaled(const Marks *marks, Text cell, int decimals, int64_t *value);

#define AMBIGUOUS_NUMBER                                                                                     \
    "\"%.*s\" may have decimals or a thousands separator; save the log without thousands separators, or "    \
    "with commas between cells and decimal points"
