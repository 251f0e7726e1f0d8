/* Signals are consulted from the most reliable on. Kernels' names give the first loops. Shapes,
 * arguments and transfers can then show that a loop's period is a multiple of what names say. Only
 * where all of those stay silent, in a loop of one launch, do noisy measures count. */
#include "host/timeline/phases/divide.h"

#include <math.h>

/* Ratios, as logarithms. Times can double with the machine's load, so they must differ more. */
#define WORK_STEP 0.4f
#define TIME_STEP 1.1f
#define ROUGHNESS_STEP 0.2f
#define STEADY_NOISE 0.27f   /* beyond this, launches are not alike */
#define IDENTICAL_NOISE 0.6f /* the same, for launches with equal shapes and arguments */

enum {
    STEP_CONTEXT = 12,
    STEP_DEPTH = 24,
    SHAPE_SLOTS = 1024,
    BRIEF_PART = 256, /* a break shorter than this part of a loop does not end it */
};

struct divider {
    struct correlator *correlator;
    const struct series *series;
    GArray *loops; /* the result of the current pass */
    unsigned signal;
};

typedef void pass(struct divider *divider, const struct loop *loop);

static GArray *apply(struct divider *divider, GArray *loops, pass *refine, unsigned signal)
{
    divider->loops = loops_new();
    divider->signal = signal;
    for (guint i = 0; i < loops->len; i++)
        refine(divider, loop_at(loops, i));
    g_array_unref(loops);
    return divider->loops;
}

static void keep_part(struct divider *divider, const struct loop *loop, uint32_t first,
                      uint32_t end)
{
    loops_add_part(divider->loops, loop, first, end);
}

static void keep(struct divider *divider, const struct loop *loop)
{
    keep_part(divider, loop, loop->first, loop->end);
}

/* How many launches differ from the one a period before. */
static uint32_t changes(const uint32_t *symbols, const struct loop *loop)
{
    uint32_t count = 0;
    for (uint32_t i = loop->first + loop->period; i < loop->end; i++)
        count += symbols[i] != symbols[i - loop->period];
    return count;
}

/* But for its first iterations, perhaps. */
static bool repeats_itself(const uint32_t *symbols, const struct loop *loop)
{
    return changes(symbols, loop) <= 2 * loop->period;
}

static bool is_identical(const struct divider *divider, const struct loop *loop)
{
    return repeats_itself(divider->series->identities[IDENTITY_SCALARS], loop);
}

/* The typical level of a loop's iterations. */
static float level_of(const float *values, const struct loop *loop)
{
    float levels[STEP_CONTEXT * 4];
    uint32_t count = MIN(loop->starts->len, G_N_ELEMENTS(levels));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t iteration = (uint64_t)i * loop->starts->len / count;
        uint32_t first = loop_start(loop, iteration), end = loop_start(loop, iteration + 1);
        levels[i] = 0;
        for (uint32_t at = first; at < end; at++)
            levels[i] += values[at] / (end - first);
    }
    return quantile(levels, count, 0.5);
}

static bool differs(const float *values, const struct loop *a, const struct loop *b, float step)
{
    return fabsf(level_of(values, a) - level_of(values, b)) >= step;
}

/* Appends a loop, or joins it to the last one from `since` on if it only goes on with that. */
static void keep_joining(struct divider *divider, guint since, const struct loop *loop)
{
    float *const *measures = divider->series->measures;
    struct loop *last =
        divider->loops->len > since ? loop_at(divider->loops, divider->loops->len - 1) : nullptr;
    if (!last || last->period != loop->period ||
        loop->first - last->end >
            MAX(LEAST_ITERATIONS * loop->period,
                MIN(last->end - last->first, loop->end - loop->first) / BRIEF_PART) ||
        differs(measures[MEASURE_WORK], last, loop, WORK_STEP) ||
        differs(measures[MEASURE_DURATION], last, loop,
                is_identical(divider, loop) && loop->period == 1 ? WORK_STEP : TIME_STEP)) {
        keep(divider, loop);
        return;
    }
    for (uint32_t at = last->end; at + loop->period <= loop->first; at += loop->period)
        g_array_append_val(last->starts, at);
    g_array_append_vals(last->starts, loop->starts->data, loop->starts->len);
    last->fit = (last->fit * (last->end - last->first) + loop->fit * (loop->end - loop->first)) /
                (loop->end - last->first);
    last->end = loop->end;
}

