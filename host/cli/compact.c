/* `cltrail compact`: packs a trace's blocks anew with xz. */
#include "host/cli/cli.h"
#include "host/format/block_reader.h"
#include "host/format/block_writer.h"
#include "host/reader/inspect.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BATCH_BLOCKS = 1024,
    BATCH_BYTES = 32 << 20,
    MAX_THREADS = 16,
    TRIAL_BYTES = 32 << 10,
    /* Percentages. xz is several times slower to read, and a single work-item may read hundreds of
     * a stored buffer's chunks. */
    LEAST_GAIN = 2,
    LEAST_STORED_GAIN = 20,
};

const struct command_help help_compact = {
    .summary = "make a trace smaller, for keeping",
    .operands = "[TRACE]",
    .description = "Rewrites each of a trace's files with xz. The events stay the same. A file is\n"
                   "replaced in one step, and only once its successor is checked and on disk.\n"
                   "A damaged trace, or one that is still being written, is left alone.",
    .example = "cltrail compact cltrail.trace",
};

struct task {
    const struct block_file *file;
    struct block block;
    unsigned least_gain;
    void *packed; /* null if the block cannot be read */
};

struct progress {
    uint64_t done, total;
};

static bool unpacks_again(struct codec *codec, const struct block *block, const void *packed)
{
    g_autofree void *contents = g_malloc(block->size);
    return codec_unpack(codec, block, packed, contents) &&
           content_key(contents, block->size) == block->key;
}

static bool gains_enough(const struct task *task, uint64_t old_size, uint64_t new_size)
{
    return new_size * 100 < old_size * (100 - task->least_gain);
}

/* Random indices gain nothing from xz, and are what it is slowest on. A part shows that. */
static bool is_promising(struct codec *codec, const struct task *task, const char *contents)
{
    const struct block *block = &task->block;
    if (block->size <= 2 * TRIAL_BYTES)
        return true;
    const char *middle = contents + (block->size - TRIAL_BYTES) / 8 * 4;
    struct block quick = {.size = TRIAL_BYTES}, thorough = quick;
    codec_pack(codec, &quick, middle, PACK_INTEGERS);
    codec_pack(codec, &thorough, middle, PACK_ARCHIVE);
    uint64_t share = (uint64_t)block->packed_size * TRIAL_BYTES / block->size;
    return gains_enough(task, MAX(quick.packed_size, share), thorough.packed_size);
}

/* Keeps the old packing unless the new one is smaller and proves right. */
static void repack(void *data, void *)
{
    struct task *task = data;
    struct codec codec = {};
    void *contents = g_malloc(task->block.size + (size_t)1);
    if (task->block.type == BLOCK_STORED ||
        block_file_read(task->file, &task->block, &codec, contents)) {
        struct block better = task->block;
        const void *packed = is_promising(&codec, task, contents)
                                 ? codec_pack(&codec, &better, contents, PACK_ARCHIVE)
                                 : nullptr;
        task->packed = g_malloc(task->block.packed_size + (size_t)1);
        if (packed && gains_enough(task, task->block.packed_size, better.packed_size) &&
            unpacks_again(&codec, &better, packed)) {
            memcpy(task->packed, packed, better.packed_size);
            task->block = better;
        } else if (!block_file_read_packed(task->file, &task->block, task->packed)) {
            g_clear_pointer(&task->packed, g_free);
        }
    }
    g_free(contents);
    codec_release(&codec);
}

