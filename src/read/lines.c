#include "read/lines.h"

#define USUAL_OVERHANG 4096

bool chunk_read(const Source *source, size_t chunk_size, uint32_t index, Bulk *buffer, Chunk *chunk,
                GError **error)
{
    /* The byte before the chunk tells whether a line starts at its first. */
    size_t before = index > 0;
    uint64_t offset = (uint64_t)index * chunk_size - before;
    for (size_t overhang = USUAL_OVERHANG;; overhang = MAX_LINE_SIZE) {
        Text text;
        if (!source_read_text(source, offset, before + chunk_size + overhang, buffer, &text, error))
            return false;
        Text own = text_sized(text.start, MIN(text_length(text), before + chunk_size));
        if (index)
            text_take_until(&own, '\n');
        else
            own = without_byte_order_mark(own);
        if (!text_is_empty(own)) {
            const char *newline = text_find_char((Text){own.end - 1, text.end}, '\n');
            if (!newline && offset + text_length(text) < source->size && overhang < MAX_LINE_SIZE)
                continue;
            own.end = newline ? newline + 1 : text.end;
        }
        *chunk = (Chunk){own, offset + (uint64_t)(own.start - text.start)};
        return true;
    }
}
