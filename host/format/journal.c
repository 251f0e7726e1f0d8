#include "host/format/journal.h"

#include "host/format/records.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define JOURNAL_BYTES (LOG_COUNT * sizeof(struct journal_log))

struct position {
    uint32_t used, check;
    uint64_t last, lowest, highest; /* launches named so far */
};

struct log {
    pthread_mutex_t lock;
    struct journal_log *tail;    /* null until the first entry after a drain */
    struct position now, before; /* the latest entry */
    struct bytes body;
};

struct journal {
    struct block_writer *blocks;
    char *path;
    pthread_mutex_t mapping_lock; /* taken after a log's lock */
    struct journal_log *mapping;
    struct log logs[LOG_COUNT];
    _Atomic uint64_t launches;
};

/* A store to a page that has no disk space raises SIGBUS, so the space is claimed first, and a
 * copy-on-write file system is asked to overwrite it in place. */
static void *map_file(const char *path)
{
    if (!file_size_allowed(JOURNAL_BYTES))
        return MAP_FAILED;
    int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return MAP_FAILED;
    int flags = 0;
    if (ioctl(descriptor, FS_IOC_GETFLAGS, &flags) == 0) {
        flags |= FS_NOCOW_FL;
        ioctl(descriptor, FS_IOC_SETFLAGS, &flags);
    }
    void *mapping = MAP_FAILED;
    if (posix_fallocate(descriptor, 0, JOURNAL_BYTES) == 0)
        mapping = mmap(nullptr, JOURNAL_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    if (mapping == MAP_FAILED)
        unlink(path);
    return mapping;
}

static struct journal_log *map_journal(struct journal *journal)
{
    void *mapping = map_file(journal->path);
    if (mapping != MAP_FAILED)
        return mapping;
    static const char note[] = "there was no room for a journal, or its file system cannot map "
                               "files, so a crash would have lost the latest launches";
    block_writer_add(journal->blocks, (struct block){.type = BLOCK_NOTE}, note, strlen(note),
                     PACK_FAST);
    mapping =
        mmap(nullptr, JOURNAL_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return mapping == MAP_FAILED ? nullptr : mapping;
}

static bool find_tail(struct journal *journal, unsigned which)
{
    pthread_mutex_lock(&journal->mapping_lock);
    if (!journal->mapping)
        journal->mapping = map_journal(journal);
    if (journal->mapping)
        journal->logs[which].tail = &journal->mapping[which];
    pthread_mutex_unlock(&journal->mapping_lock);
    return journal->logs[which].tail;
}

static bool write_log(struct journal *journal, unsigned which, uint64_t lowest, uint64_t highest,
                      const void *data, size_t size)
{
    struct block block = {.type = which == LOG_LAUNCHES ? BLOCK_LAUNCHES : BLOCK_RESULTS,
                          .first = lowest,
                          .count = highest - lowest + 1};
    return block_writer_add(journal->blocks, block, data, size, PACK_FAST);
}

static void move_to(struct log *log, struct position position)
{
    log->before = log->now;
    log->now = position;
    atomic_store_explicit(&log->tail->state, (uint64_t)position.check << 32 | position.used,
                          memory_order_release);
}

/* A crash between the two steps leaves the entries in both places, which readers allow for. */
static bool empty_tail(struct journal *journal, unsigned which)
{
    struct log *log = &journal->logs[which];
    if (!log->now.used)
        return true;
    if (!write_log(journal, which, log->now.lowest, log->now.highest, log->tail->data,
                   log->now.used))
        return false;
    move_to(log, (struct position){});
    return true;
}

static void write_alone(struct journal *journal, unsigned which, uint64_t launch)
{
    struct bytes *body = &journal->logs[which].body;
    uint8_t head[LOG_ENTRY_HEAD_BYTES];
    size_t head_size = (size_t)(log_entry_head_write(head, 0, launch, body->size) - head);
    memmove(body->data + head_size, body->data, body->size);
    memcpy(body->data, head, head_size);
    write_log(journal, which, launch, launch, body->data, head_size + body->size);
}

static void add_entry(struct journal *journal, unsigned which, uint64_t launch)
{
    struct log *log = &journal->logs[which];
    if (block_writer_error(journal->blocks))
        return;
    if (log->body.failed || !bytes_reserve(&log->body, LOG_ENTRY_HEAD_BYTES) ||
        (!log->tail && !find_tail(journal, which))) {
        block_writer_fail(journal->blocks, ENOMEM);
        return;
    }
    size_t room = LOG_ENTRY_HEAD_BYTES + log->body.size;
    if (room > LOG_BYTES - log->now.used && !empty_tail(journal, which))
        return;
    if (room > LOG_BYTES) {
        write_alone(journal, which, launch);
        return;
    }
    struct position next = log->now;
    if (!next.used || launch < next.lowest)
        next.lowest = launch;
    if (!next.used || launch > next.highest)
        next.highest = launch;

    uint8_t *entry = log->tail->data + next.used;
    uint8_t *body = log_entry_head_write(entry, next.last, launch, log->body.size);
    memcpy(body, log->body.data, log->body.size);
    size_t size = (size_t)(body - entry) + log->body.size;
    next.check = journal_check(next.check, entry, size);
    next.used += (uint32_t)size;
    next.last = launch;
    move_to(log, next);
}

struct bytes *journal_begin(struct journal *journal, unsigned log)
{
    pthread_mutex_lock(&journal->logs[log].lock);
    journal->logs[log].body.size = 0;
    return &journal->logs[log].body;
}

uint64_t journal_commit_launch(struct journal *journal)
{
    uint64_t launch = journal->launches++;
    add_entry(journal, LOG_LAUNCHES, launch);
    pthread_mutex_unlock(&journal->logs[LOG_LAUNCHES].lock);
    return launch;
}

void journal_commit_result(struct journal *journal, uint64_t launch)
{
    add_entry(journal, LOG_RESULTS, launch);
    pthread_mutex_unlock(&journal->logs[LOG_RESULTS].lock);
}

bool journal_retract_launch(struct journal *journal, uint64_t launch)
{
    struct log *log = &journal->logs[LOG_LAUNCHES];
    pthread_mutex_lock(&log->lock);
    bool latest = launch + 1 == journal->launches && log->now.last == launch &&
                  log->now.used > log->before.used;
    if (latest) {
        move_to(log, log->before);
        journal->launches--;
    }
    pthread_mutex_unlock(&log->lock);
    return latest;
}

uint64_t journal_launch_count(const struct journal *journal)
{
    return journal->launches;
}

void journal_drain(struct journal *journal)
{
    bool emptied = true;
    for (unsigned log = 0; log < LOG_COUNT; log++) {
        pthread_mutex_lock(&journal->logs[log].lock);
        emptied &= empty_tail(journal, log);
    }
    bool remove = emptied && journal->mapping;
    if (remove) {
        unlink(journal->path);
        munmap(journal->mapping, JOURNAL_BYTES);
        journal->mapping = nullptr;
    }
    for (unsigned log = 0; log < LOG_COUNT; log++) {
        if (remove)
            journal->logs[log].tail = nullptr;
        pthread_mutex_unlock(&journal->logs[log].lock);
    }
}

struct journal *journal_new(struct block_writer *blocks, const char *trace_path)
{
    struct journal *journal = calloc(1, sizeof *journal);
    if (!journal || asprintf(&journal->path, "%s" JOURNAL_SUFFIX, trace_path) < 0) {
        free(journal);
        return nullptr;
    }
    journal->blocks = blocks;
    pthread_mutex_init(&journal->mapping_lock, nullptr);
    for (unsigned log = 0; log < LOG_COUNT; log++)
        pthread_mutex_init(&journal->logs[log].lock, nullptr);
    return journal;
}

void journal_free(struct journal *journal)
{
    if (!journal)
        return;
    if (journal->mapping)
        munmap(journal->mapping, JOURNAL_BYTES);
    for (unsigned log = 0; log < LOG_COUNT; log++) {
        pthread_mutex_destroy(&journal->logs[log].lock);
        free(journal->logs[log].body.data);
    }
    pthread_mutex_destroy(&journal->mapping_lock);
    free(journal->path);
    free(journal);
}
