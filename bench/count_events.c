/* count-events TRACE [STRIDE]: replays a trace through the reader library, and prints its numbers
 * of events and of accesses, and the CPU seconds that took.
 *
 * With STRIDE the numbers are estimates, from every STRIDEth work-group. */
#include "cltrail/reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

struct totals {
    const struct cltrail_kernel *kernel;
    uint64_t events, accesses;
};

static bool count_batch(void *context, const struct cltrail_batch *batch)
{
    struct totals *totals = context;
    enum cltrail_kind kind = totals->kernel->sites[batch->site].kind;
    totals->events += batch->count;
    if (kind == CLTRAIL_KIND_LOAD || kind == CLTRAIL_KIND_STORE || kind == CLTRAIL_KIND_ATOMIC)
        totals->accesses += batch->count;
    return true;
}

static void print_warning(void *, const char *message)
{
    fprintf(stderr, "count-events: %s\n", message);
}

static bool count_trace(struct cltrail_trace *trace, uint64_t stride, struct totals *totals)
{
    struct cltrail_replayer *replayer = cltrail_replayer_new();
    struct cltrail_visitor visitor = {.context = totals, .batch = count_batch};
    bool intact = replayer;
    uint64_t group = 0; /* carried over, so that launches are sampled at different places */
    for (uint64_t number = 0; intact && number < cltrail_launch_count(trace); number++) {
        const struct cltrail_launch *launch = cltrail_launch_open(trace, number);
        if (!launch) {
            intact = false;
            break;
        }
        totals->kernel = launch->kernel;
        for (; intact && group < launch->groups; group += stride) {
            enum cltrail_replay_result result =
                cltrail_replay(replayer, launch, group, CLTRAIL_ALL_LANES, &visitor);
            intact = result == CLTRAIL_REPLAY_OK || result == CLTRAIL_REPLAY_VERIFIED;
            if (!intact)
                print_warning(nullptr, cltrail_replay_result_text(result));
        }
        group -= launch->groups;
        cltrail_launch_close(launch);
    }
    cltrail_replayer_free(replayer);
    return intact;
}

int main(int argc, char **argv)
{
    uint64_t stride = argc == 3 ? strtoull(argv[2], nullptr, 10) : 1;
    if (argc < 2 || argc > 3 || !stride) {
        fputs("usage: count-events TRACE [STRIDE]\n", stderr);
        return 2;
    }
    struct cltrail_trace *trace = cltrail_open(argv[1], print_warning, nullptr);
    if (!trace)
        return 2;
    struct totals totals = {};
    bool intact = count_trace(trace, stride, &totals);
    cltrail_close(trace);
    printf("%llu %llu %f\n", (unsigned long long)totals.events * stride,
           (unsigned long long)totals.accesses * stride, (double)clock() / CLOCKS_PER_SEC);
    return !intact;
}
