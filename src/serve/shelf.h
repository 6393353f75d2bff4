/* The traces that one server shows: the first, and those that were dropped on the page. Each is imported on a
 * thread of its own, and stays until the process ends. Any thread may call. */
#pragma once

#include "serve/api.h"
#include "serve/upload.h"

#define SHELF_PLACES 32

typedef struct Shelf Shelf;

/* `dropped` is NULL for the first trace. */
typedef Api *(*Importer)(void *context, Upload *dropped, GError **error);

Shelf *shelf_new(Importer import, void *context);

/* Takes over `dropped`, starts an import, and gives its place; or -1. */
int shelf_add(Shelf *shelf, Upload *dropped, GError **error);

/* Waits for that many microseconds or, with -1, to the end. NULL without an error means that the import goes
 * on. */
Api *shelf_wait(Shelf *shelf, uint64_t index, int64_t patience, GError **error);
