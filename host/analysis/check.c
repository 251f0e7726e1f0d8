#include "host/analysis/check.h"

#include "host/analysis/races.h"

#include <string.h>

enum { MAX_THREADS = 8, GROUPS_PER_PROGRESS = 16 };

/* Past this many pairs of sites in a launch or in all, more would tell a reader nothing. */
enum { MAX_FINDINGS = 100000 };

static const uint64_t race_memory = 512 << 20;

struct checker {
    struct check *check;
    uint32_t threads;
    GMutex lock;
    GHashTable *findings;
};

/* The checking of one launch. */
struct inspection {
    const struct cltrail_launch *launch;
    const struct cltrail_kernel *kernel; /* the workload's one of those like the launch's */
    GHashTable *findings;
    struct finding *last; /* found last: errors come in runs */
    struct races *races;
    uint64_t group, accesses, groups_checked;
    uint32_t group_items;
    uint32_t guessed_site; /* whose next batch holds guesses, or UINT32_MAX */
    bool first_pass, restart;
};

static guint finding_hash(const void *pointer)
{
    const struct finding *finding = pointer;
    return g_direct_hash(finding->kernel) + (finding->site ^ finding->other_site) * 65599 +
           finding->site + finding->other_site;
}

static gboolean finding_equal(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    return a->kernel == b->kernel && a->kind == b->kind && a->fault == b->fault &&
           ((a->site == b->site && a->other_site == b->other_site) ||
            (a->site == b->other_site && a->other_site == b->site));
}

static GHashTable *finding_set(void)
{
    return g_hash_table_new_full(finding_hash, finding_equal, g_free, nullptr);
}

static struct work_item work_item(const struct cltrail_launch *launch, uint64_t group,
                                  uint32_t lane)
{
    struct work_item item = {cltrail_item(launch, group, lane), group, {0}};
    uint64_t rest = item.item;
    for (int axis = 0; axis < 3; axis++) {
        uint64_t size = MAX(launch->geometry.global_size[axis], 1);
        item.global_id[axis] = launch->geometry.global_offset[axis] + rest % size;
        rest /= size;
    }
    return item;
}

/* Counts an occurrence. If it is the first, returns the finding for its example to be filled in. */
static struct finding *occur(struct inspection *inspection, enum finding_kind kind, uint32_t site,
                             uint32_t other_site, enum cltrail_fault fault, uint32_t lane)
{
    const struct cltrail_launch *launch = inspection->launch;
    struct finding key;
    key.kernel = inspection->kernel;
    key.kind = kind;
    key.site = site;
    key.other_site = other_site;
    key.fault = fault;
    if (!inspection->last || !finding_equal(inspection->last, &key))
        inspection->last = g_hash_table_lookup(inspection->findings, &key);
    if (inspection->last) {
        inspection->last->occurrences++;
        return nullptr;
    }
    if (g_hash_table_size(inspection->findings) >= MAX_FINDINGS)
        return nullptr;
    struct finding *finding = g_new(struct finding, 1);
    *finding = (struct finding){inspection->kernel,
                                kind,
                                site,
                                other_site,
                                fault,
                                .occurrences = 1,
                                .launch = launch->number,
                                .dimensions = launch->geometry.dimensions,
                                .example = work_item(launch, inspection->group, lane)};
    g_hash_table_add(inspection->findings, finding);
    return finding;
}

static struct finding *occur_at_access(struct inspection *inspection, enum finding_kind kind,
                                       const struct cltrail_batch *batch, uint32_t index,
                                       uint32_t other_site)
{
    struct finding *finding =
        occur(inspection, kind, batch->site, other_site, 0, batch->lanes[index]);
    if (!finding)
        return nullptr;
    struct memory memory = memory_of(inspection->launch, batch->object);
    finding->object = batch->object;
    finding->space = memory.space;
    finding->offset[0] = batch->values[index];
    finding->size[0] = (int64_t)memory.size;
    if (memory.image) {
        finding->offset[1] = batch->y ? batch->y[index] : 0;
        finding->offset[2] = batch->z ? batch->z[index] : 0;
        image_extent(memory.image, finding->size);
    }
    return finding;
}

static void found_race(void *context, const struct cltrail_batch *batch, uint32_t index,
                       struct witness earlier)
{
    struct inspection *inspection = context;
    struct finding *finding = occur_at_access(inspection, FINDING_RACE, batch, index, earlier.site);
    if (finding)
        finding->other = work_item(inspection->launch, earlier.group, earlier.lane);
}

