/* Sorts one file's blocks by type, and reads what they say of the process. */
#include "host/reader/trace.h"

#include <inttypes.h>

enum {
    MAX_DEVICES = 4096,
    MAX_NOTES = 1000,
    MAX_DESCRIPTION_BYTES = 128 << 10, /* of the process */
};

const struct cltrail_device unknown_device = {"", "", "", "", "", .type = 0};

void process_report_block(struct process *process, const struct block *block)
{
    if (atomic_exchange(&process->reported[block - process->file.blocks], true))
        return;
    process->trace->damage++;
    trace_warn(process->trace, WARN_DAMAGE,
               "%s is damaged: the block of %s at byte %" PRIu64 " is left out", process->file.path,
               block_type_name(block->type), block->offset);
}

/* Counted once for a file, in the place after its last block's. */
void process_report_missing(struct process *process, const char *what)
{
    if (atomic_exchange(&process->reported[process->file.block_count], true))
        return;
    process->trace->damage++;
    trace_warn(process->trace, WARN_DAMAGE, "%s is damaged: it lacks %s", process->file.path, what);
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_keys(const void *left, const void *right)
{
    const struct block *const *a = left, *const *b = right;
    return compare_numbers((*a)->key, (*b)->key);
}

static int compare_chunks(const void *left, const void *right)
{
    const struct block *const *a = left, *const *b = right;
    int order = compare_numbers((*a)->first, (*b)->first);
    return order ? order : compare_numbers((*a)->count, (*b)->count);
}

const struct block *process_find_data(struct process *process, uint64_t key)
{
    const struct block_list *data = &process->lists[BLOCK_DATA];
    const struct block *wanted = &(struct block){.key = key};
    const struct block **found =
        bsearch(&wanted, data->blocks, data->count, sizeof wanted, compare_keys);
    if (!found)
        process_report_missing(process, "data that its launches need");
    return found ? *found : nullptr;
}

void *process_read(struct process *process, const struct block *block, struct codec *codec)
{
    /* A block that is known to be damaged is not unpacked again for each launch that wants it. */
    if (!block || process->reported[block - process->file.blocks])
        return nullptr;
    char *contents = malloc((size_t)block->size + 1);
    if (contents && block_file_read(&process->file, block, codec, contents)) {
        contents[block->size] = '\0';
        return contents;
    }
    free(contents);
    process_report_block(process, block);
    return nullptr;
}

static void drop_repeated_chunks(struct block_list *list)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (!kept || compare_chunks(&list->blocks[kept - 1], &list->blocks[i]) != 0)
            list->blocks[kept++] = list->blocks[i];
    list->count = kept;
}

static bool sort_blocks(struct process *process)
{
    const struct block_file *file = &process->file;
    size_t counts[BLOCK_TYPE_COUNT] = {};
    for (size_t i = 0; i < file->block_count; i++)
        counts[file->blocks[i].type]++;
    struct block_list *lists = process->lists;
    for (unsigned type = 0; type < BLOCK_TYPE_COUNT; type++)
        if (!(lists[type].blocks = calloc(counts[type] + 1, sizeof *lists->blocks)))
            return false;
    for (size_t i = 0; i < file->block_count; i++) {
        struct block_list *list = &lists[file->blocks[i].type];
        list->blocks[list->count++] = &file->blocks[i];
    }
    qsort(lists[BLOCK_DATA].blocks, lists[BLOCK_DATA].count, sizeof *lists->blocks, compare_keys);
    qsort(lists[BLOCK_STORED].blocks, lists[BLOCK_STORED].count, sizeof *lists->blocks,
          compare_chunks);
    drop_repeated_chunks(&lists[BLOCK_STORED]);
    return true;
}

/* The contents last as long as the process. The cursor has failed if they cannot be read. */
static struct cursor keep(struct process *process, const struct block *block, size_t most)
{
    void *contents = nullptr;
    if (block->size <= most && bytes_reserve(&process->kept, sizeof contents))
        contents = process_read(process, block, &process->trace->codec);
    if (!contents) {
        process_report_block(process, block);
        return (struct cursor){.failed = true};
    }
    put_raw(&process->kept, &contents, sizeof contents);
    return cursor_over(contents, block->size);
}

