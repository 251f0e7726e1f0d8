#include "layer/launch/sample.h"

#include "layer/launch/sample_strata.h"
#include "layer/process.h"

#include <math.h>
#include <stdlib.h>
#include <utlist.h>

enum {
    /* The part of a traced launch that is replayed for its vector. */
    GAUGED_EVENTS = 1 << 19,
    LEAST_GAUGED_GROUPS = 8,
    GUESSED_ITEM_EVENTS = 64,
    LEAST_GROUP_COST = 128, /* in work-items: a smaller group replays hardly any faster */
    /* What ended launches show can guide only those not yet enqueued. So the app may lead the
     * device by one part in LEAD_PARTS of a kernel's launches so far. */
    LEAD_PARTS = 32,
    LEAST_LEAD = 6,
    /* So many in a row that copy buffers or record show that stored buffers do not last. */
    MOST_PAID_LAUNCHES = 2,
};

/* One kernel's. It is freed once the kernel has gone and its launches have ended. */
struct sampler {
    struct sampler *next, *prev;
    struct strata *strata;
    struct ir_program *program;
    uint64_t launches, last_ns;
    double item_events;
    atomic_uint in_flight;
    unsigned paid_launches; /* in a row, while it was left to its stored buffers */
    bool is_orphan;
};

struct followed {
    void *key; /* its launch: the layer's tables hash pointers */
    struct sampler *sampler;
    struct stratum *stratum;
    bool is_traced;
    uint32_t group_items;
    struct gauge *gauge; /* only the thread that gathers the launch uses it */
    UT_hash_handle hh;
};

/* The lock guards these and all that they hold. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sampler *samplers;
static struct followed *followed_launches;

bool sample_in_range(void)
{
    const struct sampling *sampling = &process_options()->sample;
    uint64_t next = launch_count();
    return next >= sampling->first_launch && next <= sampling->last_launch;
}

/* A second outcome. If the process dies first, the launch merely counts as untraced. */
static void write_stand_in(uint64_t launch, uint64_t representative)
{
    trace_write_outcome(process_writer(), launch,
                        &(struct trace_outcome){.status = CLTRAIL_STATUS_FINISHED,
                                                .represented = true,
                                                .representative = representative});
}

/* Null if out of memory. */
static struct sampler *sampler_of(const struct launch *launch)
{
    struct sampler *sampler = launch->shadow->sampler;
    if (sampler || !(sampler = calloc(1, sizeof *sampler)))
        return sampler;
    if (!(sampler->strata = strata_new(write_stand_in))) {
        free(sampler);
        return nullptr;
    }
    struct field program = message_find(&launch->plain->reply, "program", 0);
    const char *error;
    if (process_options()->sample.automatic)
        sampler->program = ir_program_read(program.data, program.size, &error);
    sampler->item_events = GUESSED_ITEM_EVENTS;
    DL_APPEND(samplers, sampler);
    return launch->shadow->sampler = sampler;
}

static void free_if_unused(struct sampler *sampler)
{
    if (!sampler->is_orphan || sampler->in_flight)
        return;
    DL_DELETE(samplers, sampler);
    strata_settle(sampler->strata);
    strata_free(sampler->strata);
    ir_program_free(sampler->program);
    free(sampler);
}

void sampler_free(struct sampler *sampler)
{
    if (!sampler)
        return;
    pthread_mutex_lock(&lock);
    sampler->is_orphan = true;
    free_if_unused(sampler);
    pthread_mutex_unlock(&lock);
}

/* Called with the lock, which it drops while it waits. */
static void limit_lead(struct sampler *sampler, struct queue *queue)
{
    unsigned lead = LEAST_LEAD + (unsigned)fmin((double)sampler->launches / LEAD_PARTS, 1 << 12);
    if (sampler->in_flight < lead)
        return;
    uint64_t pause = sampler->last_ns * lead / 4;
    pthread_mutex_unlock(&lock);
    gather_wait_until(queue, &sampler->in_flight, lead / 2, pause);
    pthread_mutex_lock(&lock);
}

/* Whether it would record nothing if all the buffers that could help were stored. */
static bool may_rest_on_copies(const struct launch *launch)
{
    uint64_t helpful = 0;
    for (int i = 0; i < SHADOW_MASK_PARAMETERS; i++)
        helpful |= (uint64_t)(launch->plain->summary.saved_bits[i] != 0) << i;
    if (!helpful || process_options()->record_all)
        return false;
    const struct variant *variant = shadow_variant(launch->shadow, helpful);
    return variant && !variant->failure && !variant_has_probes(variant);
}

bool sample_wants(struct launch *launch)
{
    const struct sampling *sampling = &process_options()->sample;
    bool is_nth = (launch_count() - sampling->first_launch) % sampling->every == 0;
    /* Tracing a kernel that records nothing is exact, and as cheap as not tracing it. */
    bool is_auto = sampling->automatic && variant_has_probes(launch->plain);
    if (!is_auto && sampling->every == 1)
        return true;
    bool may_be_free = is_auto && may_rest_on_copies(launch);
    pthread_mutex_lock(&lock);
    struct sampler *sampler = sampler_of(launch);
    launch->tries_copies = sampler && may_be_free && sampler->paid_launches < MOST_PAID_LAUNCHES;
    is_auto &= !launch->tries_copies;
    bool is_wanted = is_nth;
    if (sampler && is_auto) {
        limit_lead(sampler, launch->queue);
        launch->stratum = strata_find(sampler->strata, launch);
        if (launch->stratum && is_nth &&
            schedule_is_futile(&launch->stratum->schedule, ++sampler->launches))
            launch->stratum = nullptr;
        launch->is_followed = launch->stratum;
    } else if (sampler && sampling->every > 1) {
        launch->stratum = strata_find_by_shape(sampler->strata, launch);
    }
    struct schedule *schedule = launch->stratum ? &launch->stratum->schedule : nullptr;
    if (launch->is_followed && is_nth) {
        is_wanted = schedule_next(schedule, sampler->launches);
    } else if (schedule && !is_auto && !is_nth) {
        launch->outcome.represented = schedule->newer.position;
        launch->outcome.representative = schedule->newer.launch;
    }
    pthread_mutex_unlock(&lock);
    return is_wanted;
}

