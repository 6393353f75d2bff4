/* Compressed files. Several streams in a row read as one. */
#include "base/cursor.h"
#include "read/format.h"

#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <zstd.h>

#define BUFFER_SIZE ((size_t)256 << 10)
#define ZSTD_MAX_WINDOW_LOG 31
#define XZ_MEMORY_LIMIT ((uint64_t)2 << 30)

typedef enum { STEP_MORE, STEP_STREAM_END, STEP_DAMAGED } Step;

/* Consumes from `in`, and puts up to BUFFER_SIZE bytes in `out`. */
typedef Step (*Decompress)(void *state, Text *in, char *out, size_t *produced);

static bool pump(Unwrapping *job, uint64_t offset, bool (*starts_stream)(Text head), Decompress decompress,
                 void *state, GError **error)
{
    g_auto(Bulk) buffer = {};
    g_autofree char *out = g_malloc(BUFFER_SIZE);
    Text in = TEXT("");
    uint64_t size_at_stream_end = UINT64_MAX, next_stream = 0;
    while (job->inner->size < job->enough) {
        if (text_is_empty(in)) {
            if (!source_read_text(job->outer, offset, BUFFER_SIZE, &buffer, &in, error))
                return false;
            offset += text_length(in);
        }
        size_t produced = 0, available = text_length(in);
        Step step = decompress(state, &in, out, &produced);
        if (!unwrapping_add(job, text_sized(out, produced), error))
            return false;
        if (step == STEP_STREAM_END) {
            size_at_stream_end = job->inner->size;
            next_stream = offset - text_length(in);
        }
        if (step == STEP_DAMAGED || (!produced && text_length(in) == available && step != STEP_STREAM_END) ||
            (!produced && !available)) {
            /* After a whole stream, what does not start as another is padding, or a shell's last words. */
            if (!source_read_text(job->outer, next_stream, 16, &buffer, &in, error))
                return false;
            job->is_cut = size_at_stream_end != job->inner->size || (!text_is_empty(in) && starts_stream(in));
            break;
        }
    }
    return true;
}

static Step inflate_step(void *data, Text *in, char *out, size_t *produced)
{
    struct inflate_state *state = data;
    state->next_in = (uint8_t *)in->start;
    state->avail_in = (uint32_t)text_length(*in);
    state->next_out = (uint8_t *)out;
    state->avail_out = BUFFER_SIZE;
    int status = isal_inflate(state);
    in->start = in->end - state->avail_in;
    *produced = BUFFER_SIZE - state->avail_out;
    if (status != ISAL_DECOMP_OK)
        return STEP_DAMAGED;
    if (state->block_state != ISAL_BLOCK_FINISH)
        return STEP_MORE;
    uint32_t wrapper = state->crc_flag;
    isal_inflate_reset(state);
    state->crc_flag = wrapper;
    return STEP_STREAM_END;
}

static bool is_gzip(Text head)
{
    return text_starts_with(head, TEXT("\x1f\x8b\x08"));
}

/* Deflate with the usual window, at each of the four levels. "x^" could begin a text, but not a trace. */
static bool is_zlib(Text head)
{
    return text_length(head) > 2 && head.start[0] == 0x78 && load_unsigned(head.start, 2, true) % 31 == 0 &&
           !(head.start[1] & 0x20);
}

static bool inflate_from(Unwrapping *job, uint64_t offset, uint32_t wrapper, GError **error)
{
    g_autofree struct inflate_state *state = g_new(struct inflate_state, 1);
    isal_inflate_init(state);
    state->crc_flag = wrapper;
    return pump(job, offset, wrapper == ISAL_GZIP ? is_gzip : is_zlib, inflate_step, state, error);
}

static bool unwrap_gzip(Unwrapping *job, GError **error)
{
    return inflate_from(job, 0, ISAL_GZIP, error);
}

static bool unwrap_zlib(Unwrapping *job, GError **error)
{
    return inflate_from(job, 0, ISAL_ZLIB, error);
}

/* `atrace -z` and `hitrace -z` write some lines of chatter, the line "TRACE:", and a zlib stream. */
static const char *atrace_stream(Text head)
{
    const char *marker = text_find(text_sized(head.start, MIN(text_length(head), 1024)), TEXT("TRACE:"));
    Text rest = {marker ? marker : head.end, head.end};
    text_take_until(&rest, '\n');
    return is_zlib(rest) ? rest.start : NULL;
}

static bool is_atrace(Text head)
{
    return atrace_stream(head) != NULL;
}

static bool unwrap_atrace(Unwrapping *job, GError **error)
{
    return inflate_from(job, (uint64_t)(atrace_stream(job->head) - job->head.start), ISAL_ZLIB, error);
}

static bool is_zstd(Text head)
{
    uint64_t magic = text_length(head) >= 4 ? load_unsigned(head.start, 4, false) : 0;
    return magic == ZSTD_MAGICNUMBER || (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static Step zstd_step(void *state, Text *in, char *out, size_t *produced)
{
    ZSTD_inBuffer input = {in->start, text_length(*in), 0};
    ZSTD_outBuffer output = {.size = BUFFER_SIZE};
    output.dst = out;
    size_t status = ZSTD_decompressStream(state, &output, &input);
    in->start += input.pos;
    *produced = output.pos;
    return ZSTD_isError(status) ? STEP_DAMAGED : status ? STEP_MORE : STEP_STREAM_END;
}

static bool unwrap_zstd(Unwrapping *job, GError **error)
{
    ZSTD_DCtx *state = ZSTD_createDCtx();
    if (!state)
        return fail(error, "out of memory");
    ZSTD_DCtx_setParameter(state, ZSTD_d_windowLogMax, ZSTD_MAX_WINDOW_LOG);
    bool ok = pump(job, 0, is_zstd, zstd_step, state, error);
    ZSTD_freeDCtx(state);
    return ok;
}

static bool is_xz(Text head)
{
    return text_starts_with(head, TEXT("\3757zXZ"));
}

static Step xz_step(void *data, Text *in, char *out, size_t *produced)
{
    lzma_stream *state = data;
    state->next_in = (const uint8_t *)in->start;
    state->avail_in = text_length(*in);
    state->next_out = (uint8_t *)out;
    state->avail_out = BUFFER_SIZE;
    lzma_ret status = lzma_code(state, text_is_empty(*in) ? LZMA_FINISH : LZMA_RUN);
    in->start = in->end - state->avail_in;
    *produced = BUFFER_SIZE - state->avail_out;
    return status == LZMA_OK ? STEP_MORE : status == LZMA_STREAM_END ? STEP_STREAM_END : STEP_DAMAGED;
}

static bool unwrap_xz(Unwrapping *job, GError **error)
{
    lzma_stream state = LZMA_STREAM_INIT;
    if (lzma_stream_decoder(&state, XZ_MEMORY_LIMIT, LZMA_CONCATENATED) != LZMA_OK)
        return fail(error, "out of memory");
    bool ok = pump(job, 0, is_xz, xz_step, &state, error);
    lzma_end(&state);
    return ok;
}

const Wrapper gzip_wrapper = {is_gzip, unwrap_gzip};
const Wrapper zlib_wrapper = {is_zlib, unwrap_zlib};
const Wrapper atrace_wrapper = {is_atrace, unwrap_atrace};
const Wrapper zstd_wrapper = {is_zstd, unwrap_zstd};
const Wrapper xz_wrapper = {is_xz, unwrap_xz};