static void load_description(struct process *process)
{
    struct cltrail_process *info = &process->info;
    *info = (struct cltrail_process){.host = "", .version = "", .options = "", .rank = -1};
    const struct block *block = process->lists[BLOCK_PROCESS].blocks[0];
    struct cursor in = block ? keep(process, block, MAX_DESCRIPTION_BYTES) : (struct cursor){};
    if (in.at)
        get_process(&in, info);
    if (in.failed)
        process_report_block(process, block);
}

/* How many of the blocks of that type are read. */
static size_t count_within(struct process *process, enum block_type type, size_t limit)
{
    size_t count = process->lists[type].count;
    if (count <= limit)
        return count;
    trace_warn(process->trace, WARN_STATE,
               "%s has %zu %ss; those past the limit of %zu are left out", process->file.path,
               count, block_type_name(type), limit);
    return limit;
}

static bool load_devices(struct process *process)
{
    const struct block_list *list = &process->lists[BLOCK_DEVICE];
    size_t count = count_within(process, BLOCK_DEVICE, MAX_DEVICES);
    struct cltrail_device *devices = calloc(count + 1, sizeof *devices);
    if (!devices)
        return false;
    process->info.devices = devices;
    process->info.device_count = (uint32_t)count;
    for (size_t i = 0; i < count; i++)
        devices[i] = unknown_device;
    for (size_t i = 0; i < count; i++) {
        const struct block *block = list->blocks[i];
        struct cursor in = keep(process, block, RECORD_MAX_TEXT_BYTES);
        if (in.at && block->first < count)
            get_device(&in, &devices[block->first]);
        if (in.failed)
            process_report_block(process, block);
    }
    return true;
}

static bool load_notes(struct process *process)
{
    const struct block_list *list = &process->lists[BLOCK_NOTE];
    size_t count = count_within(process, BLOCK_NOTE, MAX_NOTES);
    const char **notes = calloc(count + 1, sizeof *notes);
    process->info.notes = notes;
    for (size_t i = 0; notes && i < count; i++) {
        struct cursor in = keep(process, list->blocks[i], RECORD_MAX_TEXT_BYTES);
        if (in.at)
            notes[process->info.note_count++] = (const char *)in.at;
    }
    return notes;
}

static void report_state(struct process *process)
{
    struct cltrail_trace *trace = process->trace;
    const struct block_file *file = &process->file;
    trace->damage += file->damaged_parts + file->journal_damaged;
    if (file->damaged_parts)
        trace_warn(trace, WARN_DAMAGE, "%s is damaged at byte %" PRIu64 "; what is intact is read",
                   file->path, file->first_damage);
    if (file->journal_damaged)
        trace_warn(trace, WARN_DAMAGE,
                   "%s" JOURNAL_SUFFIX " is damaged: the last launches are lost", file->path);
    if (file->header.write_error)
        trace_warn(trace, WARN_STATE, "%s is incomplete: writing it failed (%s)", file->path,
                   strerror(file->header.write_error));
    else if (!file->complete)
        trace_warn(trace, WARN_STATE, "%s %s", file->path,
                   file->being_written
                       ? "is still being written"
                       : "was not closed: its process crashed or was killed, or the file was cut");
}

bool process_load(struct process *process)
{
    const struct block_file *file = &process->file;
    process->reported = calloc(file->block_count + 1, sizeof *process->reported);
    if (!process->reported || !sort_blocks(process))
        return false;
    report_state(process);
    load_description(process);
    if (!load_devices(process) || !load_notes(process) || !logs_index(process))
        return false;

    struct cltrail_process *info = &process->info;
    info->path = file->path;
    info->file_bytes = file->size;
    info->write_error = file->header.write_error;
    info->closed_cleanly = file->complete && !info->write_error;
    if (file->header.launches > info->launch_count)
        info->launches_unwritten = file->header.launches - info->launch_count;
    const struct block_list *channels = &process->lists[BLOCK_CHANNEL];
    for (size_t i = 0; i < channels->count; i++)
        info->api_calls += channels->blocks[i]->count;
    return true;
}

void process_release(struct process *process)
{
    void **kept = (void **)process->kept.data;
    for (size_t i = 0; i < process->kept.size / sizeof *kept; i++)
        free(kept[i]);
    free(kept);
    for (unsigned type = 0; type < BLOCK_TYPE_COUNT; type++)
        free(process->lists[type].blocks);
    free((void *)process->info.command);
    free((void *)process->info.devices);
    free((void *)process->info.notes);
    free((void *)process->reported);
    free(process->pages);
    free(process->lent_weights);
    free(process->highest_so_far);
    free(process->lowest_from_here);
    block_file_close(&process->file);
}
