#include "host/analysis/profile.h"

#include "host/analysis/collector.h"

#include <malloc.h>
#include <math.h>
#include <string.h>
#include <time.h>

static const long long footprint_allowance = 448LL << 20;

/* Where a pilot misjudged the effort, a thread's CPU time decides. From the first limit on,
 * launches are thinned so as to end at the second. Past the third each gets only its least groups,
 * past the fourth long groups are cut short, and past the fifth a kernel's further launches are
 * left out. They are nanoseconds for each unit of budget. */
static const double pacing_start = 0.2, pacing_end = 1.2;
static const double last_groups_limit = 1.3, cut_groups_limit = 2.1, last_launches_limit = 2.6;

enum { POLL_EFFORT = 1 << 20, POLL_MICROSECONDS = 2000 };

/* A launch being analysed, by one thread or, when no others are left, by several. */
struct job {
    struct launch_profile result;
    atomic_ullong next_stretch;
    uint32_t workers;
};

struct pool {
    struct profile *profile;
    atomic_llong allowance;
    GArray *samples;
    double time_spent; /* by a thread on earlier launches */

    GMutex lock; /* for the rest, the kernels' profiles and the jobs' results */
    guint next_sample;
    double effort_begun, effort_left; /* the latter as planned, for the launches read so far */
    GPtrArray *open_jobs;
};

struct worker {
    struct pool *pool;
    struct collector *collector;
    struct cltrail_replayer *replayer;
    double start_time, lateness; /* the latter is time spent over the budget */
    int64_t polled_at;
    uint64_t effort, group_polls, groups_unreported;
};

static double thread_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void poll_progress(struct worker *worker)
{
    struct pool *pool = worker->pool;
    workload_advance(pool->profile->workload, "analysing work-groups", worker->groups_unreported);
    worker->effort = worker->groups_unreported = 0;
    worker->lateness = (thread_nanoseconds() - worker->start_time) / pool->profile->budget;
    worker->polled_at = g_get_monotonic_time();
}

static bool visit_batch(void *context, const struct cltrail_batch *batch)
{
    struct worker *worker = context;
    collector_batch(worker->collector, batch);
    worker->effort += batch_effort(batch);
    if (worker->effort < POLL_EFFORT)
        return true;
    poll_progress(worker);
    return ++worker->group_polls < 2 || worker->lateness < cut_groups_limit;
}

static bool visit_loop(void *context, const struct cltrail_batch *batch)
{
    struct worker *worker = context;
    collector_loop(worker->collector, batch);
    return true;
}

static bool visit_arithmetic(void *context, const struct cltrail_batch *batch)
{
    struct worker *worker = context;
    collector_arithmetic(worker->collector, batch);
    return true;
}

/* False if the group was not replayed to its end. */
static bool analyse_group(struct worker *worker, const struct cltrail_launch *launch,
                          uint64_t number)
{
    struct cltrail_visitor visitor = {.context = worker,
                                      .batch = visit_batch,
                                      .loop = visit_loop,
                                      .arithmetic = visit_arithmetic,
                                      .block_counts = collector_block_counts(worker->collector)};
    struct cltrail_group group = cltrail_group(launch, number);
    worker->group_polls = 0;
    collector_begin_group(worker->collector, number, &group);
    enum cltrail_replay_result result =
        cltrail_replay(worker->replayer, launch, number, CLTRAIL_ALL_LANES, &visitor);
    collector_end_group(worker->collector);
    worker->groups_unreported++;
    /* The effort does not count the replay's own work. */
    if (g_get_monotonic_time() - worker->polled_at > POLL_MICROSECONDS)
        poll_progress(worker);
    return result == CLTRAIL_REPLAY_OK || result == CLTRAIL_REPLAY_VERIFIED ||
           result == CLTRAIL_REPLAY_MISMATCH;
}

static struct tallies *analyse_stretches(struct worker *worker, struct job *job, bool *cut_short)
{
    const struct sample *sample = job->result.sample;
    const struct cltrail_launch *launch = job->result.launch;
    bool late = false;
    uint64_t groups = 0;
    collector_begin_launch(worker->collector, launch);
    for (uint64_t nth; !late && (nth = job->next_stretch++) < sample->stretches;) {
        uint64_t group, end;
        sample_stretch(sample, launch, nth, &group, &end);
        for (; !late && group < end && (group = cltrail_next_available(launch, group)) < end;
             group++) {
            *cut_short |= !analyse_group(worker, launch, group);
            late = ++groups >= LEAST_GROUPS && worker->lateness > last_groups_limit;
        }
    }
    return collector_end_launch(worker->collector);
}

