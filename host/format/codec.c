#include "host/format/codec.h"

#include <lzma.h>
#include <zstd.h>

enum {
    SAMPLE_BYTES = 4096,
    ZSTD_LEVEL = 1,
    XZ_TEXT_PRESET = 1,
    XZ_ARCHIVE_PRESET = 5, /* 6 takes several times as long on logs, and gains nothing */
    XZ_MAX_DICTIONARY = 4 << 20,
};

void codec_release(struct codec *codec)
{
    ZSTD_freeCCtx(codec->compressor);
    ZSTD_freeDCtx(codec->decompressor);
    free(codec->packed.data);
    free(codec->filtered.data);
    *codec = (struct codec){};
}

static uint32_t load_word(const uint8_t *data, size_t index)
{
    uint32_t word;
    memcpy(&word, data + 4 * index, sizeof word);
    return word;
}

static void scatter_word(uint8_t *planes, size_t words, size_t index, uint32_t word)
{
    planes[index] = (uint8_t)word;
    planes[words + index] = (uint8_t)(word >> 8);
    planes[2 * words + index] = (uint8_t)(word >> 16);
    planes[3 * words + index] = (uint8_t)(word >> 24);
}

/* Gathers the like bytes of 32-bit words, or of their differences. The high bytes of indices are
 * nearly constant, which a compressor cannot see while they are interleaved. */
static void filter_apply(enum block_filter filter, const uint8_t *restrict data, size_t size,
                         uint8_t *restrict out)
{
    size_t words = size / 4;
    if (words)
        scatter_word(out, words, 0, load_word(data, 0));
    if (filter == FILTER_PLANES) {
        for (size_t i = 1; i < words; i++)
            scatter_word(out, words, i, load_word(data, i));
    } else {
        for (size_t i = 1; i < words; i++) {
            uint32_t step = load_word(data, i) - load_word(data, i - 1);
            scatter_word(out, words, i, (step << 1) ^ (0 - (step >> 31)));
        }
    }
    memcpy(out + 4 * words, data + 4 * words, size % 4);
}

static void filter_undo(enum block_filter filter, const uint8_t *restrict planes, size_t size,
                        uint8_t *restrict out)
{
    size_t words = size / 4;
    uint32_t last = 0;
    for (size_t i = 0; i < words; i++) {
        uint32_t word = planes[i] | (uint32_t)planes[words + i] << 8 |
                        (uint32_t)planes[2 * words + i] << 16 |
                        (uint32_t)planes[3 * words + i] << 24;
        if (filter == FILTER_DELTA_PLANES && i > 0)
            word = last + ((word >> 1) ^ (0 - (word & 1)));
        memcpy(out + 4 * i, &word, sizeof word);
        last = word;
    }
    memcpy(out + 4 * words, planes + 4 * words, size % 4);
}

static const uint8_t *filtered(struct codec *codec, enum block_filter filter, const uint8_t *data,
                               size_t size)
{
    if (filter == FILTER_NONE)
        return data;
    filter_apply(filter, data, size, codec->filtered.data);
    return codec->filtered.data;
}

/* Both return the packed size, or `size` if they gain nothing. */
static size_t pack_zstd(struct codec *codec, const uint8_t *data, size_t size)
{
    size_t packed = ZSTD_compressCCtx(codec->compressor, codec->packed.data, codec->packed.capacity,
                                      data, size, ZSTD_LEVEL);
    return ZSTD_isError(packed) || packed > size ? size : packed;
}

static size_t pack_xz(struct codec *codec, const uint8_t *data, size_t size, uint32_t preset)
{
    lzma_options_lzma options;
    lzma_lzma_preset(&options, preset);
    /* Setting up costs time in proportion to the dictionary, however small the input. */
    options.dict_size = size < LZMA_DICT_SIZE_MIN  ? LZMA_DICT_SIZE_MIN
                        : size > XZ_MAX_DICTIONARY ? XZ_MAX_DICTIONARY
                                                   : (uint32_t)size;
    lzma_filter filters[] = {{LZMA_FILTER_LZMA2, &options}, {LZMA_VLI_UNKNOWN, nullptr}};
    size_t packed = 0;
    lzma_ret result = lzma_stream_buffer_encode(filters, LZMA_CHECK_NONE, nullptr, data, size,
                                                codec->packed.data, &packed, size);
    return result == LZMA_OK ? packed : size;
}

