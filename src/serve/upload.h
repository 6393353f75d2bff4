/* The files that are dropped on the page together. They come end to end in the body of one request. */
#pragma once

#include "base/source.h"

typedef struct {
    char **names; /* up to a NULL */
    Source **sources;
    uint64_t *sizes;
    unsigned count, current;
} Upload;

/* Both lists have "/" between their items, which no file's name can hold. */
Upload *upload_new(const char *names, const char *sizes, GError **error);
void upload_free(Upload *upload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Upload, upload_free)

/* Takes the next bytes of the body. */
bool upload_append(Upload *upload, Text bytes, GError **error);