/* The first or last iteration often differs in detail, such as in what is uploaded. */
static void stretch_to_ends(GArray *loops, const struct loop *parent)
{
    for (guint i = 0; i < loops->len; i++) {
        struct loop loop = *loop_at(loops, i);
        if (loop.drifts || loop.starts->len * loop.period != loop.end - loop.first)
            continue;
        bool opens = i == 0 && loop.first - parent->first <= 2 * loop.period;
        bool closes = i + 1 == loops->len && parent->end - loop.end <= 2 * loop.period;
        uint32_t first = opens
                             ? loop.first - (loop.first - parent->first) / loop.period * loop.period
                             : loop.first;
        if (opens && closes && (parent->end - parent->first) % loop.period == 0)
            first = parent->first;
        g_autoptr(GArray) longer = loops_new();
        struct loop *made =
            loops_add_regular(longer, first, closes ? parent->end : loop.end, loop.period);
        loop_at(loops, i)->first = made->first;
        loop_at(loops, i)->end = made->end;
        loop_at(loops, i)->starts = made->starts;
        made->starts = loop.starts;
    }
}

/* Puts the longer periods that were found in a loop in its place, if they cover `least` of it. What
 * they leave keeps the old period. `is_exact` says that their ends can be trusted. Takes `found`.
 */
static void replace(struct divider *divider, const struct loop *parent, GArray *found, double least,
                    bool is_exact)
{
    GArray *result = divider->loops;
    GArray *longer = divider->loops = loops_new();
    uint64_t covered = 0;
    for (guint i = 0; i < found->len; i++) {
        const struct loop *loop = loop_at(found, i);
        if (loop->period > parent->period &&
            (loop->drifts || loop->period % MAX(parent->period, 1) == 0)) {
            keep_joining(divider, 0, loop);
            covered += loop->end - loop->first;
        }
    }
    divider->loops = result;
    if (covered < least * (parent->end - parent->first))
        g_array_set_size(longer, 0);
    if (!is_exact)
        stretch_to_ends(longer, parent);
    uint32_t done = parent->first;
    for (guint i = 0; i < longer->len; done = loop_at(longer, i++)->end) {
        keep_part(divider, parent, done, loop_at(longer, i)->first);
        keep(divider, loop_at(longer, i));
    }
    keep_part(divider, parent, done, parent->end);
    g_array_unref(longer);
    g_array_unref(found);
}

/* Whether launches of one shape differ in these symbols. */
static bool tells_more(const uint32_t *symbols, const uint32_t *shapes, const struct loop *loop)
{
    uint32_t latest[SHAPE_SLOTS] = {};
    for (uint32_t at = loop->first; at < loop->end; at++) {
        uint32_t *slot = &latest[shapes[at] % SHAPE_SLOTS];
        if (*slot && shapes[*slot - 1] == shapes[at] && symbols[*slot - 1] != symbols[at])
            return true;
        *slot = at + 1;
    }
    return false;
}

static void refine_by_identity(struct divider *divider, const struct loop *loop)
{
    const uint32_t *symbols = divider->series->identities[divider->signal];
    const uint32_t *shapes = divider->series->identities[IDENTITY_SHAPE];
    /* The identities that include the shape cannot repeat where it has been found not to. */
    bool is_hopeless = divider->signal > IDENTITY_SHAPE && loop->period == 1 &&
                       (changes(shapes, loop) > 0.9 * (loop->end - loop->first) ||
                        !tells_more(symbols, shapes, loop));
    if (loop->drifts || is_hopeless || repeats_itself(symbols, loop))
        keep(divider, loop);
    else
        replace(divider, loop, find_repeats(divider->correlator, symbols, loop->first, loop->end),
                loop->period > 1 ? 0.5 : 0,
                loop->period == 1 && divider->signal != IDENTITY_TRANSFER);
}

