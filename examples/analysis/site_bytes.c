/* An analysis of your own: the bytes that each site of a trace moves, by launch.
 *
 *     cc site_bytes.c $(pkg-config --cflags --libs cltrail) -o site_bytes && ./site_bytes TRACE
 */
#include <cltrail/reader.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void warn(void *, const char *message)
{
    fprintf(stderr, "%s\n", message);
}

/* A batch is one site, executed by `count` work-items of a group in lockstep. */
static bool count_events(void *counts, const struct cltrail_batch *batch)
{
    ((uint64_t *)counts)[batch->site] += batch->count;
    return true;
}

static void analyse(struct cltrail_replayer *replayer, const struct cltrail_launch *launch)
{
    const struct cltrail_kernel *kernel = launch->kernel;
    uint64_t *counts = calloc(kernel->site_count + 1, sizeof *counts);
    struct cltrail_visitor visitor = {.context = counts, .batch = count_events};
    for (uint64_t group = cltrail_next_available(launch, 0); counts && group != CLTRAIL_NO_GROUP;
         group = cltrail_next_available(launch, group + 1))
        cltrail_replay(replayer, launch, group, CLTRAIL_ALL_LANES, &visitor);
    for (uint32_t index = 0; counts && index < kernel->site_count; index++) {
        const struct cltrail_site *site = &kernel->sites[index];
        if (site->kind <= CLTRAIL_KIND_ATOMIC && site->space != CLTRAIL_SPACE_IMAGE)
            printf("launch %" PRIu64 " line %u: %s of %" PRIu64 " bytes\n", launch->number,
                   site->place.line, cltrail_kind_name(site->kind), counts[index] * site->size);
    }
    free(counts);
}

int main(int argc, char **argv)
{
    struct cltrail_trace *trace = cltrail_open(argc > 1 ? argv[1] : "cltrail.trace", warn, nullptr);
    struct cltrail_replayer *replayer = trace ? cltrail_replayer_new() : nullptr;
    if (!replayer)
        return EXIT_FAILURE;
    for (uint64_t number = 0; number < cltrail_launch_count(trace); number++) {
        const struct cltrail_launch *launch = cltrail_launch_open(trace, number);
        if (launch && launch->kernel)
            analyse(replayer, launch);
        if (launch)
            cltrail_launch_close(launch);
    }
    cltrail_replayer_free(replayer);
    cltrail_close(trace);
    return EXIT_SUCCESS;
}
