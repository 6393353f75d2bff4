/* Compression of one block whose plain size is known. */
#pragma once

#include "base/text.h"

/* These numbers are part of the .weft format. */
typedef enum { CODEC_NONE, CODEC_ZSTD, CODEC_ZLIB } Codec;

/* False unless `packed` is sound and holds exactly `size` bytes. */
bool codec_unpack(Codec codec, Text packed, void *plain, size_t size);

/* Replaces the contents of `packed` with a gzip file. False from 2 GiB on. */
bool codec_gzip(Text plain, GString *packed);

/* Appends a zstd frame, which has a checksum. */
bool codec_pack(Text plain, GString *packed);
