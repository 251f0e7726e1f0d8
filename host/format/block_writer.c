#include "host/format/block_writer.h"

#include "host/format/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { RECENT_KEYS = 1 << 17, RECENT_PROBES = 8, SPARE_CODECS = 4 };
enum { SPOOLED_FILE_BYTES = 4 << 20 };

struct block_writer {
    pthread_mutex_t lock;
    char *path;
    int descriptor;
    struct stat identity;
    struct file_header header;
    _Atomic int error;
    uint64_t size, sealed_size;
    struct spool spool;
    atomic_bool is_behind; /* the spool holds blocks */

    uint64_t last_index;
    size_t entry_count;
    struct block entries[INDEX_MAX_ENTRIES];
    struct codec index_codec;

    _Atomic(struct codec *) spare_codecs[SPARE_CODECS];
    /* Forgetting a key costs only space, which is what lets this table have a fixed size. */
    _Atomic uint64_t recent[RECENT_KEYS];
};

bool file_size_allowed(uint64_t size)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

static bool is_our_file(const struct block_writer *writer, int descriptor)
{
    struct stat now;
    return fstat(descriptor, &now) == 0 && now.st_dev == writer->identity.st_dev &&
           now.st_ino == writer->identity.st_ino;
}

/* Keeps clear of the standard streams, which an app that started without them may yet write to. */
static int open_locked(const char *path, int flags)
{
    int descriptor = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | flags, 0600);
    if (descriptor >= 0 && descriptor <= STDERR_FILENO) {
        int low = descriptor;
        descriptor = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(low);
    }
    if (descriptor >= 0)
        flock(descriptor, LOCK_EX | LOCK_NB);
    return descriptor;
}

/* An app may close every descriptor and reuse our number for a file of its own. */
static int regain_descriptor(struct block_writer *writer)
{
    if (is_our_file(writer, writer->descriptor))
        return 0;
    writer->descriptor = open_locked(writer->path, 0);
    if (writer->descriptor < 0)
        return errno;
    if (is_our_file(writer, writer->descriptor))
        return 0;
    close(writer->descriptor);
    writer->descriptor = -1;
    return ESTALE;
}

static int write_header(struct block_writer *writer)
{
    writer->header.check = file_header_check(&writer->header);
    int error = file_size_allowed(sizeof writer->header) ? regain_descriptor(writer) : EFBIG;
    return error ? error : write_at(writer->descriptor, &writer->header, sizeof writer->header, 0);
}

static int catch_up(struct block_writer *writer)
{
    if (!writer->is_behind)
        return 0;
    int error = regain_descriptor(writer);
    if (!error)
        error = spool_flush(&writer->spool, writer->descriptor);
    writer->is_behind = false;
    return error;
}

/* Overwriting the header needs no new space, so it works on a full disk. */
static void fail_locked(struct block_writer *writer, int error)
{
    if (writer->error)
        return;
    catch_up(writer);
    writer->error = writer->header.write_error = error;
    write_header(writer);
}

static int write_block(struct block_writer *writer, const struct block *block, const void *packed)
{
    uint64_t offset = writer->size;
    bool may_wait =
        (block->type == BLOCK_DATA || block->type == BLOCK_STORED) && offset >= SPOOLED_FILE_BYTES;
    int error = may_wait ? 0 : catch_up(writer);
    writer->is_behind = may_wait;
    if (!error)
        error = regain_descriptor(writer);
    struct iovec parts[] = {{(void *)block, sizeof *block}, {(void *)packed, block->packed_size}};
    for (struct iovec *part = parts; part < parts + 2 && !error; offset += part++->iov_len)
        error = may_wait ? spool_add(&writer->spool, writer->descriptor, part->iov_base,
                                     part->iov_len, offset)
                         : write_at(writer->descriptor, part->iov_base, part->iov_len, offset);
    return error;
}

static bool append(struct block_writer *writer, struct block *block, const void *packed)
{
    if (writer->error)
        return false;
    uint64_t offset = writer->size, end = offset + sizeof *block + block->packed_size;
    block->magic = BLOCK_MAGIC;
    block->check = block_check(block, offset);
    int error = file_size_allowed(end) ? write_block(writer, block, packed) : EFBIG;
    if (error) {
        fail_locked(writer, error);
        return false;
    }
    block->offset = offset;
    writer->size = end;
    return true;
}

static void write_index(struct block_writer *writer)
{
    size_t size = writer->entry_count * sizeof *writer->entries;
    struct block index = {.type = BLOCK_INDEX,
                          .size = (uint32_t)size,
                          .key = content_key(writer->entries, size),
                          .first = writer->last_index};
    writer->entry_count = 0;
    if (append(writer, &index,
               codec_pack(&writer->index_codec, &index, writer->entries, PACK_FAST)))
        writer->last_index = index.offset;
}

/* The slot that holds the key, or else the one to put it in. */
static _Atomic uint64_t *recent_slot(struct block_writer *writer, uint64_t key)
{
    for (uint64_t probe = 0; probe < RECENT_PROBES; probe++) {
        _Atomic uint64_t *slot = &writer->recent[(key + probe) % RECENT_KEYS];
        uint64_t held = *slot;
        if (held == key || !held)
            return slot;
    }
    return &writer->recent[key % RECENT_KEYS];
}

