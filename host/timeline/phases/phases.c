#include "host/timeline/phases/phases.h"

#include "host/timeline/tally.h"

#include <inttypes.h>
#include <math.h>

static void clear_phase(void *phase)
{
    g_clear_pointer(&((struct phase *)phase)->inner_loops, g_array_unref);
}

GArray *phases_new(void)
{
    GArray *phases = g_array_new(FALSE, FALSE, sizeof(struct phase));
    g_array_set_clear_func(phases, clear_phase);
    return phases;
}

/* The median, from one iteration's start to the next's, of those that we did not disturb. */
static double period_ns(const struct series *series, const struct loop *loop)
{
    g_autofree float *times = g_new(float, loop->starts->len);
    g_autofree float *clean = g_new(float, loop->starts->len);
    uint32_t count = loop->starts->len - 1;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t first = loop_start(loop, i), next = loop_start(loop, i + 1);
        uint64_t begin = series->points[first].begin;
        clean[i] = times[i] = MAX(series->points[next].begin, begin) - begin;
        for (uint32_t at = first; at <= next; at++)
            clean[i] = series->points[at].masked ? NAN : clean[i];
    }
    float median = quantile(clean, count, 0.5);
    return !count ? 0 : isnan(median) ? quantile(times, count, 0.5) : median;
}

static struct phase describe(struct correlator *correlator, const struct series *series,
                             const struct loop *loop)
{
    const struct point *points = series->points;
    struct phase phase = {
        .process = series->source->index,
        .first_launch = source_launch(series->source, points[loop->first].launch),
        .last_launch = source_launch(series->source, points[loop->end - 1].launch),
        .begin = UINT64_MAX,
        .period = loop->period,
        .shortest = loop->period,
        .longest = loop->period,
        .iterations = loop->starts->len,
        .inner_loops = find_inner_loops(correlator, series, loop),
    };
    for (uint32_t at = loop->first; at < loop->end; at++) {
        phase.begin = MIN(phase.begin, points[at].begin);
        phase.end = MAX(phase.end, points[at].end);
    }
    if (!loop->period)
        return phase;
    for (uint32_t i = 1; loop->drifts && i + 1 < loop->starts->len; i++) {
        phase.shortest = MIN(phase.shortest, loop_start(loop, i + 1) - loop_start(loop, i));
        phase.longest = MAX(phase.longest, loop_start(loop, i + 1) - loop_start(loop, i));
    }
    for (uint32_t at = loop->first; at < MIN(loop->end, loop->first + loop->period); at++)
        phase.pattern |= 1u << series->identities[IDENTITY_NAME][at] % 32;
    phase.period_ns = period_ns(series, loop);
    phase.confidence = loop->fit * (1 - 1.0 / phase.iterations);
    return phase;
}

/* Whether a window's first phase goes on with the last one of the window before. */
static bool continues(const struct phase *last, const struct phase *next)
{
    if (last->shortest != last->longest && next->shortest != next->longest)
        return last->pattern == next->pattern;
    return last->period == next->period && last->pattern == next->pattern;
}

static void extend(struct phase *last, struct phase *next)
{
    uint64_t iterations = last->iterations + next->iterations;
    double share = iterations ? (double)next->iterations / iterations : 0;
    last->last_launch = next->last_launch;
    last->end = MAX(last->end, next->end);
    last->shortest = MIN(last->shortest, next->shortest);
    last->longest = MAX(last->longest, next->longest);
    last->iterations = iterations;
    last->period = (uint32_t)lround(last->period * (1 - share) + next->period * share);
    last->period_ns += (next->period_ns - last->period_ns) * share;
    last->confidence += (next->confidence - last->confidence) * share;
    clear_phase(next);
}

/* The end of a window may cut a loop short, so its last part is left for the next window: with
 * enough iterations to be found again. Returns how many launches are settled. */
static uint32_t leave_tail(GArray *loops, uint32_t count)
{
    uint32_t settled = count - count / 8;
    guint last = 0;
    while (loop_at(loops, last)->end < settled)
        last++;
    g_array_set_size(loops, last + 1);
    struct loop *loop = loop_at(loops, last);
    if (!loop->period)
        return loop->end = settled;
    guint iterations = loop->starts->len;
    while (iterations > LEAST_ITERATIONS && loop_start(loop, iterations - 1) >= count / 4 &&
           (loop_start(loop, iterations) > settled ||
            loop->starts->len - iterations < LEAST_ITERATIONS))
        iterations--;
    loop->end = loop_start(loop, iterations);
    g_array_set_size(loop->starts, iterations);
    return loop->end;
}

static void read_stored_phases(GArray *phases, const struct source *source)
{
    struct walk *walk = walk_new(source, WALK_NOTES);
    for (const struct record *record; (record = walk_next(walk)) && phases->len < TABLE_LIMIT;) {
        if (record->schema->role != ROLE_PHASE)
            continue;
        uint32_t period = record_number(record, FIELD_PHASE_PERIOD);
        struct phase phase = {
            .process = source->index,
            .first_launch = record_number(record, FIELD_PHASE_FIRST),
            .last_launch = record_number(record, FIELD_PHASE_LAST),
            .begin = record->begin,
            .end = record->end,
            .period = period,
            .shortest = period,
            .longest = period,
            .iterations = record_number(record, FIELD_PHASE_ITERATIONS),
            .period_ns = record_number(record, FIELD_PHASE_PERIOD_NS),
            .confidence = MIN(record_number(record, FIELD_PHASE_CONFIDENCE), 1000) / 1000.0,
            .inner_loops = g_array_new(FALSE, FALSE, sizeof(struct inner_loop)),
        };
        g_array_append_val(phases, phase);
    }
    walk_free(walk);
}

