#include "host/format/writer.h"

#include "host/format/backlog.h"
#include "host/format/journal.h"
#include "host/format/trace_files.h"
#include "host/format/writer_open.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/stat.h>

enum {
    RUN_BYTES = 256 << 10, /* what a reader unpacks to get at one work-group */
    INLINE_RUN_BYTES = 1024,
    MAX_NAME_ATTEMPTS = 10000,
};

struct trace_writer {
    struct block_writer *blocks;
    struct journal *journal;
    struct backlog *backlog;
    _Atomic uint64_t stored;
    _Atomic uint32_t devices;
};

static void restore_errno(const int *saved)
{
    errno = *saved;
}

#define KEEP_ERRNO const int saved_errno __attribute__((cleanup(restore_errno), unused)) = errno

static uint64_t add_data(struct trace_writer *writer, const void *data, size_t size,
                         enum packing packing)
{
    return block_writer_add(writer->blocks, (struct block){.type = BLOCK_DATA}, data, size,
                            packing);
}

/* Writes the bytes and frees them. */
static uint64_t add_built(struct trace_writer *writer, struct block block, struct bytes *bytes)
{
    if (bytes->failed)
        block_writer_fail(writer->blocks, ENOMEM);
    uint64_t key = block_writer_add(writer->blocks, block, bytes->data, bytes->size, PACK_FAST);
    free(bytes->data);
    return key;
}

/* Names can collide: a pid is kept through exec, and repeats across hosts and containers. */
static char *file_path(const char *directory, const struct cltrail_process *process, int attempt)
{
    char rank[32] = "", suffix[16] = "", *path;
    if (process->rank >= 0)
        snprintf(rank, sizeof rank, RANK_PREFIX_FORMAT, process->rank);
    if (attempt)
        snprintf(suffix, sizeof suffix, "-%d", attempt + 1);
    if (asprintf(&path, "%s/%spid-%u%s" FILE_SUFFIX, directory, rank, process->pid, suffix) < 0)
        return nullptr;
    return path;
}

static bool create_files(struct trace_writer *writer, const char *directory, uint64_t run,
                         const struct cltrail_process *process)
{
    for (int attempt = 0; attempt < MAX_NAME_ATTEMPTS; attempt++) {
        char *path = file_path(directory, process, attempt);
        if (!path)
            break;
        writer->blocks = block_writer_create(path, &(struct file_header){.run = run});
        if (writer->blocks && (writer->backlog = backlog_new(writer->blocks)))
            writer->journal = journal_new(writer->blocks, path);
        free(path);
        if (writer->blocks || errno != EEXIST)
            break;
    }
    return writer->journal;
}

bool make_private_directory(const char *path)
{
    char *copy = strdup(path);
    if (!copy)
        return false;
    for (char *slash = strchr(copy, '/'); slash; slash = strchr(slash + 1, '/')) {
        if (!slash[strspn(slash, "/")])
            break;
        *slash = '\0';
        mkdir(copy, 0777);
        *slash = '/';
    }
    free(copy);
    return mkdir(path, 0700) == 0 || errno == EEXIST;
}

struct trace_writer *trace_writer_create(const char *directory, uint64_t run,
                                         const struct cltrail_process *process)
{
    /* Absolute, since the app may change its working directory. */
    char *absolute = make_private_directory(directory) ? realpath(directory, nullptr) : nullptr;
    struct trace_writer *writer = absolute ? calloc(1, sizeof *writer) : nullptr;
    bool created = writer && create_files(writer, absolute, run, process);
    free(absolute);
    if (!created) {
        KEEP_ERRNO;
        if (writer && writer->blocks) {
            backlog_free(writer->backlog);
            block_writer_close(writer->blocks, false);
        }
        free(writer);
        return nullptr;
    }
    struct bytes bytes = {};
    put_process(&bytes, process);
    add_built(writer, (struct block){.type = BLOCK_PROCESS}, &bytes);
    return writer;
}