/* A sampler gives a read outside the image a meaning, so only writes can be out of bounds. */
static void check_image(struct inspection *inspection, const struct cltrail_batch *batch,
                        const struct memory *memory)
{
    int64_t extent[3];
    image_extent(memory->image, extent);
    for (uint32_t i = 0; i < batch->count; i++)
        if ((uint64_t)batch->values[i] >= (uint64_t)extent[0] ||
            (batch->y && (uint64_t)batch->y[i] >= (uint64_t)extent[1]) ||
            (batch->z && (uint64_t)batch->z[i] >= (uint64_t)extent[2]))
            occur_at_access(inspection, FINDING_OUT_OF_BOUNDS, batch, i, batch->site);
}

VECTORISED static bool all_within(const struct cltrail_batch *batch, const struct memory *memory,
                                  uint64_t bytes)
{
    uint64_t last = memory->size - bytes, signs = last;
    for (size_t i = 0; i < batch->count; i++)
        signs |= (uint64_t)batch->values[i] | (last - (uint64_t)batch->values[i]);
    return !(signs >> 63);
}

static void check_bounds(struct inspection *inspection, const struct cltrail_site *site,
                         const struct cltrail_batch *batch, const struct memory *memory)
{
    bool wild = batch->object == CLTRAIL_NO_OBJECT;
    inspection->accesses += batch->count;
    if (memory->space == CLTRAIL_SPACE_IMAGE) {
        if (site->kind == CLTRAIL_KIND_STORE && memory->image && memory->sized)
            check_image(inspection, batch, memory);
        return;
    }
    if (!wild && all_within(batch, memory, site->size))
        return;
    for (uint32_t i = 0; i < batch->count; i++)
        if (G_UNLIKELY(wild || !memory_holds(memory, batch->values[i], site->size)))
            occur_at_access(inspection, FINDING_OUT_OF_BOUNDS, batch, i, batch->site);
}

static void check_barrier(struct inspection *inspection, const struct cltrail_site *site,
                          const struct cltrail_batch *batch)
{
    if (batch->count == inspection->group_items || site->form == CLTRAIL_FORM_SUB_GROUP)
        return;
    uint32_t absent = 0;
    while (absent < batch->count && batch->lanes[absent] == absent)
        absent++;
    struct finding *finding =
        occur(inspection, FINDING_BARRIER_DIVERGENCE, batch->site, batch->site, 0, absent);
    if (finding) {
        finding->other = work_item(inspection->launch, inspection->group, batch->lanes[0]);
        finding->arrived = batch->count;
        finding->group_items = inspection->group_items;
    }
}

static bool visit_batch(void *context, const struct cltrail_batch *batch)
{
    struct inspection *inspection = context;
    const struct cltrail_site *site = &inspection->launch->kernel->sites[batch->site];
    bool guessed = inspection->guessed_site == batch->site;
    inspection->guessed_site = UINT32_MAX;
    if (site->kind == CLTRAIL_KIND_BARRIER) {
        races_barrier(inspection->races, site);
        if (inspection->first_pass)
            check_barrier(inspection, site, batch);
    }
    if (!site_is_access(site) || guessed)
        return true;

    struct memory memory = memory_of(inspection->launch, batch->object);
    if (inspection->first_pass)
        check_bounds(inspection, site, batch, &memory);
    if (memory.space == CLTRAIL_SPACE_IMAGE || batch->object == CLTRAIL_NO_OBJECT ||
        batch->site >= RACES_MAX_SITES)
        return true;
    inspection->restart = !races_access(inspection->races, batch, &memory);
    return !inspection->restart;
}

static bool visit_undefined(void *context, const struct cltrail_undefined *undefined)
{
    struct inspection *inspection = context;
    /* Devices wrap an overflow as the replay does, so that address is worth checking. */
    if (undefined->fault != CLTRAIL_FAULT_OVERFLOW)
        inspection->guessed_site = undefined->site;
    if (!inspection->first_pass)
        return true;
    struct finding *finding = occur(inspection, FINDING_UNDEFINED, undefined->site, undefined->site,
                                    undefined->fault, undefined->lane);
    if (finding)
        finding->origin = undefined->origin;
    return true;
}