/* Times alone must be more convincing where nothing that the app passes changes. */
static double least_cover(const struct divider *divider, const struct loop *loop)
{
    return divider->signal != MEASURE_BYTES && is_identical(divider, loop) ? 0.6 : 0;
}

static uint32_t *mark_above(const float *values, const struct loop *loop, float level)
{
    uint32_t *symbols = g_new(uint32_t, loop->end);
    for (uint32_t i = loop->first; i < loop->end; i++)
        symbols[i] = values[i] > level;
    return symbols;
}

static GArray *shown_by(const float *values, GArray *loops)
{
    for (guint i = 0; i < loops->len; i++)
        loop_at(loops, i)->signal = values;
    return loops;
}

/* Parts the launches into short and long ones, and follows those. */
static void refine_by_drift(struct divider *divider, const struct loop *loop)
{
    const float *values = divider->series->measures[divider->signal];
    uint32_t count = loop->end - loop->first;
    float low = quantile(values + loop->first, count, 0.02);
    float high = quantile(values + loop->first, count, 0.98);
    if (loop->period != 1 || !(high - low > WORK_STEP)) {
        keep(divider, loop);
        return;
    }
    g_autofree uint32_t *symbols = mark_above(values, loop, (low + high) / 2);
    GArray *found = shown_by(values, find_drifts(symbols, loop->first, loop->end));
    replace(divider, loop, found, least_cover(divider, loop), false);
}

/* Where an app waits once in many identical launches, the next one is late or slow. That makes a
 * period only if it takes a good part of the time. */
static bool is_mere_pause(const float *values, const struct loop *loop)
{
    float sums[STEP_CONTEXT * 4] = {};
    uint32_t count = MIN(loop->starts->len, G_N_ELEMENTS(sums));
    float usual = quantile(values + loop->first, loop->end - loop->first, 0.5);
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t at = loop_start(loop, i); at < loop_start(loop, i + 1); at++)
            sums[i] += isnan(values[at]) ? 0 : fabsf(expf(values[at] - usual) - 1);
    return loop->period > STEP_CONTEXT && quantile(sums, count, 0.5) < loop->period / 2.0f;
}

/* Whether a rhythm takes up nearly all of a loop, or most marks in rhythms keep their places. */
static bool explains(const GArray *rhythms, const struct loop *loop, const uint32_t *marks)
{
    uint32_t marked = 0, kept = 0;
    for (guint i = 0; i < rhythms->len; i++) {
        const struct loop *rhythm = loop_at(rhythms, i);
        if (rhythm->end - rhythm->first > 0.9 * (loop->end - loop->first))
            return true;
        for (uint32_t at = rhythm->first + rhythm->period; at < rhythm->end; at++) {
            marked += marks[at];
            kept += marks[at] & marks[at - rhythm->period];
        }
    }
    return 2 * kept > marked;
}

/* The longest launches may open iterations of varying length. Among launches that are alike, they
 * are more likely the machine's doing. Takes `rhythms`. */
static GArray *add_cycles(const float *values, const struct loop *loop, GArray *rhythms)
{
    uint32_t count = loop->end - loop->first;
    float level = upper_divide(values + loop->first, count, 0.6, WORK_STEP);
    if (isnan(level) || roughness(values + loop->first, count, 1) <= STEADY_NOISE)
        return rhythms;
    g_autofree uint32_t *marks = mark_above(values, loop, level);
    if (explains(rhythms, loop, marks))
        return rhythms;
    g_autoptr(GArray) none = loops_new();
    return loops_overlay(rhythms,
                         shown_by(values, find_cycles(marks, loop->first, loop->end, none)));
}

