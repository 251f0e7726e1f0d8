/* Loops in a sequence of symbols. Autocorrelation proposes periods for a stretch, and each is
 * checked exactly. A stretch that no loop dominates is split at its largest wavelet coefficient. */
#include "host/timeline/phases/loops.h"

#include <math.h>

enum {
    DIRECT_LIMIT = 128, /* in a stretch this short, trying every lag is faster than an FFT */
    DOMINANT_SHARE = 8, /* a loop is taken if it covers one part in this many of a stretch */
    STRANGERS = 3,      /* launches of other kernels that may interrupt a loop */
    NEIGHBOURS = 64,
    BUCKETS = 256,
    PHRASE = 16, /* symbols; noise seldom repeats so many */
};

struct repeat {
    uint32_t first, end, period;
};

struct repeat_search {
    struct search search;
    const uint32_t *symbols;
    float *cosines, *sines; /* each symbol as a point on the unit circle, from search.first on */
    uint32_t *echoes;       /* how far back the phrase that ends there last occurred; likewise */
    uint32_t least_iterations;
};

static uint32_t shortest_period(const uint32_t *symbols, uint32_t period)
{
    for (uint32_t divisor = 1; divisor <= period / 2; divisor++)
        if (period % divisor == 0 &&
            memcmp(symbols, symbols + divisor, (period - divisor) * sizeof *symbols) == 0)
            return divisor;
    return period;
}

/* The longest stretch that equals itself at a lag, grown as far as it goes. */
static struct repeat repeat_at(const struct repeat_search *finder, uint32_t first, uint32_t end,
                               uint32_t lag)
{
    const uint32_t *symbols = finder->symbols;
    uint32_t longest = 0, last = 0;
    g_assert(lag > 0);
    /* A run of matches that is long enough holds one of these places. */
    for (uint32_t at = first + lag; at < end; at += MAX(lag, longest)) {
        if (symbols[at] != symbols[at - lag])
            continue;
        uint32_t from = at;
        while (from > first + lag && symbols[from - 1] == symbols[from - 1 - lag])
            from--;
        while (at < end && symbols[at] == symbols[at - lag])
            at++;
        last = at - from > longest ? at - 1 : last;
        longest = MAX(longest, at - from);
    }
    if (longest < lag)
        return (struct repeat){};
    struct repeat found = {last + 1 - longest - lag, last + 1, 0};
    uint32_t period = found.period = shortest_period(symbols + found.first, lag);
    while (!search_is_claimed(&finder->search, (int64_t)found.first - 1) &&
           symbols[found.first - 1] == symbols[found.first - 1 + period])
        found.first--;
    while (!search_is_claimed(&finder->search, found.end) &&
           symbols[found.end] == symbols[found.end - period])
        found.end++;
    found.end -= (found.end - found.first) % period;
    return found.end - found.first >= finder->least_iterations * period ? found : (struct repeat){};
}

static uint32_t *find_echoes(const uint32_t *symbols, uint32_t count)
{
    g_autofree uint32_t *phrases = g_new(uint32_t, count);
    uint64_t phrase = 0;
    for (uint32_t at = 0; at < count; at++) {
        phrase = (phrase << 64 / PHRASE) + symbols[at];
        phrases[at] = symbol_of(0, phrase);
    }
    return distances_back(phrases, count);
}

/* After its first iteration, each phrase of a loop is an echo. That spares noise its FFTs. */
static bool may_be_dominated(const uint32_t *echoes, uint32_t count)
{
    uint32_t needed = count / DOMINANT_SHARE * 2 / 3, run = PHRASE;
    for (uint32_t at = 0; at < count && run < needed; at++)
        run = echoes[at] <= count / 3 ? run + 1 : PHRASE;
    return run >= needed;
}

static struct repeat longest_repeat(const struct repeat_search *finder, uint32_t first,
                                    uint32_t end)
{
    size_t lags[DIRECT_LIMIT], count = 0, offset = first - finder->search.first;
    struct repeat best = repeat_at(finder, first, end, 1);
    if (best.end - best.first >= end - first)
        return best;
    if (end - first <= DIRECT_LIMIT)
        for (size_t lag = 2; lag <= (end - first) / 2; lag++)
            lags[count++] = lag;
    else if (may_be_dominated(finder->echoes + offset, end - first))
        count = find_lags(finder->search.correlator, finder->cosines + offset,
                          finder->sines + offset, end - first, lags);
    for (size_t i = 0; i < count; i++) {
        struct repeat found = repeat_at(finder, first, end, lags[i]);
        if (found.end - found.first > best.end - best.first)
            best = found;
    }
    return best;
}

