/* Loops in a noisy measure. Autocorrelation proposes a period for a stretch. The median iteration
 * in its middle is the template, and the loop grows both ways while iterations fit that. A stretch
 * with no loop in its middle is split at its largest wavelet coefficient. */
#include "host/timeline/phases/loops.h"

#include <math.h>

/* The measures are logarithms, so these are ratios. */
#define LEAST_SWING 0.33f  /* of a pattern: its longest launch is 1.4 times its shortest */
#define LEAST_DETAIL 0.26f /* that sets a period apart from its divisor */
#define SPIKE 1.0f
#define LEAST_NOISE 0.05f
#define CLEAR_STEP 6 /* deviations */

enum {
    SEED_ITERATIONS = 12,
    TEMPLATE_ITERATIONS = 128,
    SHORTEST_STRETCH = 32,
    LONG_STRETCH = 4096, /* is split in four, since faint loops show in it anyway */
    BLIND_SPLITS = 128, /* with no clear step, stretches are split down to this part of the whole */
    PATIENCE = 10,      /* growth stops when misfits have outweighed fits by this much */
};

struct rhythm {
    const float *values;
    uint32_t first, period, iterations, fits;
    float *shape; /* the template, with a mean of 0 */
    float swing, energy, noise;
};

static float centre_of(const float *values, uint32_t count)
{
    float sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += values[i];
    return sum / count;
}

static float clip(float value, float limit)
{
    return CLAMP(value, -limit, limit);
}

static void measure_shape(struct rhythm *rhythm)
{
    float centre = centre_of(rhythm->shape, rhythm->period), low = 0, high = 0;
    rhythm->energy = 0;
    for (float *at = rhythm->shape; at < rhythm->shape + rhythm->period; at++) {
        *at -= centre;
        low = MIN(low, *at);
        high = MAX(high, *at);
        rhythm->energy += *at * *at;
    }
    rhythm->swing = high - low;
}

/* The template, from iterations spread over the loop. Each is first levelled, against drift. */
static uint32_t fit_shape(struct rhythm *rhythm)
{
    float column[TEMPLATE_ITERATIONS], levels[TEMPLATE_ITERATIONS];
    const float *rows[TEMPLATE_ITERATIONS];
    uint32_t period = rhythm->period, count = MIN(rhythm->iterations, TEMPLATE_ITERATIONS);
    for (uint32_t row = 0; row < count; row++) {
        rows[row] =
            rhythm->values + rhythm->first + (uint64_t)row * rhythm->iterations / count * period;
        levels[row] = centre_of(rows[row], period);
        if (isnan(levels[row]) && period > SEED_ITERATIONS)
            levels[row] = quantile(rows[row], period, 0.5);
    }
    for (uint32_t i = 0; i < period; i++) {
        for (uint32_t row = 0; row < count; row++)
            column[row] = rows[row][i] - levels[row];
        float middle = quantile(column, count, 0.5);
        rhythm->shape[i] = isnan(middle) ? 0 : middle;
    }
    measure_shape(rhythm);
    float noise = roughness(rhythm->values + rhythm->first, rhythm->iterations * period, period);
    rhythm->noise = MAX(noise, LEAST_NOISE);
    return count;
}

/* Another process can take the device at nearly steady times, but seldom from the same launch of
 * every iteration. */
static bool is_stray_spike(const struct rhythm *rhythm, uint32_t place, uint32_t divisor)
{
    uint32_t peer = (place + divisor) % rhythm->period, lacking = 0;
    float height = rhythm->shape[place] - rhythm->shape[peer];
    for (uint32_t row = 0; height > SPIKE && row < rhythm->iterations; row++) {
        const float *values = rhythm->values + rhythm->first + row * rhythm->period;
        lacking += values[place] - values[peer] < height / 3;
    }
    return lacking > rhythm->iterations / 10;
}

static bool shape_has_period(const struct rhythm *rhythm, uint32_t divisor, float tolerance)
{
    for (uint32_t place = 0; place < divisor; place++) {
        float sum = 0, count = 0, low = INFINITY, high = -INFINITY;
        for (uint32_t i = place; i < rhythm->period; i += divisor) {
            if (is_stray_spike(rhythm, i, divisor))
                continue;
            sum += rhythm->shape[i];
            count++;
            low = MIN(low, rhythm->shape[i]);
            high = MAX(high, rhythm->shape[i]);
        }
        if (MAX(high - sum / count, sum / count - low) > tolerance)
            return false;
    }
    return true;
}