static void refine_by_rhythm(struct divider *divider, const struct loop *loop)
{
    const float *values = divider->series->measures[divider->signal];
    if (loop->period != 1) {
        keep(divider, loop);
        return;
    }
    GArray *found = find_rhythms(divider->correlator, values, loop->first, loop->end);
    if (divider->signal == MEASURE_DURATION)
        found = add_cycles(values, loop, found);
    double least = least_cover(divider, loop);
    for (guint i = found->len; least > 0 && i--;)
        if (is_mere_pause(values, loop_at(found, i)))
            g_array_remove_index(found, i);
    replace(divider, loop, found, least, false);
}

/* The medians on the two sides differ by `least`, and three quarters of each by half of that. */
static bool is_step(const float *cut, uint32_t before, uint32_t after, float least)
{
    float rise = quantile(cut, after, 0.5) - quantile(cut - before, before, 0.5);
    double low = rise > 0 ? 0.25 : 0.75;
    float clear = quantile(cut, after, low) - quantile(cut - before, before, 1 - low);
    return fabsf(rise) >= least && (rise > 0 ? clear : -clear) >= least / 2;
}

/* Splits where a signal with a value for each iteration jumps; one that drifts stays whole. */
static void split_at_steps(struct divider *divider, const struct loop *loop, const float *levels,
                           uint32_t first, uint32_t end, float least, unsigned depth)
{
    struct step step = haar_step(levels + first, end - first, LEAST_ITERATIONS);
    uint32_t cut = first + step.at;
    uint32_t before = MIN(cut - first, STEP_CONTEXT), after = MIN(end - cut, STEP_CONTEXT);
    if (step.at && depth < STEP_DEPTH &&
        step.coefficient > 6 * roughness(levels + first, end - first, 1) &&
        is_step(levels + cut, before, after, least)) {
        split_at_steps(divider, loop, levels, first, cut, least, depth + 1);
        split_at_steps(divider, loop, levels, cut, end, least, depth + 1);
    } else {
        keep_part(divider, loop, loop_start(loop, first), loop_start(loop, end));
    }
}

static void split_by_level(struct divider *divider, const struct loop *loop)
{
    const float *values = divider->series->measures[divider->signal];
    bool is_time = divider->signal == MEASURE_DURATION;
    if (loop->drifts || (is_time && (loop->period > 1 || is_identical(divider, loop)))) {
        keep(divider, loop);
        return;
    }
    g_autofree float *levels = g_new0(float, loop->starts->len);
    for (guint i = 0; i < loop->starts->len; i++)
        for (uint32_t at = 0; at < loop->period; at++)
            levels[i] += values[MIN(loop_start(loop, i) + at, loop->end - 1)] / loop->period;
    split_at_steps(divider, loop, levels, 0, loop->starts->len, is_time ? TIME_STEP : WORK_STEP, 0);
}

/* Parts launches that are alike from ones that are not. */
static void split_by_roughness(struct divider *divider, const struct loop *loop)
{
    const float *values = divider->series->measures[divider->signal];
    if (loop->period != 1 || is_identical(divider, loop)) {
        keep(divider, loop);
        return;
    }
    g_autofree float *jumps = g_new(float, loop->starts->len);
    for (guint i = 0; i < loop->starts->len; i++) {
        uint32_t at = loop_start(loop, i);
        float back = i ? fabsf(values[at] - values[at - 1]) : NAN;
        float forth = at + 1 < loop->end ? fabsf(values[at + 1] - values[at]) : NAN;
        jumps[i] = fminf(fminf(back, forth) + fmaxf(back, forth), 2) / 2;
        jumps[i] = isnan(values[at]) ? NAN : jumps[i];
    }
    split_at_steps(divider, loop, jumps, 0, loop->starts->len, ROUGHNESS_STEP, 0);
}