static void search_stretch(struct repeat_search *finder, uint32_t first, uint32_t end)
{
    search_trim(&finder->search, &first, &end);
    uint32_t count = end - first;
    if (count < finder->least_iterations)
        return;
    struct repeat found = longest_repeat(finder, first, end);
    if (found.period &&
        (count <= DIRECT_LIMIT || found.end - found.first >= count / DOMINANT_SHARE)) {
        loops_add_regular(finder->search.loops, found.first, found.end, found.period);
        search_claim(&finder->search, found.first, found.end);
        search_stretch(finder, first, MAX(first, found.first));
        search_stretch(finder, MIN(end, found.end), end);
    } else if (count > DIRECT_LIMIT) {
        const float *signal = finder->cosines + (first - finder->search.first);
        uint32_t cut = first + haar_step(signal, count, count / 3).at;
        search_stretch(finder, first, cut);
        search_stretch(finder, cut, end);
    }
}

/* `taken`, if not null, are loops to stay out of. */
static GArray *exact_repeats(struct correlator *correlator, const uint32_t *symbols, uint32_t first,
                             uint32_t end, uint32_t least_iterations, const GArray *taken)
{
    g_autofree float *circle = g_new(float, 2 * (end - first));
    g_autofree uint32_t *echoes = find_echoes(symbols + first, end - first);
    struct repeat_search finder = {search_begin(correlator, first, end),
                                   symbols,
                                   circle,
                                   circle + (end - first),
                                   echoes,
                                   least_iterations};
    for (uint32_t i = first; i < end; i++)
        sincosf(symbols[i] * (float)(2 * G_PI / 0x1p32), &finder.sines[i - first],
                &finder.cosines[i - first]);
    for (guint i = 0; taken && i < taken->len; i++)
        search_claim(&finder.search, loop_at(taken, i)->first, loop_at(taken, i)->end);
    for (guint i = 0; taken && i < taken->len; first = loop_at(taken, i++)->end)
        search_stretch(&finder, first, loop_at(taken, i)->first);
    search_stretch(&finder, first, end);
    return search_end(&finder.search);
}

GArray *find_all_repeats(struct correlator *correlator, const uint32_t *symbols, uint32_t first,
                         uint32_t end)
{
    return exact_repeats(correlator, symbols, first, end, 3, nullptr);
}

/* Equal for patterns that differ only in where they start. */
static uint32_t pattern_of(const uint32_t *symbols, const struct loop *loop)
{
    uint32_t sum = loop->period;
    for (uint32_t i = loop->first; i < loop->first + loop->period; i++)
        sum += symbol_of(symbols[i], symbols[i + 1]);
    return sum;
}

static bool is_brief_break(const uint32_t *symbols, const struct loop *loop, uint32_t first,
                           uint32_t end)
{
    bool own[BUCKETS] = {};
    uint32_t strangers = 0;
    for (uint32_t i = 0; i < loop->period; i++)
        own[symbols[loop->first + i] % BUCKETS] = true;
    for (uint32_t i = first; i < end; i++)
        strangers += !own[symbols[i] % BUCKETS];
    return strangers <= STRANGERS;
}

/* Lists the iterations of a loop that now reaches to `end`, with other launches between them. */
static void add_joined(GArray *loops, const uint32_t *symbols, const struct loop *head,
                       uint32_t end)
{
    uint32_t period = head->period;
    struct loop *loop = loops_add_regular(loops, head->first, head->end, period);
    for (uint32_t at = head->end; at + period <= end;) {
        if (memcmp(symbols + at, symbols + head->first, period * sizeof *symbols) != 0) {
            at++;
            continue;
        }
        g_array_append_val(loop->starts, at);
        loop->end = at += period;
    }
    loop->fit = (float)loop->starts->len * period / (loop->end - loop->first);
}

/* Joins loops of one pattern across brief breaks. Between two breaks there may be too few
 * iterations to have been found. */