static void add_phase(GArray *phases, struct phase phase, bool may_continue)
{
    struct phase *last =
        phases->len ? &g_array_index(phases, struct phase, phases->len - 1) : nullptr;
    bool is_full = phases->len >= TABLE_LIMIT && last->process == phase.process;
    if (last && ((may_continue && continues(last, &phase)) || is_full))
        extend(last, &phase);
    else
        g_array_append_val(phases, phase);
    if (is_full) /* the rest is one stretch, of which nothing is claimed */
        last->confidence = last->period_ns = last->iterations = last->period = 0;
}

static void add_window(GArray *phases, struct correlator *correlator, const struct series *series,
                       const GArray *loops, bool is_first)
{
    /* A loop that goes on may be found again from a little way into the window. */
    const struct loop *opening = loop_at(loops, 0);
    if (!is_first && !opening->period && loops->len > 1 &&
        opening->end < LEAST_ITERATIONS * opening[1].period)
        opening++;
    for (const struct loop *loop = opening; loop < loop_at(loops, 0) + loops->len; loop++) {
        struct phase phase = describe(correlator, series, loop);
        if (loop == opening && loop->first) {
            phase.first_launch = source_launch(series->source, series->points[0].launch);
            phase.iterations += (loop->first + loop->period - 1) / loop->period;
        }
        add_phase(phases, phase, !is_first && loop == opening);
    }
}

void phases_find(GArray *phases, const struct source *source, const struct notes *notes,
                 loop_visitor *visit, void *context)
{
    if (source->process->extracted) {
        read_stored_phases(phases, source);
        return;
    }
    struct correlator *correlator = correlator_new();
    struct series *series = series_open(source, notes);
    for (size_t settled = 0; series_advance(series, settled);) {
        bool is_first = !settled;
        g_autoptr(GArray) loops = divide_into_loops(correlator, series);
        settled = series->is_last ? series->count : leave_tail(loops, series->count);
        if (series->count >= PHASES_LEAST_LAUNCHES)
            add_window(phases, correlator, series, loops, is_first);
        if (visit)
            visit(context, series, loops);
    }
    series_close(series);
    correlator_free(correlator);
}

/* Takes those from `*next` on that are at least this deep. */
static json_t *inner_loops_json(const GArray *inner, guint *next, uint32_t depth)
{
    json_t *list = json_array();
    while (*next < inner->len && g_array_index(inner, struct inner_loop, *next).depth >= depth) {
        const struct inner_loop *loop = &g_array_index(inner, struct inner_loop, (*next)++);
        json_array_append_new(list, json_pack("{sI sI sI so}", "period_launches",
                                              (json_int_t)loop->period, "iterations",
                                              (json_int_t)loop->iterations, "offset",
                                              (json_int_t)loop->offset, "nested",
                                              inner_loops_json(inner, next, depth + 1)));
    }
    return list;
}

static char *period_text(const struct phase *phase)
{
    if (!phase->period)
        return g_strdup("no period");
    if (phase->shortest != phase->longest)
        return g_strdup_printf("%u to %u launches", phase->shortest, phase->longest);
    return g_strdup_printf("%u launch%s", phase->period, phase->period == 1 ? "" : "es");
}

char *phase_label(const struct phase *phase)
{
    g_autofree char *period = period_text(phase);
    return phase->period
               ? g_strdup_printf("%" PRIu64 " iterations of %s", phase->iterations, period)
               : g_steal_pointer(&period);
}

json_t *phases_json(const GArray *phases)
{
    json_t *list = json_array();
    for (guint i = 0; i < phases->len; i++) {
        const struct phase *phase = &g_array_index(phases, struct phase, i);
        double if_periodic = phase->period ? 1 : NAN;
        g_autofree char *period = period_text(phase);
        json_t *row = json_object();
        set_whole(row, "process", phase->process);
        set_whole(row, "first_launch", phase->first_launch);
        set_whole(row, "last_launch", phase->last_launch);
        set_whole(row, "start_ns", phase->begin);
        set_whole(row, "duration_ns", phase->end - phase->begin);
        set_text(row, "period", period);
        set_whole(row, "period_launches", phase->period * if_periodic);
        set_whole(row, "period_launches_min", phase->shortest * if_periodic);
        set_whole(row, "period_launches_max", phase->longest * if_periodic);
        set_whole(row, "period_ns", phase->period_ns * if_periodic);
        set_whole(row, "iterations", phase->iterations);
        set_real(row, "confidence", round(phase->confidence * 1000) / 1000);
        json_object_set_new(row, "nested", inner_loops_json(phase->inner_loops, &(guint){}, 1));
        json_array_append_new(list, row);
    }
    return list;
}
