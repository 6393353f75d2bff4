#include "serve/upload.h"

#define MAX_FILES 256

Upload *upload_new(const char *names, const char *sizes, GError **error)
{
    g_autoptr(Upload) upload = g_new0(Upload, 1);
    upload->names = g_strsplit(names, "/", -1);
    upload->count = g_strv_length(upload->names);
    upload->sources = g_new0(Source *, upload->count);
    upload->sizes = g_new(uint64_t, upload->count);
    if (!upload->count || upload->count > MAX_FILES) {
        (void)fail_usage(error, "from 1 to %d files can be opened at once", MAX_FILES);
        return NULL;
    }
    Text list = text_of(sizes);
    for (unsigned i = 0; i < upload->count; i++) {
        Text size = text_take_until(&list, '/');
        if (!text_take_unsigned(&size, &upload->sizes[i])) {
            (void)fail_usage(error, "each file needs a size");
            return NULL;
        }
        upload->sources[i] = source_new_spool();
    }
    return g_steal_pointer(&upload);
}

void upload_free(Upload *upload)
{
    if (!upload)
        return;
    for (unsigned i = 0; i < upload->count; i++)
        source_free(upload->sources[i]);
    g_strfreev(upload->names);
    g_free(upload->sources);
    g_free(upload->sizes);
    g_free(upload);
}

bool upload_append(Upload *upload, Text bytes, GError **error)
{
    while (!text_is_empty(bytes)) {
        if (upload->current == upload->count)
            return fail_usage(error, "the files are larger than their sizes");
        Source *source = upload->sources[upload->current];
        size_t size = MIN(text_length(bytes), upload->sizes[upload->current] - source->size);
        if (!size)
            upload->current++;
        else if (!source_append(source, text_sized(bytes.start, size), error))
            return false;
        bytes.start += size;
    }
    return true;
}
