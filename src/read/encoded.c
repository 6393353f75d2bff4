/* Text in other clothes: UTF-16, which PowerShell's ">" writes, and lines that end in a bare CR. */
#include "read/format.h"

#include <errno.h>

#define PIECE_SIZE ((size_t)64 << 10)

static bool is_utf16(Text head)
{
    return text_starts_with(head, TEXT("\xff\xfe")) || text_starts_with(head, TEXT("\xfe\xff"));
}

static bool convert(Unwrapping *job, GIConv converter, GError **error)
{
    g_auto(Bulk) buffer = {};
    g_autofree char *converted = g_malloc(2 * PIECE_SIZE);
    for (uint64_t offset = 0; offset < job->outer->size && job->inner->size < job->enough && !job->is_cut;) {
        Text piece;
        if (!source_read_text(job->outer, offset, PIECE_SIZE, &buffer, &piece, error))
            return false;
        char *in = buffer.data, *out = converted;
        size_t in_left = text_length(piece), out_left = 2 * PIECE_SIZE;
        g_iconv(converter, &in, &in_left, &out, &out_left);
        job->is_cut = in == piece.start;
        offset += (uint64_t)(in - piece.start);
        if (!unwrapping_add(job, (Text){converted, out}, error))
            return false;
    }
    return true;
}

static bool unwrap_utf16(Unwrapping *job, GError **error)
{
    GIConv converter = g_iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return fail(error, "cannot convert it from UTF-16: %s", g_strerror(errno));
    bool ok = convert(job, converter, error);
    g_iconv_close(converter);
    return ok;
}

static bool has_bare_carriage_returns(Text head)
{
    return !text_find_char(head, '\n') && text_find_char(head, '\r');
}

static bool unwrap_carriage_returns(Unwrapping *job, GError **error)
{
    g_auto(Bulk) buffer = {};
    while (job->inner->size < MIN(job->outer->size, job->enough)) {
        Text piece;
        if (!source_read_text(job->outer, job->inner->size, PIECE_SIZE, &buffer, &piece, error))
            return false;
        for (char *at = buffer.data; at < piece.end; at++)
            *at = (char)(*at == '\r' ? '\n' : *at);
        if (!unwrapping_add(job, piece, error))
            return false;
    }
    return true;
}

const Wrapper utf16_wrapper = {is_utf16, unwrap_utf16};
const Wrapper carriage_return_wrapper = {has_bare_carriage_returns, unwrap_carriage_returns};