static struct gauge *new_gauge(const struct sampler *sampler, const struct launch *launch)
{
    double group_cost = sampler->item_events * fmax(launch->grid.group_items, LEAST_GROUP_COST);
    double groups = fmax(GAUGED_EVENTS / group_cost, LEAST_GAUGED_GROUPS);
    return sampler->program ? gauge_new(sampler->program, &launch->record,
                                        groups * launch->kept.every / launch->grid.groups)
                            : nullptr;
}

static void follow(struct sampler *sampler, struct launch *launch)
{
    bool is_traced = !(launch->record.flags & CLTRAIL_LAUNCH_SKIPPED);
    struct followed *followed =
        is_traced && launch->record.reason ? nullptr : malloc(sizeof *followed);
    if (followed) {
        *followed = (struct followed){.key = (void *)(uintptr_t)launch->number,
                                      .sampler = sampler,
                                      .stratum = launch->stratum,
                                      .is_traced = is_traced,
                                      .group_items = launch->grid.group_items};
        HASH_ADD_PTR(followed_launches, key, followed);
    }
    if (followed && followed->hh.tbl) {
        followed->gauge = is_traced ? new_gauge(sampler, launch) : nullptr;
        sampler->in_flight++;
        return;
    }
    free(followed);
    if (is_traced)
        schedule_lose_traced(&launch->stratum->schedule);
}

void sample_note_launch(struct launch *launch)
{
    if (!launch->stratum && !launch->tries_copies)
        return;
    pthread_mutex_lock(&lock);
    struct sampler *sampler = launch->shadow->sampler;
    if (launch->tries_copies && !launch->record.reason)
        sampler->paid_launches =
            launch->copies || variant_has_probes(launch->variant) ? sampler->paid_launches + 1 : 0;
    if (launch->is_followed)
        follow(sampler, launch);
    else if (launch->stratum && !launch->record.reason)
        launch->stratum->schedule.newer = (struct representative){launch->number, 1, nullptr};
    pthread_mutex_unlock(&lock);
}

static struct followed *find_followed(uint64_t launch, bool take)
{
    if (!process_options()->sample.automatic)
        return nullptr;
    struct followed *followed;
    void *key = (void *)(uintptr_t)launch;
    pthread_mutex_lock(&lock);
    HASH_FIND_PTR(followed_launches, &key, followed);
    if (followed && take)
        HASH_DEL(followed_launches, followed);
    pthread_mutex_unlock(&lock);
    return followed;
}

void sample_note_groups(uint64_t launch, uint64_t first_group, size_t count,
                        const ct_entry *entries, const uint32_t *records)
{
    struct followed *followed = find_followed(launch, false);
    if (followed && followed->gauge)
        gauge_add(followed->gauge, first_group, count, entries, records);
}

static uint64_t duration_of(cl_event event)
{
    cl_ulong start = 0, end = 0;
    driver.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start,
                                   nullptr);
    driver.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr);
    return start && end > start ? end - start : 0;
}

void sample_note_end(uint64_t launch, const struct trace_outcome *outcome, cl_event event)
{
    struct followed *followed = find_followed(launch, true);
    if (!followed)
        return;
    struct sampler *sampler = followed->sampler;
    struct schedule *schedule = &followed->stratum->schedule;
    bool has_run = event && outcome->status == CLTRAIL_STATUS_FINISHED && !outcome->reason;
    uint64_t ns = has_run && !followed->is_traced ? duration_of(event) : 0;
    double group_events = 0;
    struct vector *vector =
        followed->gauge ? gauge_finish(followed->gauge, &group_events) : nullptr;

    pthread_mutex_lock(&lock);
    if (!followed->is_traced && has_run) {
        schedule_end_untraced(schedule, launch, ns);
        sampler->last_ns = ns;
    } else if (has_run) {
        strata_end_traced(sampler->strata, followed->stratum, launch, vector, sampler->launches);
    } else if (followed->is_traced) {
        schedule_lose_traced(schedule);
        free(vector);
    }
    /* Vectors compare well only if they come from the same groups, so this changes seldom. */
    double item_events = group_events / followed->group_items;
    if (item_events > 4 * sampler->item_events)
        sampler->item_events = item_events;
    sampler->in_flight--;
    free_if_unused(sampler);
    pthread_mutex_unlock(&lock);
    free(followed);
}

void sample_finish(void)
{
    pthread_mutex_lock(&lock);
    for (struct sampler *sampler = samplers; sampler; sampler = sampler->next)
        strata_settle(sampler->strata);
    pthread_mutex_unlock(&lock);
}

void sample_forked(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    samplers = nullptr;
    followed_launches = nullptr;
}
