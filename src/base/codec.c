#include "base/codec.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

static void free_unpacker(void *context)
{
    ZSTD_freeDCtx(context);
}

static void free_packer(void *context)
{
    ZSTD_freeCCtx(context);
}

/* Making a context costs about as much as using it on a block, so each thread keeps its own. */
static GPrivate unpacker = G_PRIVATE_INIT(free_unpacker), packer = G_PRIVATE_INIT(free_packer);

static bool unpack_zstd(Text packed, void *plain, size_t size)
{
    if (!g_private_get(&unpacker))
        g_private_set(&unpacker, ZSTD_createDCtx());
    ZSTD_DCtx *context = g_private_get(&unpacker);
    return context && ZSTD_decompressDCtx(context, plain, size, packed.start, text_length(packed)) == size;
}

static bool unpack_zlib(Text packed, void *plain, size_t size)
{
    g_autofree struct inflate_state *state = g_new(struct inflate_state, 1);
    isal_inflate_init(state);
    state->crc_flag = ISAL_ZLIB;
    state->next_in = (uint8_t *)packed.start;
    state->avail_in = (uint32_t)text_length(packed);
    state->next_out = plain;
    state->avail_out = (uint32_t)size;
    return isal_inflate_stateless(state) == ISAL_DECOMP_OK && state->total_out == size;
}

bool codec_unpack(Codec codec, Text packed, void *plain, size_t size)
{
    switch (codec) {
    case CODEC_ZSTD:
        return unpack_zstd(packed, plain, size);
    case CODEC_ZLIB:
        return unpack_zlib(packed, plain, size);
    default:
        return false;
    }
}

bool codec_pack(Text plain, GString *packed)
{
    if (!g_private_get(&packer))
        g_private_set(&packer, ZSTD_createCCtx());
    ZSTD_CCtx *context = g_private_get(&packer);
    if (!context)
        return false;
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t most = ZSTD_compressBound(text_length(plain));
    char *frame = string_room(packed, most);
    size_t size = ZSTD_compress2(context, frame, most, plain.start, text_length(plain));
    string_end_at(packed, ZSTD_isError(size) ? frame : frame + size);
    return !ZSTD_isError(size);
}

bool codec_gzip(Text plain, GString *packed)
{
    if (text_length(plain) > INT32_MAX)
        return false;
    g_autofree struct isal_zstream *stream = g_new(struct isal_zstream, 1);
    g_string_set_size(packed, text_length(plain) + text_length(plain) / 8 + 1024);
    isal_deflate_stateless_init(stream);
    stream->gzip_flag = IGZIP_GZIP;
    stream->next_in = (uint8_t *)plain.start;
    stream->avail_in = (uint32_t)text_length(plain);
    stream->next_out = (uint8_t *)packed->str;
    stream->avail_out = (uint32_t)packed->len;
    bool ok = isal_deflate_stateless(stream) == COMP_OK;
    g_string_truncate(packed, stream->total_out);
    return ok;
}
