#include "host/format/block_reader.h"

#include "host/format/records.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SEARCH_BYTES = 32768 };

/* Without O_NONBLOCK, a named pipe in a trace would hang the reader. */
static int open_for_reading(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

static bool read_fully(int descriptor, void *out, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(descriptor, (char *)out + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return false;
    }
    return true;
}

static bool read_at(const struct block_file *file, void *out, size_t size, uint64_t offset)
{
    if (file->descriptor >= 0)
        return read_fully(file->descriptor, out, size, offset);
    int descriptor = open_for_reading(file->path);
    if (descriptor < 0)
        return false;
    bool good = read_fully(descriptor, out, size, offset);
    close(descriptor);
    return good;
}

static bool well_formed(const struct block *block)
{
    if (block->magic != BLOCK_MAGIC || block->type >= BLOCK_TYPE_COUNT)
        return false;
    if (block->codec == CODEC_RAW)
        return block->filter == FILTER_NONE && block->size == block->packed_size;
    return block->codec < CODEC_COUNT && block->filter < FILTER_COUNT &&
           block->packed_size < block->size && block->size <= BLOCK_MAX_PACKED_BYTES;
}

static uint64_t block_end(const struct block *block)
{
    return block->offset + sizeof *block + block->packed_size;
}

static bool accept_header(struct block *block, uint64_t offset)
{
    bool good = well_formed(block) && block->check == block_check(block, offset);
    block->offset = offset;
    return good;
}

static bool read_header(const struct block_file *file, uint64_t offset, struct block *block)
{
    return offset < file->size && read_at(file, block, sizeof *block, offset) &&
           accept_header(block, offset);
}

static void note_damage(struct block_file *file, uint64_t offset)
{
    if (!file->damaged_parts++)
        file->first_damage = offset;
}

static bool refuse(char *error, const char *why)
{
    snprintf(error, BLOCK_FILE_ERROR_BYTES, "%s", why);
    return false;
}

static bool check_header(struct block_file *file, char *error)
{
    struct file_header *header = &file->header;
    if (!file->size)
        return refuse(error, "is empty; the disk may have been full");
    size_t size = file->size < sizeof *header ? file->size : sizeof *header;
    size_t magic_size = size < sizeof header->magic ? size : sizeof header->magic;
    bool has_magic = read_at(file, header, size, 0) && !memcmp(header, FILE_MAGIC, magic_size);
    if (has_magic && size < sizeof *header)
        return refuse(error, "is cut off within its header");
    bool intact = has_magic && header->check == file_header_check(header);
    if (has_magic && header->version > FORMAT_VERSION) {
        snprintf(error, BLOCK_FILE_ERROR_BYTES,
                 "has format version %u, from a newer cltrail%s; this one reads up to version %d",
                 header->version, intact ? "" : " (or is damaged)", FORMAT_VERSION);
        return false;
    }
    if (intact)
        return true;
    struct block first;
    if (!has_magic && !read_header(file, sizeof *header, &first))
        return refuse(error, "is not a cltrail trace");
    *header = (struct file_header){};
    note_damage(file, 0);
    return true;
}

bool block_file_peek(struct block_file *file, const char *path, char error[BLOCK_FILE_ERROR_BYTES])
{
    *file = (struct block_file){.path = strdup(path)};
    file->descriptor = file->path ? open_for_reading(path) : -1;
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0) {
        snprintf(error, BLOCK_FILE_ERROR_BYTES, "cannot be read: %m");
        return false;
    }
    if (!S_ISREG(status.st_mode))
        return refuse(error, "is not a regular file");
    file->size = (uint64_t)status.st_size;
    /* A writer holds the lock. Where there are no locks, nothing is known. */
    file->being_written = flock(file->descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    flock(file->descriptor, LOCK_UN);
    return check_header(file, error);
}

/* Adds an index block's entries, last first. They must lie in order, ending at or before *limit. */
static bool add_entries(const struct block_file *file, const struct block *index,
                        struct codec *codec, struct bytes *list, uint64_t *limit)
{
    size_t count = index->size / sizeof *index;
    if (index->type != BLOCK_INDEX || index->size % sizeof *index || count > INDEX_MAX_ENTRIES ||
        index->offset >= *limit || block_end(index) > *limit)
        return false;
    struct block *entries = malloc(index->size + 1);
    bool good = entries && block_file_read(file, index, codec, entries);
    *limit = index->offset;
    while (good && count--) {
        const struct block *entry = &entries[count];
        good = well_formed(entry) && entry->offset < *limit && block_end(entry) <= *limit;
        *limit = entry->offset;
        put_raw(list, entry, sizeof *entry);
    }
    free(entries);
    return good;
}

static bool list_from_index(struct block_file *file, struct bytes *list)
{
    struct block end, index;
    if (file->size < sizeof file->header + sizeof end ||
        !read_header(file, file->size - sizeof end, &end) || end.type != BLOCK_END)
        return false;
    file->complete = end.count == 1;
    struct codec codec = {};
    uint64_t limit = end.offset, at = end.first;
    while (at && read_header(file, at, &index) && add_entries(file, &index, &codec, list, &limit))
        at = index.first;
    codec_release(&codec);
    if (at) {
        note_damage(file, at);
        return false;
    }
    struct block *blocks = (struct block *)list->data;
    for (size_t low = 0, high = list->size / sizeof *blocks; low + 1 < high; low++, high--) {
        struct block swapped = blocks[low];
        blocks[low] = blocks[high - 1];
        blocks[high - 1] = swapped;
    }
    return true;
}

/* The offset of the next good header, or the file's size. */
static uint64_t find_header(const struct block_file *file, uint64_t from)
{
    uint8_t window[SEARCH_BYTES];
    struct block block;
    while (from + sizeof block <= file->size) {
        size_t size = file->size - from < sizeof window ? file->size - from : sizeof window;
        if (!read_at(file, window, size, from))
            break;
        for (size_t at = 0; at + sizeof block <= size; at++, from++) {
            if (window[at] != (uint8_t)BLOCK_MAGIC)
                continue;
            memcpy(&block, window + at, sizeof block);
            if (accept_header(&block, from))
                return from;
        }
    }
    return file->size;
}

/* A last block that is cut short is what a crash leaves, and counts as no damage. */
static void list_by_scanning(struct block_file *file, struct bytes *list)
{
    list->size = 0;
    struct block block;
    for (uint64_t at = sizeof file->header; at + sizeof block <= file->size;) {
        if (!read_header(file, at, &block)) {
            note_damage(file, at);
            at = find_header(file, at + 1);
            continue;
        }
        at = block_end(&block);
        if (at <= file->size && block.type != BLOCK_INDEX && block.type != BLOCK_END)
            put_raw(list, &block, sizeof block);
    }
}

/* Checks a log's entries and describes them as a block. */
static bool describe_log(const struct journal_log *log, struct block *block)
{
    uint64_t state = log->state, launch = 0, highest = 0;
    block->size = block->packed_size = (uint32_t)state;
    if (block->size > LOG_BYTES)
        return false;
    block->first = UINT64_MAX;
    uint32_t check = 0;
    struct cursor in = cursor_over(log->data, block->size);
    while (cursor_left(&in)) {
        const uint8_t *entry = in.at;
        get_log_entry(&in, &launch);
        check = journal_check(check, entry, (size_t)(in.at - entry));
        block->first = launch < block->first ? launch : block->first;
        highest = launch > highest ? launch : highest;
    }
    block->count = highest - block->first + 1;
    block->key = content_key(log->data, block->size);
    return !in.failed && check == state >> 32;
}

static void read_journal(struct block_file *file, struct block tails[LOG_COUNT])
{
    char *path;
    if (asprintf(&path, "%s" JOURNAL_SUFFIX, file->path) < 0)
        return;
    int descriptor = open_for_reading(path);
    file->journal_damaged = descriptor < 0 && errno != ENOENT && errno != ENAMETOOLONG;
    free(path);
    if (descriptor < 0)
        return;
    struct journal_log *log = malloc(sizeof *log);
    for (unsigned i = 0; i < LOG_COUNT; i++) {
        struct block tail = {.type = i == LOG_LAUNCHES ? BLOCK_LAUNCHES : BLOCK_RESULTS};
        if (log && read_fully(descriptor, log, sizeof *log, i * sizeof *log) &&
            describe_log(log, &tail)) {
            tails[i] = tail;
            put_raw(&file->journal[i], log->data, tail.size);
        } else {
            file->journal_damaged = true;
        }
    }
    free(log);
    close(descriptor);
}

static bool is_listed(const struct bytes *list, const struct block *block)
{
    const struct block *blocks = (const struct block *)list->data;
    for (size_t i = list->size / sizeof *blocks; i-- > 0;)
        if (blocks[i].type == block->type)
            return blocks[i].key == block->key;
    return false;
}

bool block_file_list(struct block_file *file)
{
    /* The journal comes first: what a live writer then takes out of it will be in the file. */
    struct block tails[LOG_COUNT] = {};
    read_journal(file, tails);
    struct stat status;
    if (fstat(file->descriptor, &status) == 0)
        file->size = (uint64_t)status.st_size;

    struct bytes list = {};
    if (!list_from_index(file, &list))
        list_by_scanning(file, &list);
    for (unsigned i = 0; i < LOG_COUNT; i++) {
        list.failed |= file->journal[i].failed;
        if (!tails[i].size || is_listed(&list, &tails[i]))
            continue;
        tails[i].offset = file->size + i;
        put_raw(&list, &tails[i], sizeof tails[i]);
        file->complete = false;
    }
    file->blocks = (struct block *)list.data;
    file->block_count = list.size / sizeof *file->blocks;
    return !list.failed;
}

void block_file_close(struct block_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    for (unsigned i = 0; i < LOG_COUNT; i++)
        free(file->journal[i].data);
    free(file->blocks);
    free(file->path);
}

bool block_file_read_packed(const struct block_file *file, const struct block *block, void *out)
{
    if (block->offset < file->size)
        return read_at(file, out, block->packed_size, block->offset + sizeof *block);
    memcpy(out, file->journal[block->offset - file->size].data, block->size);
    return true;
}

bool block_file_read(const struct block_file *file, const struct block *block, struct codec *codec,
                     void *out)
{
    bool read = block->codec == CODEC_RAW
                    ? block_file_read_packed(file, block, out)
                    : bytes_reserve(&codec->packed, block->packed_size) &&
                          block_file_read_packed(file, block, codec->packed.data) &&
                          codec_unpack(codec, block, codec->packed.data, out);
    return read && content_key(out, block->size) == block->key;
}

bool block_file_header_intact(const struct block_file *file, const struct block *block)
{
    struct block header;
    return block->offset >= file->size ||
           (read_header(file, block->offset, &header) && !memcmp(&header, block, sizeof header));
}