/* Tries the filters below `filters` on a sample. Returns false if the data is not worth packing:
 * what the device has packed often is not. */
static bool choose_filter(struct codec *codec, const uint8_t *data, size_t size, unsigned filters,
                          enum block_filter *best)
{
    bool small = size <= (size_t)4 * SAMPLE_BYTES;
    if (small && filters == 1)
        return true;
    size_t sample_size = small ? size : SAMPLE_BYTES;
    const uint8_t *sample = data + (size - sample_size) / 8 * 4;
    size_t least = SIZE_MAX;
    for (unsigned filter = 0; filter < filters; filter++) {
        size_t packed = pack_zstd(codec, filtered(codec, filter, sample, sample_size), sample_size);
        if (packed < least) {
            least = packed;
            *best = filter;
        }
    }
    /* Packing a byte takes ten times as long as writing it, which a small gain does not repay. */
    return small || least < sample_size - sample_size / (filters == 1 ? 2 : 8);
}

const void *codec_pack(struct codec *codec, struct block *block, const void *data,
                       enum packing packing)
{
    size_t size = block->size;
    block->codec = CODEC_RAW;
    block->filter = FILTER_NONE;
    block->packed_size = block->size;
    if (!codec->compressor)
        codec->compressor = ZSTD_createCCtx();
    if (!size || size > BLOCK_MAX_PACKED_BYTES || !codec->compressor ||
        !bytes_reserve(&codec->packed, ZSTD_compressBound(size)))
        return data;

    bool try_filters = (packing == PACK_INTEGERS || packing == PACK_ARCHIVE) &&
                       bytes_reserve(&codec->filtered, size);
    enum block_filter filter = FILTER_NONE;
    bool promising = choose_filter(codec, data, size, try_filters ? FILTER_COUNT : 1, &filter);
    bool xz = packing == PACK_TEXT || packing == PACK_ARCHIVE;
    if (!promising && !xz)
        return data;

    const uint8_t *input = filtered(codec, filter, data, size);
    uint32_t preset = packing == PACK_TEXT ? XZ_TEXT_PRESET : XZ_ARCHIVE_PRESET;
    size_t packed = xz ? pack_xz(codec, input, size, preset) : pack_zstd(codec, input, size);
    if (packed >= size)
        return data;
    block->codec = xz ? CODEC_XZ : CODEC_ZSTD;
    block->filter = filter;
    block->packed_size = (uint32_t)packed;
    return codec->packed.data;
}

static bool unpack_zstd(struct codec *codec, const struct block *block, const void *packed,
                        uint8_t *out)
{
    if (!codec->decompressor)
        codec->decompressor = ZSTD_createDCtx();
    return codec->decompressor && ZSTD_decompressDCtx(codec->decompressor, out, block->size, packed,
                                                      block->packed_size) == block->size;
}

static bool unpack_xz(const struct block *block, const void *packed, uint8_t *out)
{
    uint64_t memory_limit = (uint64_t)2 * XZ_MAX_DICTIONARY;
    size_t read = 0, written = 0;
    return lzma_stream_buffer_decode(&memory_limit, 0, nullptr, packed, &read, block->packed_size,
                                     out, &written, block->size) == LZMA_OK &&
           written == block->size;
}

bool codec_unpack(struct codec *codec, const struct block *block, const void *packed, void *out)
{
    bool plain = block->filter == FILTER_NONE;
    if (!plain && !bytes_reserve(&codec->filtered, block->size))
        return false;
    uint8_t *target = plain ? out : codec->filtered.data;
    bool unpacked = block->codec == CODEC_XZ ? unpack_xz(block, packed, target)
                                             : unpack_zstd(codec, block, packed, target);
    if (unpacked && !plain)
        filter_undo(block->filter, target, block->size, out);
    return unpacked;
}
