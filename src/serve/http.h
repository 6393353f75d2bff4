/* libmicrohttpd, which is loaded only to serve: with its TLS libraries it would add two thirds to the
 * start-up of every command. */
#pragma once

#include "base/error.h"

#include <microhttpd.h>

// clang-format off
#define HTTP_FUNCTIONS(X)                                                                        \
    X(add_response_header) X(create_response_from_buffer_with_free_callback) X(destroy_response) \
    X(lookup_connection_value) X(queue_response) X(start_daemon)
// clang-format on
#define HTTP_MEMBER(name) typeof(MHD_##name) *(name);

typedef struct {
    HTTP_FUNCTIONS(HTTP_MEMBER)
} Http;

/* Filled by http_load. */
extern Http http;

bool http_load(GError **error);