/* Fits the template, and falls back to a divisor of the period if that is all it shows. */
static void fit_fundamental(struct rhythm *rhythm)
{
    uint32_t rows = fit_shape(rhythm);
    float tolerance = MAX(LEAST_DETAIL * 0.75f, 5 * rhythm->noise / sqrtf(rows));
    for (uint32_t divisor = 2; divisor <= rhythm->period / 2; divisor++)
        if (rhythm->period % divisor == 0 && shape_has_period(rhythm, divisor, tolerance)) {
            rhythm->iterations *= rhythm->period / divisor;
            rhythm->period = divisor;
            fit_shape(rhythm);
            return;
        }
}

/* An iteration fits if it has the template's shape, near the level of those before it. The level
 * follows those that fit. */
static bool iteration_fits(const struct rhythm *rhythm, uint32_t first, float *level)
{
    float limit = 3 * rhythm->noise, along = 0, squares = 0, sum = 0;
    for (uint32_t i = 0; i < rhythm->period; i++) {
        float residual = rhythm->values[first + i] - rhythm->shape[i] - *level;
        if (isnan(residual))
            continue;
        along += clip(residual, rhythm->swing) * rhythm->shape[i];
        sum += residual = clip(residual, limit);
        squares += residual * residual;
    }
    if (fabsf(along) > 0.6f * rhythm->energy || squares > 0.55f * limit * limit * rhythm->period)
        return false;
    *level += sum / rhythm->period / 4;
    return true;
}

static bool is_free(const struct search *search, int64_t first, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (search_is_claimed(search, first + i))
            return false;
    return true;
}

/* How many iterations, from the one at `first` on in a direction, are best taken. */
static uint32_t extent(const struct search *search, struct rhythm *rhythm, int64_t first,
                       int direction, float level)
{
    uint32_t count = 0, fits = 0, best = 0, best_fits = 0;
    float score = 0, best_score = 0;
    for (; score > best_score - PATIENCE && is_free(search, first, rhythm->period);
         first += direction * (int64_t)rhythm->period) {
        bool fit = iteration_fits(rhythm, first, &level);
        count++;
        fits += fit;
        score += fit ? 1 : -1.5f;
        if (score > best_score) {
            best_score = score;
            best = count;
            best_fits = fits;
        }
    }
    rhythm->fits += best_fits;
    return best;
}

/* `middle` is the start of an iteration, with another on each side. */
static void grow(const struct search *search, struct rhythm *rhythm, uint32_t middle)
{
    float residuals[256];
    uint32_t period = rhythm->period, before = MIN(middle - rhythm->first, 3 * period);
    uint32_t after = MIN(rhythm->first + rhythm->iterations * period - middle, 3 * period);
    uint32_t count = MIN(before + after, G_N_ELEMENTS(residuals));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t offset = (uint64_t)i * (before + after) / count;
        residuals[i] = rhythm->values[middle - before + offset] - rhythm->shape[offset % period];
    }
    float level = quantile(residuals, count, 0.5);
    rhythm->fits = 0;
    before = extent(search, rhythm, (int64_t)middle - period, -1, level);
    rhythm->iterations = before + extent(search, rhythm, middle, 1, level);
    rhythm->first = middle - before * period;
}

/* How much nearer launches are to those a period before than to others within a period, as
 * evidence. The template has no part in it, since one can be fitted to anything. */
static double likeness(const struct rhythm *rhythm)
{
    const float *values = rhythm->values + rhythm->first;
    double same = 0, other = 0, pairs = 0;
    if (rhythm->period < 2)
        return 0;
    for (uint32_t i = rhythm->period; i < rhythm->iterations * rhythm->period; i++) {
        float limit = MAX(rhythm->swing, 4 * rhythm->noise);
        uint32_t lag = 1 + symbol_of(0, i) % (rhythm->period - 1);
        float to_same = clip(values[i] - values[i - rhythm->period], limit);
        float to_other = clip(values[i] - values[i - lag], limit);
        if (isnan(to_same + to_other))
            continue;
        same += to_same * to_same;
        other += to_other * to_other;
        pairs++;
    }
    return same < other ? pow(1 - same / other, 2) * pairs / 3 : 0;
}