/* 0 for a block that is written even if it equals another. */
static uint64_t block_identity(const struct block *block)
{
    return block->type == BLOCK_DATA || block->type == BLOCK_NOTE ? block->key + block->type : 0;
}

static bool is_recent(struct block_writer *writer, const struct block *block)
{
    uint64_t identity = block_identity(block);
    return identity && *recent_slot(writer, identity) == identity;
}

bool block_writer_holds(struct block_writer *writer, uint64_t key)
{
    return is_recent(writer, &(struct block){.type = BLOCK_DATA, .key = key});
}

static struct codec *borrow_codec(struct block_writer *writer)
{
    for (size_t i = 0; i < SPARE_CODECS; i++) {
        struct codec *codec = atomic_exchange(&writer->spare_codecs[i], nullptr);
        if (codec)
            return codec;
    }
    return calloc(1, sizeof(struct codec));
}

static void free_codec(struct codec *codec)
{
    if (codec)
        codec_release(codec);
    free(codec);
}

static void return_codec(struct block_writer *writer, struct codec *codec)
{
    for (size_t i = 0; i < SPARE_CODECS && codec; i++)
        codec = atomic_exchange(&writer->spare_codecs[i], codec);
    free_codec(codec);
}

struct block_writer *block_writer_create(const char *path, const struct file_header *header)
{
    struct block_writer *writer = calloc(1, sizeof *writer);
    if (!writer)
        return nullptr;
    pthread_mutex_init(&writer->lock, nullptr);
    writer->header = *header;
    memcpy(writer->header.magic, FILE_MAGIC, sizeof writer->header.magic);
    writer->header.version = FORMAT_VERSION;
    writer->size = sizeof writer->header;
    writer->path = strdup(path);
    writer->descriptor = writer->path ? open_locked(path, O_CREAT | O_EXCL) : -1;
    int error = writer->descriptor < 0 || fstat(writer->descriptor, &writer->identity) != 0
                    ? errno
                    : write_header(writer);
    if (!error)
        return writer;
    block_writer_close(writer, false);
    errno = error;
    return nullptr;
}

int block_writer_close(struct block_writer *writer, bool sync)
{
    block_writer_flush(writer);
    free(writer->spool.pages);
    int error = writer->error;
    if (is_our_file(writer, writer->descriptor)) {
        if (sync && fsync(writer->descriptor) != 0 && !error)
            error = errno;
        close(writer->descriptor);
    }
    for (size_t i = 0; i < SPARE_CODECS; i++)
        free_codec(writer->spare_codecs[i]);
    codec_release(&writer->index_codec);
    pthread_mutex_destroy(&writer->lock);
    free(writer->path);
    free(writer);
    return error;
}

bool block_writer_is_behind(const struct block_writer *writer)
{
    return writer->is_behind;
}

void block_writer_flush(struct block_writer *writer)
{
    if (!writer->is_behind)
        return;
    pthread_mutex_lock(&writer->lock);
    int error = catch_up(writer);
    if (error)
        fail_locked(writer, error);
    pthread_mutex_unlock(&writer->lock);
}

int block_writer_error(const struct block_writer *writer)
{
    return writer->error;
}

void block_writer_fail(struct block_writer *writer, int error)
{
    pthread_mutex_lock(&writer->lock);
    fail_locked(writer, error);
    pthread_mutex_unlock(&writer->lock);
}

bool block_writer_add_packed(struct block_writer *writer, struct block block, const void *packed)
{
    pthread_mutex_lock(&writer->lock);
    bool written = append(writer, &block, packed);
    if (written) {
        uint64_t identity = block_identity(&block);
        if (identity)
            *recent_slot(writer, identity) = identity;
        writer->entries[writer->entry_count++] = block;
        if (writer->entry_count == INDEX_MAX_ENTRIES)
            write_index(writer);
    }
    pthread_mutex_unlock(&writer->lock);
    return written;
}

uint64_t block_writer_add(struct block_writer *writer, struct block block, const void *data,
                          size_t size, enum packing packing)
{
    if (size > UINT32_MAX)
        block_writer_fail(writer, EOVERFLOW);
    if (writer->error)
        return 0;
    block.size = (uint32_t)size;
    block.key = content_key(data, size);
    return block_writer_add_keyed(writer, block, data, packing);
}

uint64_t block_writer_add_keyed(struct block_writer *writer, struct block block, const void *data,
                                enum packing packing)
{
    if (is_recent(writer, &block))
        return block.key;

    struct codec *codec = borrow_codec(writer);
    if (!codec) {
        block_writer_fail(writer, ENOMEM);
        return 0;
    }
    const void *packed = codec_pack(codec, &block, data, packing);
    bool written = block_writer_add_packed(writer, block, packed);
    return_codec(writer, codec);
    return written ? block.key : 0;
}

void block_writer_seal(struct block_writer *writer, bool complete, uint64_t launches)
{
    pthread_mutex_lock(&writer->lock);
    if (writer->size != writer->sealed_size) {
        write_index(writer);
        struct block end = {.type = BLOCK_END, .first = writer->last_index, .count = complete};
        /* What follows overwrites it, so that no cut file ends as a whole one does. */
        if (append(writer, &end, nullptr))
            writer->size = end.offset;
        writer->sealed_size = writer->size;
    }
    if (writer->error) {
        writer->header.launches = launches;
        write_header(writer);
    }
    pthread_mutex_unlock(&writer->lock);
}
