#include "host/reader/extract.h"

#include "host/format/block_writer.h"
#include "host/format/writer_open.h"
#include "host/reader/launch.h"

#include <errno.h>

struct trace_writer *extract_process(struct cltrail_trace *trace, uint32_t process,
                                     const char *directory)
{
    struct cltrail_process copy = trace->processes[process].info;
    copy.extracted = true;
    /* A run of its own, so that `record` never takes it for a part of the original's. */
    uint64_t run = ~trace->processes[process].file.header.run;
    struct trace_writer *writer = trace_writer_create(directory, run, &copy);
    for (uint32_t i = 0; writer && i < copy.device_count; i++)
        trace_write_device(writer, &copy.devices[i]);
    for (uint32_t i = 0; writer && i < copy.note_count; i++)
        trace_write_note(writer, copy.notes[i]);
    return writer;
}

/* Damage is copied too, and found by whoever reads the copy. */
static void copy_data(struct block_writer *out, struct process *process, uint64_t key)
{
    const struct block *block =
        block_writer_holds(out, key) ? nullptr : process_find_data(process, key);
    if (!block)
        return;
    void *packed = malloc(block->packed_size + (size_t)1);
    if (packed && block_file_read_packed(&process->file, block, packed))
        block_writer_add_packed(out, *block, packed);
    else
        block_writer_fail(out, packed ? EIO : ENOMEM);
    free(packed);
}

static void copy_program(struct block_writer *out, const struct program_contents *program)
{
    if (block_writer_holds(out, program->key))
        return;
    copy_data(out, program->process, program->ir_key);
    for (size_t i = 0; i < program->source_count; i++)
        copy_data(out, program->process, program->sources[i].key);
    copy_data(out, program->process, program->key);
}

static void copy_stored(struct block_writer *out, struct process *process,
                        const struct stored *stored)
{
    for (uint64_t i = 0; stored->chunks && i * TRACE_CHUNK_BYTES < stored->size; i++) {
        copy_data(out, process, stored->chunks[i]->key);
        struct block chunk = *stored->chunks[i];
        chunk.size = chunk.packed_size = chunk.codec = chunk.filter = 0;
        block_writer_add_packed(out, chunk, nullptr);
    }
}

static void copy_span(struct trace_writer *writer, uint64_t number, const struct launch *launch,
                      const struct span *span, struct record_cache *cache)
{
    ct_entry *entries = calloc(span->count, sizeof *entries);
    if (!entries) {
        block_writer_fail(trace_writer_blocks(writer), ENOMEM);
        return;
    }
    for (uint32_t i = 0; i < span->count; i++) {
        size_t words;
        const uint32_t *record = record_find(cache, launch, span, span->first + i, &words);
        if (record)
            entries[i] = (ct_entry){(uint32_t)(record - cache->words), (uint32_t)words};
    }
    trace_write_groups(writer, number, span->first, span->count, entries, cache->words);
    free(entries);
}

uint64_t extract_launch(struct trace_writer *writer, const struct cltrail_launch *launch,
                        double weight)
{
    const struct launch *whole = launch_of(launch);
    const struct cltrail_process *owner = &whole->process->info;
    struct block_writer *out = trace_writer_blocks(writer);
    if (whole->program)
        copy_program(out, whole->program);
    for (uint32_t i = 0; whole->program && i < launch->argument_count; i++)
        copy_stored(out, whole->process, &whole->stored[i]);

    struct trace_launch copy = {
        .kernel = launch->name,
        .program = whole->program ? whole->program->key : 0,
        .reason = launch->reason,
        .remedy = launch->remedy,
        .device = launch->device == &unknown_device ? UINT32_MAX
                                                    : (uint32_t)(launch->device - owner->devices),
        .queue = launch->queue,
        .flags = launch->flags,
        .geometry = launch->geometry,
        .argument_count = launch->argument_count,
        .allocation_count = launch->allocation_count,
        .arguments = launch->arguments,
        .allocations = launch->allocations,
    };
    uint64_t number = trace_write_launch(writer, &copy);

    struct record_cache cache = {};
    for (size_t i = 0; whole->program && i < launch_span_count(whole); i++)
        copy_span(writer, number, whole, &launch_spans(whole)[i], &cache);
    record_cache_release(&cache);

    bool lost = launch->status == CLTRAIL_STATUS_LOST;
    bool explained = launch->status != CLTRAIL_STATUS_FINISHED;
    trace_write_outcome(writer, number,
                        &(struct trace_outcome){
                            .status = lost ? CLTRAIL_STATUS_UNFINISHED : launch->status,
                            .error = launch->error,
                            .refused = launch->refused,
                            .reason = explained ? launch->reason : nullptr,
                            .remedy = launch->remedy,
                            .weight = weight,
                        });
    return number;
}
