/* The container: a file's header, its blocks, and the journal beside it. See docs/format.md. */
#ifndef CLTRAIL_BLOCKS_H
#define CLTRAIL_BLOCKS_H

#include <stddef.h>
#include <stdint.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "structs are written as they lie");

#define FORMAT_VERSION 1
#define FILE_MAGIC "\211cltrail"
#define FILE_SUFFIX ".cltrail"
#define JOURNAL_SUFFIX ".journal"
#define BLOCK_MAGIC 0x4b4c42f5u

/* Larger blocks are stored raw, so no block makes a reader allocate more than this or the size of
 * the file. */
#define BLOCK_MAX_PACKED_BYTES (32u << 20)
#define INDEX_MAX_ENTRIES 4096

struct file_header {
    char magic[8];
    uint32_t version;
    int32_t write_error; /* the errno that stopped the writer; the header is rewritten to say so */
    uint64_t run;        /* equal in the files of one run */
    uint64_t launches;   /* after a write error, how many the process made in all */
    uint64_t check;
};

#define BLOCK_TYPES(X)                                                                             \
    X(PROCESS, "process")                                                                          \
    X(DEVICE, "device") /* first: its number */                                                    \
    X(NOTE, "note")                                                                                \
    X(DATA, "data")         /* found by its key */                                                 \
    X(LAUNCHES, "launches") /* a log; first and count: the launches in it */                       \
    X(RESULTS, "results")   /* a log; first and count: a range around the launches it names */     \
    X(STORED, "stored")     /* empty; chunk `count` of stored buffer `first` is the data `key` */  \
    X(CHANNEL, "channel")   /* first: its tag; count: its calls */                                 \
    X(INDEX, "index")       /* first: the offset of the index block before it, or 0 */             \
    X(END, "end") /* empty; first: the last index block; count: 1 if the process closed it */

#define BLOCK_CODECS(X) X(RAW, "raw") X(ZSTD, "zstd") X(XZ, "xz")

#define BLOCK_TYPE_ENUM(id, name) BLOCK_##id,
#define BLOCK_CODEC_ENUM(id, name) CODEC_##id,
enum block_type { BLOCK_TYPES(BLOCK_TYPE_ENUM) BLOCK_TYPE_COUNT };
enum block_codec { BLOCK_CODECS(BLOCK_CODEC_ENUM) CODEC_COUNT };
enum block_filter { FILTER_NONE, FILTER_PLANES, FILTER_DELTA_PLANES, FILTER_COUNT };

static inline const char *block_type_name(enum block_type type)
{
#define BLOCK_NAME(id, name) name,
    static const char *const names[] = {BLOCK_TYPES(BLOCK_NAME)};
    return names[type];
}

static inline const char *block_codec_name(enum block_codec codec)
{
    static const char *const names[] = {BLOCK_CODECS(BLOCK_NAME)};
    return names[codec];
}

/* A block's header, and its entry in the index. */
struct block {
    uint32_t magic;
    uint8_t type, codec, filter, channel;
    uint32_t packed_size, size;
    uint64_t key; /* the hash of the unpacked contents */
    uint64_t first, count;
    union {
        uint64_t check;  /* in a header */
        uint64_t offset; /* in the index and in memory: where the header is */
    };
};

/* The unwritten end of a log, in a shared mapping of the journal. */
#define LOG_BYTES ((128u << 10) - 8)
enum { LOG_LAUNCHES, LOG_RESULTS, LOG_COUNT };

struct journal_log {
    /* The bytes used, and above them the check of those. One store commits a record. */
    _Atomic uint64_t state;
    uint8_t data[LOG_BYTES];
};

/* Never 0, which stands for "no block". */
static inline uint64_t content_key(const void *data, size_t size)
{
    uint64_t key = XXH3_64bits(data, size);
    return key ? key : 1;
}

static inline uint64_t file_header_check(const struct file_header *header)
{
    return XXH3_64bits(header, offsetof(struct file_header, check));
}

/* Seeded with the offset, so that no header within another block's contents can pass. */
static inline uint64_t block_check(const struct block *block, uint64_t offset)
{
    return XXH3_64bits_withSeed(block, offsetof(struct block, check), offset);
}

static inline uint32_t journal_check(uint32_t so_far, const void *record, size_t size)
{
    return (uint32_t)XXH3_64bits(record, size) + so_far * 0x9e3779b1u;
}

#endif
