#include "host/timeline/phases/signal.h"

#include <glib.h>
#include <kiss_fftr.h>
#include <math.h>

enum { SAMPLE_LIMIT = 1024, PLAN_LIMIT = 64 };

struct correlator {
    kiss_fftr_cfg plans[PLAN_LIMIT][2]; /* see plan_size; forward and inverse */
    size_t room;
    float *samples;
    kiss_fft_cpx *spectrum, *power;
    double *energy; /* running sums, then the differences by lag */
};

uint32_t *distances_back(const uint32_t *symbols, uint32_t count)
{
    uint32_t *distances = g_new(uint32_t, count), last_slot = (2u << g_bit_storage(count)) - 1;
    g_autofree uint32_t *latest = g_new0(uint32_t, last_slot + 1); /* places, plus 1 */
    for (uint32_t at = 0; at < count; at++) {
        uint32_t slot = symbol_of(0, symbols[at]) & last_slot;
        while (latest[slot] && symbols[latest[slot] - 1] != symbols[at])
            slot = (slot + 1) & last_slot;
        distances[at] = latest[slot] ? at + 1 - latest[slot] : NEVER_BEFORE;
        latest[slot] = at + 1;
    }
    return distances;
}

/* Hoare's selection. */
static float select_rank(float *values, ptrdiff_t count, ptrdiff_t rank)
{
    for (ptrdiff_t low = 0, high = count - 1; low < high;) {
        float pivot = values[rank];
        ptrdiff_t i = low, j = high;
        while (i <= j) {
            while (i < high && values[i] < pivot)
                i++;
            while (j > low && pivot < values[j])
                j--;
            if (i <= j) {
                float swapped = values[i];
                values[i++] = values[j];
                values[j--] = swapped;
            }
        }
        low = j < rank ? i : low;
        high = rank < i ? j : high;
    }
    return values[rank];
}

/* Of the values, or with a lag, of the sizes of their differences. Returns its size. */
static size_t take_sample(const float *values, size_t count, size_t lag, float sample[SAMPLE_LIMIT])
{
    size_t size = 0;
    count -= MIN(count, lag);
    for (size_t i = 0; i < MIN(count, SAMPLE_LIMIT); i++) {
        size_t at = count <= SAMPLE_LIMIT ? i : symbol_of(0, i) % count;
        sample[size] = lag ? fabsf(values[at + lag] - values[at]) : values[at];
        size += !isnan(sample[size]);
    }
    return size;
}

static float lagged_quantile(const float *values, size_t count, size_t lag, double share)
{
    float sample[SAMPLE_LIMIT];
    size_t size = take_sample(values, count, lag, sample);
    return size ? select_rank(sample, size, (ptrdiff_t)(share * (size - 1) + 0.5)) : NAN;
}

float quantile(const float *values, size_t count, double share)
{
    return lagged_quantile(values, count, 0, share);
}

float roughness(const float *values, size_t count, size_t lag)
{
    /* Seven in ten differences of two normal values are within 1.47 deviations. */
    float difference = lagged_quantile(values, count, lag, 0.7);
    return isnan(difference) ? 0 : difference / 1.47f;
}

static double mean(const float *values, size_t count)
{
    double sum = 0;
    size_t known = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i])) {
            sum += values[i];
            known++;
        }
    return known ? sum / known : 0;
}

static float centred(const float *values, size_t index, double centre)
{
    return isnan(values[index]) ? 0 : values[index] - centre;
}

struct step haar_step(const float *values, size_t count, size_t margin)
{
    struct step best = {0, -1};
    double centre = mean(values, count), sum = 0;
    for (size_t at = 1; at < count && at + margin <= count; at++) {
        sum += centred(values, at - 1, centre);
        double spread = (double)(ptrdiff_t)(at * (count - at)), square = sum * sum * count;
        if (at >= margin && square > best.coefficient * spread)
            best = (struct step){at, square / spread};
    }
    best.coefficient = sqrt(MAX(best.coefficient, 0));
    return best;
}