/* Repacks some blocks from `first` on, in parallel, and writes them in order. Returns how many. */
static size_t copy_batch(const struct block_file *file, GHashTable *stored_keys, size_t first,
                         struct block_writer *out, struct progress *progress)
{
    g_autofree struct task *tasks = g_new0(struct task, BATCH_BLOCKS);
    int threads = (int)MIN(g_get_num_processors(), MAX_THREADS);
    GThreadPool *pool = g_thread_pool_new(repack, nullptr, threads, FALSE, nullptr);
    size_t count = 0;
    for (size_t bytes = 0;
         count < BATCH_BLOCKS && bytes < BATCH_BYTES && first + count < file->block_count;
         count++) {
        const struct block *block = &file->blocks[first + count];
        bool stored = g_hash_table_contains(stored_keys, &block->key);
        tasks[count] =
            (struct task){file, *block, stored ? LEAST_STORED_GAIN : LEAST_GAIN, nullptr};
        bytes += tasks[count].block.size;
        progress->done += sizeof(struct block) + tasks[count].block.packed_size;
        g_thread_pool_push(pool, &tasks[count], nullptr);
    }
    g_thread_pool_free(pool, FALSE, TRUE);
    for (size_t i = 0; i < count; i++) {
        if (tasks[i].packed)
            block_writer_add_packed(out, tasks[i].block, tasks[i].packed);
        else
            block_writer_fail(out, EIO);
        g_free(tasks[i].packed);
    }
    cli_progress("compacting", progress->done, progress->total);
    return count;
}

/* Returns an errno, or 0. */
static int write_copy(const struct block_file *file, const char *path, struct progress *progress)
{
    struct block_writer *out = block_writer_create(path, &file->header);
    if (!out)
        return errno;
    g_autoptr(GHashTable) stored_keys = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0; i < file->block_count; i++)
        if (file->blocks[i].type == BLOCK_STORED)
            g_hash_table_add(stored_keys, &file->blocks[i].key);
    for (size_t done = 0; done < file->block_count && !block_writer_error(out);)
        done += copy_batch(file, stored_keys, done, out, progress);
    block_writer_seal(out, file->complete, file->header.launches);
    return block_writer_close(out, true);
}

/* Returns the new size. */
static uint64_t compact_file(const char *path, struct progress *progress)
{
    struct block_file file;
    char why[BLOCK_FILE_ERROR_BYTES] = "cannot be read: out of memory";
    if (!block_file_peek(&file, path, why) || !block_file_list(&file))
        cli_fail("%s %s", path, why);
    if (file.being_written)
        cli_fail("%s is left alone while its process runs", path);
    /* Beside the name that was given: through a link, a trace could have any other one replaced. */
    g_autofree char *target = g_canonicalize_filename(path, nullptr);
    g_autofree char *copy = g_strdup_printf("%s.%d.tmp", target, getpid());
    g_autofree char *journal = g_strconcat(target, JOURNAL_SUFFIX, nullptr);

    struct stat old = {}, now = {};
    int error = write_copy(&file, copy, progress);
    if (!error && (fstat(file.descriptor, &old) != 0 || chmod(copy, old.st_mode & 0666) != 0 ||
                   stat(copy, &now) != 0 || rename(copy, target) != 0))
        error = errno;
    if (error) {
        unlink(copy);
        cli_fail("%s is left as it was: %s", path, g_strerror(error));
    }
    unlink(journal); /* its entries are blocks now */
    block_file_close(&file);
    return (uint64_t)now.st_size;
}

int command_compact(int argc, char **argv)
{
    struct cltrail_trace *trace = cli_parse_and_open(&help_compact, argc, argv);
    trace_check_blocks(trace, UINT64_MAX);
    if (cltrail_health(trace).damage)
        cli_fail("the trace is left as it was: rewriting it would hide the damage");

    struct progress progress = {};
    for (uint32_t i = 0; i < cltrail_process_count(trace); i++)
        progress.total += cltrail_process(trace, i)->file_bytes;
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < cltrail_process_count(trace); i++)
        bytes += compact_file(cltrail_process(trace, i)->path, &progress);
    cli_progress_end();
    g_autofree char *before = text_size(progress.total);
    g_autofree char *after = text_size(bytes);
    printf("compacted from %s to %s\n", before, after);
    return cli_close(trace, EXIT_SUCCESS);
}
