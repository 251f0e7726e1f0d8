/* Signal processing for phase detection. Values that are NAN count as missing. */
#ifndef CLTRAIL_PHASES_SIGNAL_H
#define CLTRAIL_PHASES_SIGNAL_H

#include <stddef.h>
#include <stdint.h>

/* A well-mixed hash of two numbers. */
static inline uint32_t symbol_of(uint32_t symbol, uint64_t number)
{
    uint64_t mixed = (number + 1) * UINT64_C(0x9E3779B97F4A7C15) + symbol;
    mixed = (mixed ^ mixed >> 31) * UINT64_C(0xD6E8FEB86659FD93);
    return (uint32_t)(mixed >> 32);
}

/* For each symbol, how far back it last occurred, or NEVER_BEFORE. The caller frees them. */
#define NEVER_BEFORE UINT32_MAX
uint32_t *distances_back(const uint32_t *symbols, uint32_t count);

/* NAN if there are no values. Of many, an irregular sample is used. */
float quantile(const float *values, size_t count, double share);

/* The deviation of the noise, from differences at this lag; so drift and rare jumps do not count.
 */
float roughness(const float *values, size_t count, size_t lag);

/* The largest coefficient of the unbalanced Haar wavelet transform, at least `margin` from each
 * end: the place where the mean changes most clearly. */
struct step {
    size_t at; /* the first index after it; 0 if there is no room */
    double coefficient;
};
struct step haar_step(const float *values, size_t count, size_t margin);

/* The level that best parts the values above a quantile into two classes; NAN if the means of those
 * differ by less than `least`. */
float upper_divide(const float *values, size_t count, double share, float least);

/* Keeps FFT plans and buffers. */
struct correlator *correlator_new(void);
void correlator_free(struct correlator *correlator);

enum { CANDIDATE_LIMIT = 4 };

/* The lags, from 2 to a third of the length, at which a signal is most like itself; best first, and
 * no harmonics. `imaginary` may be null. Returns how many stand out from chance. */
size_t find_lags(struct correlator *correlator, const float *real, const float *imaginary,
                 size_t count, size_t lags[CANDIDATE_LIMIT]);

#endif