static int ascending(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* In sorted values the largest step is the threshold of Otsu's method. */
float upper_divide(const float *values, size_t count, double share, float least)
{
    float sample[SAMPLE_LIMIT];
    size_t size = take_sample(values, count, 0, sample), skipped = (size_t)(share * size);
    qsort(sample, size, sizeof *sample, ascending);
    const float *upper = sample + skipped;
    size_t at = haar_step(upper, size - skipped, 1).at;
    return at && mean(upper + at, size - skipped - at) - mean(upper, at) >= least
               ? (upper[at - 1] + upper[at]) / 2
               : NAN;
}

struct correlator *correlator_new(void)
{
    return g_new0(struct correlator, 1);
}

void correlator_free(struct correlator *correlator)
{
    for (size_t i = 0; i < PLAN_LIMIT; i++) {
        kiss_fftr_free(correlator->plans[i][0]);
        kiss_fftr_free(correlator->plans[i][1]);
    }
    g_free(correlator->power);
    g_free(correlator->samples);
    g_free(correlator->spectrum);
    g_free(correlator->energy);
    g_free(correlator);
}

/* 4, 6, 8, 12 and so on. */
static size_t plan_size(unsigned number)
{
    return (size_t)(4 + number % 2 * 2) << number / 2;
}

static kiss_fftr_cfg plan_for(struct correlator *correlator, unsigned number, bool inverse)
{
    kiss_fftr_cfg *plan = &correlator->plans[number][inverse];
    if (!*plan && !(*plan = kiss_fftr_alloc((int)plan_size(number), inverse, nullptr, nullptr)))
        g_error("out of memory");
    return *plan;
}

/* Adds a signal, less its mean, to the power spectrum and to the running sums of energy. */
static void add_power(struct correlator *correlator, unsigned number, const float *values,
                      size_t count)
{
    size_t size = plan_size(number);
    float *samples = correlator->samples;
    double centre = mean(values, count), energy = 0;
    for (size_t i = 0; i < count; i++) {
        samples[i] = centred(values, i, centre);
        energy += samples[i] * samples[i];
        correlator->energy[i + 1] += energy;
    }
    memset(samples + count, 0, (size - count) * sizeof *samples);
    kiss_fftr(plan_for(correlator, number, false), samples, correlator->spectrum);
    for (size_t i = 0; i <= size / 2; i++) {
        kiss_fft_cpx bin = correlator->spectrum[i];
        correlator->power[i].r += (bin.r * bin.r + bin.i * bin.i) / size;
    }
}

/* The mean squared difference between the signal and itself at each lag, over its mean at the
 * shorter lags (as in YIN): near 0 at a period, about 1 for noise, and above 1 for steps and drift.
 */
static double *differences(struct correlator *correlator, const float *real, const float *imaginary,
                           size_t count, size_t lags)
{
    unsigned number = 0;
    while (plan_size(number) < count + lags)
        number++;
    size_t size = plan_size(number);
    if (correlator->room < size) {
        correlator->room = size;
        correlator->samples = g_renew(float, correlator->samples, size);
        correlator->spectrum = g_renew(kiss_fft_cpx, correlator->spectrum, size / 2 + 1);
        correlator->power = g_renew(kiss_fft_cpx, correlator->power, size / 2 + 1);
        correlator->energy = g_renew(double, correlator->energy, size + 2);
    }
    float *samples = correlator->samples;
    double *energy = correlator->energy, *difference = energy + count + 1;
    memset(energy, 0, (count + 1) * sizeof *energy);
    memset(correlator->power, 0, (size / 2 + 1) * sizeof *correlator->power);
    add_power(correlator, number, real, count);
    if (imaginary)
        add_power(correlator, number, imaginary, count);
    kiss_fftri(plan_for(correlator, number, true), correlator->power, samples);

    double sum = 0;
    for (size_t lag = 1; lag <= lags; lag++) {
        double squares = energy[count - lag] + energy[count] - energy[lag] - 2 * samples[lag];
        double here = MAX(squares, 0) / (count - lag);
        sum += here;
        difference[lag] = sum > 0 ? here * lag / sum : 1;
    }
    return difference;
}

/* The shortest divisor of a lag that fits as well, within chance and rounding. */
static size_t fundamental(const double *difference, size_t lag, size_t count)
{
    double limit = difference[lag] * (1 + 6 / sqrt((double)(count - lag))) + 2e-5;
    for (size_t divisor = 2; divisor <= lag / 2; divisor++)
        if (difference[divisor] <= limit && lag % divisor == 0)
            return divisor;
    return lag;
}

size_t find_lags(struct correlator *correlator, const float *real, const float *imaginary,
                 size_t count, size_t lags[CANDIDATE_LIMIT])
{
    size_t longest = count / 3, found = 0;
    if (longest < 2)
        return 0;
    double *difference = differences(correlator, real, imaginary, count, longest);
    double chance = sqrt(2.5 * log((double)longest) / count); /* the best of so many in noise */
    while (found < CANDIDATE_LIMIT) {
        size_t best = 2;
        for (size_t lag = 3; lag <= longest; lag++)
            if (difference[lag] < difference[best])
                best = lag;
        if (difference[best] > 1 - chance)
            break;
        best = lags[found++] = fundamental(difference, best, count);
        for (size_t harmonic = best; harmonic <= longest; harmonic += best)
            difference[harmonic] = 1;
    }
    return found;
}