static double effort_of(const struct sample *sample)
{
    return sample->group_effort * (double)sample_groups(sample);
}

/* Evenly thinner samples keep the estimates unbiased, which a sudden end would not. */
static void pace(struct pool *pool, struct sample *sample, double lateness)
{
    const struct workload *workload = pool->profile->workload;
    double end =
        workload->scope->launch != CLTRAIL_NO_LAUNCH
            ? pacing_end
            : pacing_end * (double)workload->end / (double)cltrail_launch_count(workload->trace);
    double needed = lateness * ratio(pool->effort_left, pool->effort_begun);
    pool->effort_left -= effort_of(sample);
    if (lateness > pacing_start && needed > end - lateness)
        sample_thin(sample, (double)sample_groups(sample) * ratio(end - lateness, needed));
    pool->effort_begun += effort_of(sample);
}

static struct job *take_job(struct worker *worker)
{
    struct pool *pool = worker->pool;
    struct job *job = nullptr;
    g_mutex_lock(&pool->lock);
    while (!job && pool->next_sample < pool->samples->len) {
        struct sample *sample = &g_array_index(pool->samples, struct sample, pool->next_sample++);
        struct kernel_profile *kernel = pool->profile->kernels->pdata[sample->launch->kernel];
        pace(pool, sample, worker->lateness);
        if (worker->lateness > last_launches_limit && kernel->analysed_items) {
            kernel->cut_short = pool->profile->sampled = true;
            continue;
        }
        const struct cltrail_launch *launch =
            cltrail_launch_open(pool->profile->workload->trace, sample->launch->number);
        if (launch) {
            job = g_new0(struct job, 1);
            job->result = (struct launch_profile){.sample = sample, .launch = launch};
            g_ptr_array_add(pool->open_jobs, job);
        }
    }
    for (guint i = 0; !job && i < pool->open_jobs->len && worker->lateness <= last_groups_limit;
         i++) {
        struct job *open = pool->open_jobs->pdata[i];
        if (open->next_stretch < open->result.sample->stretches)
            job = open;
    }
    if (job)
        job->workers++;
    g_mutex_unlock(&pool->lock);
    return job;
}

/* Hands in a thread's part. True for the last one, which then has the job to itself. */
static bool leave_job(struct pool *pool, struct job *job, struct tallies *part, bool cut_short)
{
    g_mutex_lock(&pool->lock);
    while (job->result.tallies) {
        struct tallies *other = g_steal_pointer(&job->result.tallies);
        g_mutex_unlock(&pool->lock);
        tallies_add(part, other, 1);
        tallies_free(other);
        g_mutex_lock(&pool->lock);
    }
    job->result.tallies = part;
    job->result.cut_short |= cut_short;
    bool last = --job->workers == 0;
    if (last)
        g_ptr_array_remove_fast(pool->open_jobs, job);
    g_mutex_unlock(&pool->lock);
    return last;
}

static void finish_job(struct pool *pool, struct job *job)
{
    struct launch_profile *result = &job->result;
    if (result->tallies->groups) {
        launch_profile_measure(result);
        g_mutex_lock(&pool->lock);
        pool->profile->sampled |=
            result->sample->factor != 1 || (result->cut_short && isfinite(pool->profile->budget)) ||
            result->tallies->groups < (double)result->launch->groups_available;
        kernel_profile_add(pool->profile->kernels->pdata[result->sample->launch->kernel], result,
                           pool->profile->model->groups_at_once);
        g_mutex_unlock(&pool->lock);
    } else {
        tallies_free(result->tallies);
    }
    cltrail_launch_close(result->launch);
    g_free(job);
}

static void *work(void *context)
{
    struct pool *pool = context;
    struct worker worker = {
        .pool = pool,
        .collector = collector_new(pool->profile->model, &pool->allowance),
        .replayer = cltrail_replayer_new(),
        .start_time = thread_nanoseconds() - pool->time_spent,
    };
    for (struct job *job; worker.replayer && (job = take_job(&worker));) {
        bool cut_short = false;
        struct tallies *part = analyse_stretches(&worker, job, &cut_short);
        if (leave_job(pool, job, part, cut_short))
            finish_job(pool, job);
    }
    cltrail_replayer_free(worker.replayer);
    collector_free(worker.collector);
    return nullptr;
}

