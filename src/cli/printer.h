/* Prints rows as they come, when there is no telling how many will. */
#pragma once

#include "cli/command.h"

/* How many rows of a listing a terminal gets. A pipe or a file gets all, since a listing that stops silently
 * misleads a grep. */
#define ROWS_FOR_TERMINAL 100

/* The number of rows to print, and whether it was chosen for the user. */
size_t listing_limit(const Invocation *invocation, bool *is_shortened);
void append_shortened_note(GString *out);

typedef struct Printer Printer;

/* Copies the columns. */
Printer *printer_new(const Invocation *invocation, const ResultColumn *columns);
void printer_free(Printer *printer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Printer, printer_free)

/* Whether it takes no more rows. */
bool printer_is_full(const Printer *printer);

bool printer_add(Printer *printer, const Cell *cells, GError **error);
bool printer_finish(Printer *printer, GError **error);