/* Under a limit it takes the first and the last groups, since errors gather at the edges. */
static void feed_groups(struct inspection *inspection, struct workload *workload,
                        struct cltrail_replayer *replayer)
{
    const struct cltrail_launch *launch = inspection->launch;
    struct cltrail_visitor visitor = {
        .context = inspection, .batch = visit_batch, .undefined = visit_undefined};
    uint64_t count = MIN(launch->groups, workload->scope->group_limit);
    inspection->restart = false;
    for (uint64_t nth = 0; nth < count && !inspection->restart; nth++) {
        uint64_t group = nth < count / 2 ? nth : launch->groups - (count - nth);
        inspection->group = group;
        inspection->group_items = cltrail_group(launch, group).items;
        inspection->guessed_site = UINT32_MAX;
        races_begin_group(inspection->races, group);
        enum cltrail_replay_result result =
            cltrail_replay(replayer, launch, group, CLTRAIL_ALL_LANES, &visitor);
        if (inspection->first_pass)
            inspection->groups_checked +=
                result == CLTRAIL_REPLAY_OK || result == CLTRAIL_REPLAY_VERIFIED;
        if ((nth + 1) % GROUPS_PER_PROGRESS == 0 || nth + 1 == count)
            workload_advance(workload, "checking work-groups",
                             inspection->first_pass ? nth % GROUPS_PER_PROGRESS + 1 : 0);
    }
}

static void hand_in(struct checker *checker, struct inspection *inspection, uint64_t copies)
{
    struct check *check = checker->check;
    g_mutex_lock(&checker->lock);
    check->launches += copies;
    check->accesses += inspection->accesses * copies;
    check->groups += inspection->launch->groups * copies;
    check->groups_checked += inspection->groups_checked * copies;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, inspection->findings);
    for (void *key; g_hash_table_iter_next(&iterator, &key, nullptr);) {
        struct finding *finding = key, *known = g_hash_table_lookup(checker->findings, key);
        finding->occurrences = finding->occurrences * copies + (known ? known->occurrences : 0);
        finding->launches = copies + (known ? known->launches : 0);
        finding->more = (finding->kind == FINDING_RACE && races_saturated(inspection->races)) ||
                        (known && known->more);
        if (known && known->launch < finding->launch) {
            known->more = finding->more;
            known->occurrences = finding->occurrences;
            known->launches = finding->launches;
        } else if (known || g_hash_table_size(checker->findings) < MAX_FINDINGS) {
            g_hash_table_iter_steal(&iterator);
            g_hash_table_add(checker->findings, finding);
        }
    }
    g_mutex_unlock(&checker->lock);
}

static void check_launch(void *context, struct cltrail_replayer *replayer,
                         const struct distinct_launch *distinct,
                         const struct cltrail_launch *launch)
{
    struct checker *checker = context;
    struct inspection inspection = {launch,
                                    checker->check->workload->kernels->pdata[distinct->kernel],
                                    finding_set(), .first_pass = true};
    inspection.races = races_new(launch, race_memory / checker->threads, found_race, &inspection);
    do {
        if (inspection.first_pass) {
            g_hash_table_remove_all(inspection.findings);
            inspection.last = nullptr;
            inspection.accesses = inspection.groups_checked = 0;
        }
        feed_groups(&inspection, checker->check->workload, replayer);
        inspection.first_pass &= inspection.restart;
    } while (inspection.restart || races_next_pass(inspection.races));
    hand_in(checker, &inspection, distinct->copies);
    races_free(inspection.races);
    g_hash_table_unref(inspection.findings);
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = *(struct finding *const *)left, *b = *(struct finding *const *)right;
    const uint64_t keys[][2] = {{a->launch, b->launch},
                                {a->site, b->site},
                                {a->kind, b->kind},
                                {a->other_site, b->other_site},
                                {a->fault, b->fault}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

static bool stores_same_value(const struct finding *finding)
{
    return finding->kind == FINDING_RACE && finding->site == finding->other_site &&
           finding->kernel->sites[finding->site].same_value;
}

struct check *check_trace(struct cltrail_trace *trace, const struct scope *scope, bool same_values)
{
    struct check *check = g_new0(struct check, 1);
    check->workload = workload_new(trace, scope, true);
    check->findings = g_ptr_array_new_with_free_func(g_free);
    struct checker checker = {check, .findings = finding_set()};
    g_mutex_init(&checker.lock);
    while (workload_read(check->workload)) {
        checker.threads =
            CLAMP(check->workload->launches->len, 1, MIN(scope->threads, MAX_THREADS));
        workload_each(check->workload, checker.threads, check_launch, &checker);
    }
    g_mutex_clear(&checker.lock);

    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, checker.findings);
    for (void *finding; g_hash_table_iter_next(&iterator, &finding, nullptr);) {
        if (!same_values && stores_same_value(finding)) {
            check->same_value_races++;
            continue;
        }
        g_hash_table_iter_steal(&iterator);
        g_ptr_array_add(check->findings, finding);
    }
    g_hash_table_unref(checker.findings);
    g_ptr_array_sort(check->findings, compare_findings);
    return check;
}

void check_free(struct check *check)
{
    g_ptr_array_unref(check->findings);
    workload_free(check->workload);
    g_free(check);
}
