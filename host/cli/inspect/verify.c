#include "host/cli/inspect/verify.h"

#include <inttypes.h>
#include <stdatomic.h>

enum {
    GROUPS_PER_TURN = 32,
    SAMPLED_GROUPS = 64, /* of a launch, spread over it */
    SAMPLED_LAUNCHES = 2000,
    SAMPLED_BATCHES = 1 << 22,     /* for all sampled launches together */
    SAMPLED_GROUP_STEPS = 1 << 25, /* instructions */
};

/* Threads take turns at drawing work-groups from the current launch. */
struct verification {
    struct cltrail_trace *trace;
    const struct tally *tally;
    enum verify_extent extent;
    int64_t batches_per_launch;

    GMutex lock;
    guint next_launch;
    uint64_t sampled_launches, groups_drawn;
    struct shared_launch *current;
    uint64_t next_group;
};

struct shared_launch {
    const struct cltrail_launch *launch;
    bool sampled;
    _Atomic int64_t batches_left;
};

struct turn {
    struct shared_launch *shared;
    size_t count;
    uint64_t groups[GROUPS_PER_TURN];
};

static void close_shared(void *data)
{
    const struct shared_launch *shared = data;
    cltrail_launch_close(shared->launch);
}

static bool open_next_launch(struct verification *job)
{
    if (job->current)
        g_atomic_rc_box_release_full(g_steal_pointer(&job->current), close_shared);
    if (job->next_launch == job->tally->checked->len)
        return false;
    struct shared_launch *shared = job->current = g_atomic_rc_box_new0(struct shared_launch);
    shared->launch =
        cli_launch(job->trace, g_array_index(job->tally->checked, uint64_t, job->next_launch++));
    shared->sampled = job->extent == VERIFY_AS_RECORDED
                          ? !cltrail_process(job->trace, shared->launch->process)->verify
                          : job->extent == VERIFY_SOME;
    shared->batches_left = job->batches_per_launch;
    bool skipped = shared->sampled && ++job->sampled_launches > SAMPLED_LAUNCHES;
    job->next_group = skipped ? CLTRAIL_NO_GROUP : cltrail_next_checksummed(shared->launch, 0);
    return true;
}

static uint64_t group_after(const struct shared_launch *shared, uint64_t group)
{
    const struct cltrail_launch *launch = shared->launch;
    bool spread = shared->sampled && launch->groups_checksummed > SAMPLED_GROUPS;
    uint64_t next = group + (spread ? launch->groups / SAMPLED_GROUPS | 1 : 1);
    /* The last group is where the bounds tests of a kernel go the other way. */
    if (next >= launch->groups && group + 1 < launch->groups)
        next = launch->groups - 1;
    return cltrail_next_checksummed(launch, next);
}

static bool draw_groups(struct verification *job, struct turn *turn)
{
    while (!job->current || job->next_group == CLTRAIL_NO_GROUP)
        if (!open_next_launch(job))
            return false;
    turn->shared = g_atomic_rc_box_acquire(job->current);
    for (turn->count = 0; turn->count < GROUPS_PER_TURN && job->next_group != CLTRAIL_NO_GROUP;) {
        turn->groups[turn->count++] = job->next_group;
        job->next_group = group_after(job->current, job->next_group);
    }
    job->groups_drawn += turn->count;
    cli_progress("verifying", job->groups_drawn, job->tally->groups_checksummed);
    return true;
}

static bool take_turn(struct verification *job, struct turn *turn)
{
    g_mutex_lock(&job->lock);
    bool drawn = draw_groups(job, turn);
    g_mutex_unlock(&job->lock);
    return drawn;
}

static bool spend_batch(void *context, const struct cltrail_batch *)
{
    int64_t *batches_left = context;
    return --*batches_left > 0;
}

static void *verify_turns(void *data)
{
    struct cltrail_replayer *replayer = cltrail_replayer_new();
    if (!replayer)
        cli_fail("out of memory");
    for (struct turn turn; take_turn(data, &turn);) {
        struct shared_launch *shared = turn.shared;
        cltrail_replayer_limit(replayer, shared->sampled ? SAMPLED_GROUP_STEPS : 0);
        for (size_t i = 0; i < turn.count && shared->batches_left > 0; i++) {
            int64_t granted = shared->batches_left, left = granted;
            struct cltrail_visitor visitor = {&left,
                                              .batch = shared->sampled ? spend_batch : nullptr};
            if (cltrail_replay(replayer, shared->launch, turn.groups[i], CLTRAIL_ALL_LANES,
                               &visitor) == CLTRAIL_REPLAY_TOO_LONG &&
                shared->sampled)
                left = 0;
            shared->batches_left -= granted - left;
        }
        g_atomic_rc_box_release_full(shared, close_shared);
    }
    cltrail_replayer_free(replayer);
    return nullptr;
}

void verify_trace(struct cltrail_trace *trace, const struct tally *tally, enum verify_extent extent)
{
    if (!tally->checked->len)
        return;
    struct verification job = {
        .trace = trace,
        .tally = tally,
        .extent = extent,
        .batches_per_launch = SAMPLED_BATCHES / MIN(tally->checked->len, SAMPLED_LAUNCHES),
    };
    g_mutex_init(&job.lock);
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    uint64_t wanted = MIN(g_get_num_processors(), tally->groups_checksummed / GROUPS_PER_TURN);
    for (GThread *thread; threads->len + 1 < wanted &&
                          (thread = g_thread_try_new(nullptr, verify_turns, &job, nullptr));)
        g_ptr_array_add(threads, thread);
    verify_turns(&job);
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
    g_mutex_clear(&job.lock);
    cli_progress_end();
}

char *verify_describe(struct cltrail_trace *trace, const struct tally *tally)
{
    struct cltrail_health health = cltrail_health(trace);
    bool all = health.groups_verified + health.groups_mismatched == tally->groups_checksummed;
    return g_strdup_printf("%" PRIu64 " of %" PRIu64 " work-groups with checksums; %" PRIu64
                           " mismatch%s%s",
                           health.groups_verified, tally->groups_checksummed,
                           health.groups_mismatched, health.groups_mismatched == 1 ? "" : "es",
                           all || health.damage ? "" : "; `info --verify` checks them all");
}
