/* Compresses and decompresses the contents of blocks. */
#ifndef CLTRAIL_CODEC_H
#define CLTRAIL_CODEC_H

#include "host/format/blocks.h"
#include "host/format/bytes.h"

/* Scratch space for one thread. Starts zeroed. */
struct codec {
    struct ZSTD_CCtx_s *compressor;
    struct ZSTD_DCtx_s *decompressor;
    struct bytes packed, filtered;
};

void codec_release(struct codec *codec);

enum packing {
    PACK_FAST,     /* zstd */
    PACK_INTEGERS, /* zstd, after whichever filter suits */
    PACK_TEXT,     /* xz, quickly */
    PACK_ARCHIVE,  /* xz, thoroughly, after whichever filter suits */
};

/* Packs block->size bytes, and sets the block's codec, filter and packed_size. The result lies in
 * the codec, or is `data` itself if that does not shrink or memory is short. */
const void *codec_pack(struct codec *codec, struct block *block, const void *data,
                       enum packing packing);

/* Unpacks block->size bytes to `out`, from a block that is not raw. Does not check the key. */
bool codec_unpack(struct codec *codec, const struct block *block, const void *packed, void *out);

#endif