static GArray *join_repeats(const uint32_t *symbols, GArray *repeats)
{
    GArray *joined = loops_new();
    for (guint i = 0; i < repeats->len; i++) {
        const struct loop *head = loop_at(repeats, i);
        uint32_t pattern = pattern_of(symbols, head), end = head->end;
        uint64_t reach = 3 * (LEAST_ITERATIONS * (uint64_t)head->period + STRANGERS);
        for (guint j = i + 1; j < repeats->len && loop_at(repeats, j)->first - end <= reach; j++) {
            const struct loop *next = loop_at(repeats, j);
            if (next->period == head->period && pattern_of(symbols, next) == pattern &&
                is_brief_break(symbols, head, end, next->first)) {
                end = next->end;
                i = j;
            }
        }
        add_joined(joined, symbols, head, end);
    }
    g_array_unref(repeats);
    return joined;
}

/* How unlikely one iteration is, if launches came at random as they do in this stretch. */
static double surprise(const uint32_t *symbols, const struct loop *loop, uint32_t first,
                       uint32_t end)
{
    uint32_t counts[BUCKETS] = {};
    double sum = 0;
    for (uint32_t i = first; i < end; i++)
        counts[symbols[i] % BUCKETS]++;
    for (uint32_t i = 0; i < loop->period; i++)
        sum -= log((counts[symbols[loop->first + i] % BUCKETS] + 1.0) / (end - first + 2));
    return sum;
}

static double surprise_beside(const uint32_t *symbols, const struct loop *loop, uint32_t first,
                              uint32_t end)
{
    return end - first < NEIGHBOURS / 4 ? INFINITY : surprise(symbols, loop, first, end);
}

/* Judged by the side of it where its symbols are more common. */
static bool is_beyond_chance(const uint32_t *symbols, const struct loop *loop, uint32_t first,
                             uint32_t end)
{
    uint32_t length = loop->end - loop->first, reach = MAX(length, NEIGHBOURS);
    if (length * loop->fit >= 0.9 * (end - first))
        return true;
    double each = MIN(
        surprise_beside(symbols, loop, loop->first - MIN(reach, loop->first - first), loop->first),
        surprise_beside(symbols, loop, loop->end, MIN(end, loop->end + reach)));
    if (isinf(each))
        each = MAX(loop->period * G_LN2, surprise(symbols, loop, first, end));
    double breaks = length * (1 - loop->fit) / loop->period;
    return each * (loop->starts->len - 1) - 2 * breaks > evidence_needed(end - first);
}

/* Whether a loop of about its period covers most of a drift. `*from` only moves forward. */
static bool is_exact(const struct loop *drift, const GArray *repeats, guint *from)
{
    while (*from < repeats->len && loop_at(repeats, *from)->end <= drift->first)
        ++*from;
    for (guint i = *from; i < repeats->len && loop_at(repeats, i)->first < drift->end; i++) {
        const struct loop *loop = loop_at(repeats, i);
        uint32_t shared = MIN(loop->end, drift->end) - MAX(loop->first, drift->first);
        if (loop->period > drift->period * 3 / 4 && shared >= 0.8 * (drift->end - drift->first))
            return true;
    }
    return false;
}

GArray *find_repeats(struct correlator *correlator, const uint32_t *symbols, uint32_t first,
                     uint32_t end)
{
    GArray *repeats = join_repeats(
        symbols, exact_repeats(correlator, symbols, first, end, LEAST_ITERATIONS, nullptr));
    g_autoptr(GArray) drifts = find_drifts(symbols, first, end);
    GArray *loops = loops_new();
    for (guint i = 0, from = 0; i < drifts->len; i++)
        if (!is_exact(loop_at(drifts, i), repeats, &from))
            loops_add_part(loops, loop_at(drifts, i), first, end);
    if (loops->len) {
        g_array_unref(repeats);
        repeats = join_repeats(
            symbols, exact_repeats(correlator, symbols, first, end, LEAST_ITERATIONS, loops));
    }
    for (guint i = 0; i < repeats->len; i++)
        if (is_beyond_chance(symbols, loop_at(repeats, i), first, end))
            loops_add_part(loops, loop_at(repeats, i), first, end);
    g_array_unref(repeats);
    loops_sort(loops);
    return loops_overlay(loops, find_cycles(symbols, first, end, loops));
}
