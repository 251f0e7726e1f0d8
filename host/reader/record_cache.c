/* Finds a work-group's record in its run. */
#include "host/reader/launch.h"

static bool index_run(struct record_cache *cache, const struct run_place *run)
{
    const uint8_t *data = cache->contents + run->offset;
    if (run->offset % sizeof(uint32_t)) {
        cache->aligned.size = 0;
        if (!bytes_reserve(&cache->aligned, run->size))
            return false;
        data = memcpy(cache->aligned.data, data, run->size);
    }
    if (!bytes_reserve(&cache->starts, (run->groups + (size_t)1) * sizeof(uint32_t)))
        return false;
    cache->words = (const uint32_t *)data;
    uint32_t *starts = (uint32_t *)cache->starts.data;
    uint64_t at = run->groups;
    for (uint32_t i = 0; i < run->groups; i++) {
        starts[i] = (uint32_t)at;
        at += cache->words[i];
    }
    starts[run->groups] = (uint32_t)at;
    return at == run->size / sizeof(uint32_t);
}

static bool load_run(struct record_cache *cache, struct process *process,
                     const struct run_place *run)
{
    if (cache->run.block == run->block && cache->run.offset == run->offset &&
        cache->run.size == run->size && cache->run.groups == run->groups)
        return true;
    cache->run.block = nullptr;
    if (cache->block != run->block) {
        free(cache->contents);
        cache->contents = process_read(process, run->block, &cache->codec);
        cache->block = run->block;
    }
    if (!cache->contents || !index_run(cache, run)) {
        process_report_block(process, run->block);
        return false;
    }
    cache->run = *run;
    return true;
}

const uint32_t *record_find(struct record_cache *cache, const struct launch *launch,
                            const struct span *span, uint64_t group, size_t *words)
{
    if (!load_run(cache, launch->process, launch_run(launch, span)))
        return nullptr;
    const uint32_t *start =
        (const uint32_t *)cache->starts.data + span->index + (group - span->first);
    *words = start[1] - start[0];
    return cache->words + start[0];
}

void record_cache_release(struct record_cache *cache)
{
    codec_release(&cache->codec);
    free(cache->contents);
    free(cache->starts.data);
    free(cache->aligned.data);
}
