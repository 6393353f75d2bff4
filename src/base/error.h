/* Faults that stop the work travel as a GError whose message is a whole line for the user. */
#pragma once

#include <glib.h>

#define WEFT_ERROR (g_quark_from_static_string("weft"))

typedef enum {
    ERROR_FAILED, /* the input or the system is at fault */
    ERROR_USAGE,  /* the request is at fault */
    ERROR_QUERY,  /* an SQL statement is at fault, or was stopped */
} ErrorCode;

/* Both set *error and give false, for `return fail(...)`. */
#define fail(error, ...) (g_set_error(error, WEFT_ERROR, ERROR_FAILED, __VA_ARGS__), false)
#define fail_usage(error, ...) (g_set_error(error, WEFT_ERROR, ERROR_USAGE, __VA_ARGS__), false)