struct block_writer *trace_writer_blocks(struct trace_writer *writer)
{
    return writer->blocks;
}

void trace_writer_seal(struct trace_writer *writer)
{
    if (!writer)
        return;
    KEEP_ERRNO;
    backlog_wait(writer->backlog);
    journal_drain(writer->journal);
    block_writer_seal(writer->blocks, true, journal_launch_count(writer->journal));
}

void trace_writer_close(struct trace_writer *writer)
{
    if (!writer)
        return;
    KEEP_ERRNO;
    trace_writer_seal(writer);
    backlog_free(writer->backlog);
    journal_free(writer->journal);
    block_writer_close(writer->blocks, false);
    free(writer);
}

bool trace_writer_is_behind(const struct trace_writer *writer)
{
    return writer && (!backlog_is_empty(writer->backlog) || block_writer_is_behind(writer->blocks));
}

void trace_writer_flush(struct trace_writer *writer)
{
    if (!writer)
        return;
    KEEP_ERRNO;
    backlog_wait(writer->backlog);
    block_writer_flush(writer->blocks);
}

int trace_writer_error(const struct trace_writer *writer)
{
    return writer ? block_writer_error(writer->blocks) : 0;
}

uint32_t trace_write_device(struct trace_writer *writer, const struct cltrail_device *device)
{
    if (!writer)
        return 0;
    KEEP_ERRNO;
    uint32_t number = writer->devices++;
    struct bytes bytes = {};
    put_device(&bytes, device);
    add_built(writer, (struct block){.type = BLOCK_DEVICE, .first = number}, &bytes);
    return number;
}

void trace_write_note(struct trace_writer *writer, const char *text)
{
    if (!writer)
        return;
    KEEP_ERRNO;
    block_writer_add(writer->blocks, (struct block){.type = BLOCK_NOTE}, text,
                     strnlen(text, RECORD_MAX_TEXT_BYTES), PACK_FAST);
}

uint64_t trace_write_program(struct trace_writer *writer, struct field program,
                             struct field sources)
{
    if (!writer)
        return 0;
    KEEP_ERRNO;
    struct bytes manifest = {};
    put_u64(&manifest, add_data(writer, program.data, program.size, PACK_TEXT));
    for (size_t i = 0;; i++) {
        struct field name = field_find(sources, "name", i), text = field_find(sources, "text", i);
        if (!name.data || !text.data)
            break;
        put_raw(&manifest, name.data, strnlen(name.data, name.size));
        put_text(&manifest, "");
        put_u64(&manifest, add_data(writer, text.data, text.size, PACK_TEXT));
    }
    uint64_t key = add_built(writer, (struct block){.type = BLOCK_DATA}, &manifest);
    block_writer_flush(writer->blocks);
    return key;
}

uint64_t trace_write_launch(struct trace_writer *writer, const struct trace_launch *launch)
{
    if (!writer)
        return 0;
    KEEP_ERRNO;
    uint64_t allocations = 0;
    if (launch->allocation_count) {
        allocations = add_data(writer, launch->allocations,
                               launch->allocation_count * sizeof *launch->allocations, PACK_FAST);
        block_writer_flush(writer->blocks);
    }
    put_launch(journal_begin(writer->journal, LOG_LAUNCHES), launch, allocations);
    return journal_commit_launch(writer->journal);
}

void trace_write_outcome(struct trace_writer *writer, uint64_t launch,
                         const struct trace_outcome *outcome)
{
    if (!writer || (outcome->refused && journal_retract_launch(writer->journal, launch)))
        return;
    KEEP_ERRNO;
    put_outcome(journal_begin(writer->journal, LOG_RESULTS), launch, outcome);
    journal_commit_result(writer->journal, launch);
}