/* Launches with equal arguments make a loop of their own. */
static void split_by_arguments(struct divider *divider, const struct loop *loop)
{
    const uint32_t *symbols = divider->series->identities[IDENTITY_SCALARS];
    uint32_t done = loop->first;
    double least = evidence_needed(loop->end - loop->first) / G_LN2;
    for (uint32_t first = done, end; loop->period == 1 && first < loop->end; first = end) {
        for (end = first + 1; end < loop->end && symbols[end] == symbols[first];)
            end++;
        if (end - first >= least && loop->fit == 1) {
            keep_part(divider, loop, done, first);
            keep_part(divider, loop, first, done = end);
        }
    }
    keep_part(divider, loop, done, loop->end);
}

/* One kernel launched again and again is a loop only if the launches are alike. */
static void keep_if_alike(struct divider *divider, const struct loop *loop)
{
    const struct series *series = divider->series;
    if (loop->period != 1) {
        if (loop->starts->len >= LEAST_ITERATIONS)
            keep(divider, loop);
        return;
    }
    uint32_t count = loop->end - loop->first;
    float limit = is_identical(divider, loop) ? IDENTICAL_NOISE : STEADY_NOISE;
    /* A piece cut from among launches of the same kernel may be alike by chance. */
    const uint32_t *names = series->identities[IDENTITY_NAME];
    bool is_piece = (loop->first && names[loop->first - 1] == names[loop->first]) ||
                    (loop->end < series->count && names[loop->end] == names[loop->end - 1]);
    if (loop->starts->len <
            (is_piece ? evidence_needed(series->count) / G_LN2 : LEAST_ITERATIONS) ||
        roughness(series->measures[MEASURE_WORK] + loop->first, count, 1) > STEADY_NOISE ||
        roughness(series->measures[MEASURE_DURATION] + loop->first, count, 1) > limit)
        return;
    guint last = divider->loops->len - 1;
    bool same_kernel =
        divider->loops->len && names[loop_at(divider->loops, last)->first] == names[loop->first];
    keep_joining(divider, same_kernel ? last : divider->loops->len, loop);
}

static GArray *fill_gaps(GArray *loops, uint32_t count)
{
    uint32_t done = 0;
    for (guint i = 0, found = loops->len; i <= found; i++) {
        uint32_t next = i < found ? loop_at(loops, i)->first : count;
        if (next > done)
            loops_add_regular(loops, done, next, 0);
        done = i < found ? loop_at(loops, i)->end : count;
    }
    loops_sort(loops);
    return loops;
}

GArray *divide_into_loops(struct correlator *correlator, const struct series *series)
{
    static const struct {
        pass *refine;
        unsigned signal;
    } passes[] = {
        {refine_by_identity, IDENTITY_SHAPE},
        {refine_by_identity, IDENTITY_SCALARS},
        {refine_by_identity, IDENTITY_TRANSFER},
        {refine_by_drift, MEASURE_WORK},
        {refine_by_rhythm, MEASURE_WORK},
        {refine_by_drift, MEASURE_DURATION},
        {refine_by_rhythm, MEASURE_DURATION},
        {refine_by_rhythm, MEASURE_BYTES},
        {refine_by_rhythm, MEASURE_IDLENESS},
        {split_by_arguments, 0},
        {split_by_level, MEASURE_WORK},
        {split_by_level, MEASURE_DURATION},
        {split_by_roughness, MEASURE_WORK},
        {split_by_roughness, MEASURE_DURATION},
        {keep_if_alike, 0},
    };
    struct divider divider = {.correlator = correlator, .series = series};
    GArray *loops = find_repeats(correlator, series->identities[IDENTITY_NAME], 0, series->count);
    for (size_t i = 0; i < G_N_ELEMENTS(passes); i++)
        loops = apply(&divider, loops, passes[i].refine, passes[i].signal);
    return fill_gaps(loops, series->count);
}
