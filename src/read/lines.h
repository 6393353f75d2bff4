/* Cutting a text file into chunks of whole lines, which can then be parsed on any thread, and lines into
 * tokens. */
#pragma once

#include "base/source.h"

/* A longer line is cut to this length. */
#define MAX_LINE_SIZE ((size_t)1 << 20)

typedef struct {
    Text lines;      /* followed by SOURCE_PADDING readable bytes */
    uint64_t offset; /* of lines.start */
} Chunk;

static inline uint32_t chunk_count(const Source *source, size_t chunk_size)
{
    return (uint32_t)((source->size + chunk_size - 1) / chunk_size);
}

/* The lines that start in the index-th `chunk_size` bytes, less a byte order mark. */
bool chunk_read(const Source *source, size_t chunk_size, uint32_t index, Bulk *buffer, Chunk *chunk,
                GError **error);

/* The next line without its ending, which adb can make CR CR LF. */
static inline Text take_line(Text *lines)
{
    Text line = text_take_until(lines, '\n');
    while (line.end > line.start && line.end[-1] == '\r')
        line.end--;
    return line;
}

/* Takes the first run of other characters than blanks. */
static inline Text take_token(Text *text)
{
    text_skip_blanks(text);
    Text token = {text->start, text->start};
    while (token.end < text->end && !is_blank(*token.end))
        token.end++;
    text->start = token.end;
    return token;
}

static inline Text take_last_token(Text *text)
{
    *text = text_trim_end(*text);
    Text token = {text->end, text->end};
    while (token.start > text->start && !is_blank(token.start[-1]))
        token.start--;
    text->end = token.start;
    return token;
}

static inline Text without_byte_order_mark(Text text)
{
    text_take(&text, TEXT("\xef\xbb\xbf"));
    return text;
}