static void count_launches(struct profile *profile)
{
    const struct workload *workload = profile->workload;
    for (guint i = profile->kernels->len; i < workload->kernels->len; i++)
        g_ptr_array_add(profile->kernels, kernel_profile_new(workload->kernels->pdata[i]));
    for (guint i = 0; i < workload->launches->len; i++) {
        const struct distinct_launch *launch = workload_launch(workload, i);
        struct kernel_profile *kernel = profile->kernels->pdata[launch->kernel];
        kernel->launches += launch->weight;
        kernel->traced_launches += launch->copies;
        kernel->run_items += launch->weight * (double)launch->groups * launch->group_items;
    }
}

/* An untraced launch has only a name, so it goes to the first kernel that has the same. */
static void count_untraced(struct profile *profile)
{
    GHashTable *by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = profile->kernels->len; i-- > 0;) {
        struct kernel_profile *kernel = profile->kernels->pdata[i];
        struct kernel_profile *later = g_hash_table_lookup(by_name, kernel->kernel->name);
        if (later)
            kernel->shares_name = later->shares_name = true;
        g_hash_table_insert(by_name, (char *)kernel->kernel->name, kernel);
        profile->run_items += kernel->run_items;
    }
    for (guint i = 0; i < profile->workload->untraced->len; i++) {
        const struct untraced_launches *untraced = profile->workload->untraced->pdata[i];
        struct kernel_profile *kernel = g_hash_table_lookup(by_name, untraced->name);
        profile->run_items += untraced->items;
        if (kernel) {
            kernel->launches += untraced->launches;
            kernel->untraced_launches += untraced->launches;
            kernel->run_items += untraced->items;
        }
    }
    g_hash_table_unref(by_name);
}

static void analyse_launches(struct pool *pool)
{
    struct workload *workload = pool->profile->workload;
    double share = workload->scope->launch != CLTRAIL_NO_LAUNCH
                       ? 1
                       : (double)(workload->end - workload->first) /
                             (double)cltrail_launch_count(workload->trace);
    pool->samples = sample_workload(workload, pool->profile->budget * share);
    pool->next_sample = 0;
    workload->groups_to_do = 0;
    workload->groups_done = 0;
    for (guint i = 0; i < pool->samples->len; i++) {
        const struct sample *sample = &g_array_index(pool->samples, struct sample, i);
        workload->groups_to_do += sample_groups(sample);
        pool->effort_left += effort_of(sample);
    }
    double start = thread_nanoseconds();
    run_threads((uint32_t)MIN(workload->scope->threads, workload->groups_to_do), work, pool);
    pool->time_spent += thread_nanoseconds() - start;
    g_array_unref(pool->samples);
}

struct profile *profile_trace(struct cltrail_trace *trace, const struct scope *scope,
                              const struct model *model, double budget)
{
    /* Each launch's footprints would otherwise go back to the system, and be faulted in again. */
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
    mallopt(M_TOP_PAD, 16 << 20);

    struct profile *profile = g_new0(struct profile, 1);
    profile->workload = workload_new(trace, scope, false);
    profile->kernels = g_ptr_array_new_with_free_func((GDestroyNotify)kernel_profile_free);
    profile->budget = budget;
    struct pool pool = {profile, footprint_allowance, .open_jobs = g_ptr_array_new()};
    g_mutex_init(&pool.lock);
    profile->model = model ? model : model_default(nullptr);
    while (workload_read(profile->workload)) {
        if (!model && profile->kernels->len == 0)
            profile->model = model_default(profile->workload->device);
        count_launches(profile);
        analyse_launches(&pool);
    }
    g_mutex_clear(&pool.lock);
    g_ptr_array_unref(pool.open_jobs);

    count_untraced(profile);
    for (guint i = 0; i < profile->kernels->len; i++)
        kernel_profile_finish(profile->kernels->pdata[i]);
    return profile;
}

void profile_free(struct profile *profile)
{
    g_ptr_array_unref(profile->kernels);
    workload_free(profile->workload);
    g_free(profile);
}

double profile_coverage(const struct profile *profile)
{
    double analysed = 0;
    for (guint i = 0; i < profile->kernels->len; i++)
        analysed += ((struct kernel_profile *)profile->kernels->pdata[i])->analysed_items;
    return fmin(ratio(analysed, profile->run_items), 1);
}