/* How many entries go into the next run, and its size. */
static size_t measure_run(const ct_entry *entries, size_t count, size_t *size)
{
    size_t taken = 0;
    for (*size = 0; taken < count; taken++) {
        size_t more = entries[taken].words ? (entries[taken].words + (size_t)1) * 4 : 0;
        if (*size && *size + more > RUN_BYTES)
            break;
        *size += more;
    }
    return taken;
}

static void put_spans(struct bytes *out, uint64_t first_group, const ct_entry *entries,
                      size_t count)
{
    uint64_t last_end = 0;
    for (size_t start = 0, end; start < count; start = end + 1) {
        for (end = start; end < count && entries[end].words;)
            end++;
        if (end == start)
            continue;
        put_varint(out, first_group + start - last_end);
        put_varint(out, end - start);
        last_end = first_group + end;
    }
}

/* Records are put in the order of their groups. The device's order varies from launch to launch,
 * and would hide that two launches are equal. */
static void put_records(struct bytes *out, const ct_entry *entries, size_t count,
                        const uint32_t *records)
{
    for (size_t i = 0; i < count; i++)
        if (entries[i].words)
            put_raw(out, &entries[i].words, sizeof entries[i].words);
    for (size_t i = 0; i < count; i++)
        if (entries[i].words)
            put_raw(out, records + entries[i].start, entries[i].words * sizeof *records);
}

void trace_write_groups(struct trace_writer *writer, uint64_t launch, uint64_t first_group,
                        size_t count, const ct_entry *entries, const uint32_t *records)
{
    if (!writer)
        return;
    KEEP_ERRNO;
    struct bytes small = {}, spans = {};
    for (size_t at = 0, taken, size; at < count; at += taken) {
        taken = measure_run(entries + at, count - at, &size);
        small.size = spans.size = 0;
        if (!size)
            break;
        put_spans(&spans, first_group + at, entries + at, taken);
        struct run run = {.size = size, .spans = spans.data, .spans_size = spans.size};
        struct parcel *parcel = size > INLINE_RUN_BYTES ? backlog_take(writer->backlog) : nullptr;
        struct bytes *data = parcel ? &parcel->bytes : &small;
        if (bytes_reserve(data, size))
            put_records(data, entries + at, taken, records);
        if (parcel)
            run.key = backlog_put(writer->backlog, parcel, PACK_FAST);
        else
            run.data = small.data;
        if (small.failed || spans.failed) {
            block_writer_fail(writer->blocks, ENOMEM);
            break;
        }
        put_run(journal_begin(writer->journal, LOG_RESULTS), &run);
        journal_commit_result(writer->journal, launch);
    }
    free(small.data);
    free(spans.data);
}

uint64_t trace_new_stored(struct trace_writer *writer)
{
    return writer ? ++writer->stored : 0;
}

void trace_write_stored(struct trace_writer *writer, uint64_t stored, uint64_t offset,
                        const void *data, size_t size)
{
    if (!writer)
        return;
    KEEP_ERRNO;
    for (size_t at = 0; at < size; at += TRACE_CHUNK_BYTES) {
        size_t chunk_size = size - at < TRACE_CHUNK_BYTES ? size - at : TRACE_CHUNK_BYTES;
        struct parcel *parcel = backlog_take(writer->backlog);
        put_raw(&parcel->bytes, (const char *)data + at, chunk_size);
        struct block chunk = {
            .type = BLOCK_STORED,
            .key = backlog_put(writer->backlog, parcel, PACK_INTEGERS),
            .first = stored,
            .count = (offset + at) / TRACE_CHUNK_BYTES,
        };
        block_writer_add_packed(writer->blocks, chunk, nullptr);
    }
}

void trace_write_channel(struct trace_writer *writer, unsigned channel, uint64_t tag,
                         uint64_t calls, const void *data, size_t size)
{
    if (!writer)
        return;
    KEEP_ERRNO;
    struct block block = {
        .type = BLOCK_CHANNEL, .channel = (uint8_t)channel, .first = tag, .count = calls};
    block_writer_add(writer->blocks, block, data, size, PACK_FAST);
}