/* Noise may have only a few levels, so an iteration proves no more than the choice of which of its
 * launches are the long ones. */
static double arrangements(const struct rhythm *rhythm)
{
    double period = rhythm->period, highest = 0, high = 0;
    for (uint32_t i = 0; i < rhythm->period; i++)
        highest = MAX(highest, rhythm->shape[i]);
    for (uint32_t i = 0; i < rhythm->period; i++)
        high += rhythm->shape[i] > highest - rhythm->swing / 2;
    return -high * log(high / period) - (period - high) * log(1 - high / period);
}

static bool is_convincing(const struct search *search, const struct rhythm *rhythm)
{
    uint32_t misfits = rhythm->iterations - rhythm->fits;
    double needed = evidence_needed(search->end - search->first) + log(rhythm->period);
    return rhythm->iterations >= LEAST_ITERATIONS && rhythm->swing >= LEAST_SWING &&
           misfits <= rhythm->iterations * 3 / 10 &&
           arrangements(rhythm) * (rhythm->fits - 1.0) - 1.5 * misfits > needed &&
           likeness(rhythm) > needed;
}

static const struct loop *try_lag(struct search *search, const float *values, uint32_t first,
                                  uint32_t end, uint32_t lag)
{
    g_autofree float *shape = g_new(float, lag);
    uint32_t iterations = MIN((end - first) / lag, SEED_ITERATIONS);
    uint32_t seed = first + (end - first - iterations * lag) / 2;
    uint32_t middle = seed + iterations / 2 * lag;
    struct rhythm rhythm = {values, seed, lag, iterations, .shape = shape};
    for (int round = 0; round < 2; round++) {
        fit_fundamental(&rhythm);
        if (rhythm.swing < LEAST_SWING * 0.75f)
            return nullptr;
        grow(search, &rhythm, middle);
        if (rhythm.iterations < 3)
            return nullptr;
    }
    if (!is_convincing(search, &rhythm))
        return nullptr;
    struct loop *loop =
        loops_add_regular(search->loops, rhythm.first,
                          rhythm.first + rhythm.iterations * rhythm.period, rhythm.period);
    loop->fit = (float)rhythm.fits / rhythm.iterations;
    loop->signal = values;
    search_claim(search, loop->first, loop->end);
    return loop;
}

static bool is_flat(const float *values, uint32_t count)
{
    float low = INFINITY, high = -INFINITY;
    for (uint32_t i = 0; i < count && !(high - low >= LEAST_SWING); i++) {
        low = values[i] < low ? values[i] : low;
        high = values[i] > high ? values[i] : high;
    }
    return !(high - low >= LEAST_SWING);
}

static void search_stretch(struct search *search, const float *values, uint32_t first, uint32_t end)
{
    search_trim(search, &first, &end);
    uint32_t count = end - first;
    if (count < SHORTEST_STRETCH / 2 || is_flat(values + first, count))
        return;
    size_t lags[CANDIDATE_LIMIT];
    size_t candidates = find_lags(search->correlator, values + first, nullptr, count, lags);
    for (size_t i = 0; i < candidates; i++) {
        const struct loop *loop = try_lag(search, values, first, end, lags[i]);
        if (loop) {
            uint32_t after = MIN(end, loop->end);
            search_stretch(search, values, first, MAX(first, loop->first));
            search_stretch(search, values, after, end);
            return;
        }
    }
    struct step step = haar_step(values + first, count, count / 8);
    bool is_clear = step.coefficient > CLEAR_STEP * roughness(values + first, count, 1);
    if (count < SHORTEST_STRETCH ||
        (!is_clear && count < (search->end - search->first) / BLIND_SPLITS))
        return;
    uint32_t parts = is_clear || count < LONG_STRETCH ? 2 : 4, from = first;
    for (uint32_t part = 1; part <= parts; part++) {
        uint32_t cut = first + (is_clear && part == 1 ? step.at : (uint64_t)count * part / parts);
        search_stretch(search, values, from, cut);
        from = cut;
    }
}

GArray *find_rhythms(struct correlator *correlator, const float *values, uint32_t first,
                     uint32_t end)
{
    struct search search = search_begin(correlator, first, end);
    search_stretch(&search, values, first, end);
    return search_end(&search);
}
