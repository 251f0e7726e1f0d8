#include "host/analysis/request.h"

#include <glib.h>
#include <string.h>
#include <xxhash.h>

void warps_begin(struct warps *warps, uint32_t items)
{
    memset(warps->mask, 0, warps->mask_words * sizeof *warps->mask);
    warps->mask_words = (items + 63) / 64;
}

static inline uint64_t warp_of(const struct model *model, uint64_t word, uint32_t first)
{
    return word >> first & UINT64_MAX >> (64 - model_lanes(model));
}

VECTORISED void warps_set(struct warps *warps, const struct model *model,
                          const struct cltrail_batch *batch)
{
    uint64_t changed = 0;
    uint32_t words = warps->mask_words;
    warps->lanes = batch->lanes;
    for (uint32_t word = 0; word < words; word++) {
        changed |= warps->mask[word] ^ batch->mask[word];
        warps->mask[word] = batch->mask[word];
    }
    if (!changed)
        return;
    uint32_t requests = 0, lanes = 0, fullest = 0;
    for (uint32_t word = 0; word < words; word++)
        for (uint32_t first = 0; first < 64; first += model_lanes(model)) {
            uint32_t count =
                (uint32_t)__builtin_popcountll(warp_of(model, batch->mask[word], first));
            warps->starts[requests] = lanes;
            warps->numbers[requests] = (uint16_t)((64 * word + first) >> model->lane_shift);
            requests += count != 0;
            lanes += count;
            fullest = MAX(fullest, count);
        }
    warps->starts[requests] = warps->lane_count = lanes;
    warps->count = requests;
    warps->fullest = fullest;
    warps->hash = 0;
}

uint64_t warps_hash(struct warps *warps)
{
    if (!warps->hash)
        warps->hash = XXH3_64bits(warps->mask, warps->mask_words * sizeof *warps->mask);
    return warps->hash;
}

uint32_t warps_divided(const struct warps *warps, const struct model *model, const uint64_t *taken)
{
    uint32_t divided = 0;
    for (uint32_t word = 0; word < warps->mask_words; word++)
        for (uint32_t first = 0; first < 64; first += model_lanes(model))
            divided += MIN(warp_of(model, taken[word], first),
                           warp_of(model, warps->mask[word] ^ taken[word], first)) != 0;
    return divided;
}

VECTORISED uint32_t warps_divergent(const struct warps *warps, const int64_t *values)
{
    uint32_t divergent = 0;
    for (uint32_t warp = 0; warp < warps->count; warp++) {
        int64_t first = values[warps->starts[warp]], differences = 0;
        for (size_t i = warps->starts[warp] + 1; i < warps->starts[warp + 1]; i++)
            differences |= values[i] ^ first;
        divergent += differences != 0;
    }
    return divergent;
}

static inline uint64_t units_for(uint64_t bytes, uint32_t shift)
{
    return (bytes + (UINT64_C(1) << shift) - 1) >> shift;
}

static inline uint64_t bank_rows(const struct model *model, uint64_t words)
{
    return units_for(words, (uint32_t)__builtin_ctz(model->banks));
}

/* Any request: of any size and alignment, with addresses in ascending order. They are unsigned, so
 * that wild ones wrap. */
struct request {
    uint64_t addresses[MODEL_MAX_LANES];
    uint32_t count, bytes;
};

static void sort_request(struct request *request, const int64_t *offsets, uint64_t start)
{
    for (uint32_t i = 0; i < request->count; i++) {
        uint64_t address = start + (uint64_t)offsets[i];
        uint32_t at = i;
        for (; at > 0 && request->addresses[at - 1] > address; at--)
            request->addresses[at] = request->addresses[at - 1];
        request->addresses[at] = address;
    }
}

static void count_sectors(const struct model *model, const struct request *request,
                          struct access_cost *cost)
{
    uint32_t shift = model->sector_shift, within = model_sector_bytes(model) - 1;
    uint64_t size = request->bytes, bytes = size;
    cost->moved += units_for((request->addresses[0] & within) + size, shift);
    for (uint32_t i = 1; i < request->count; i++) {
        uint64_t address = request->addresses[i], previous = request->addresses[i - 1];
        cost->moved += MIN(((address + size - 1) >> shift) - ((previous + size - 1) >> shift),
                           units_for((address & within) + size, shift));
        bytes += MIN(address - previous, size);
    }
    cost->ideal += units_for(bytes, shift);
}

/* A bank serves one word in a pass, to every lane that wants it. */
static void count_bank_passes(const struct model *model, const struct request *request,
                              struct access_cost *cost)
{
    uint32_t words_in_bank[MODEL_MAX_BANKS] = {}, most = 0;
    uint64_t words = 0, whole_rows = 0, next = 0;
    for (uint32_t i = 0; i < request->count; i++) {
        uint64_t address = request->addresses[i], first = address >> MODEL_BANK_SHIFT;
        uint64_t end = first + units_for((address & ((1 << MODEL_BANK_SHIFT) - 1)) + request->bytes,
                                         MODEL_BANK_SHIFT);
        first = MIN(MAX(first, next), end);
        words += end - first;
        whole_rows += (end - first) / model->banks;
        for (uint64_t word = 0; word < (end - first) % model->banks; word++)
            words_in_bank[(first + word) & (model->banks - 1)]++;
        next = end;
    }
    for (uint32_t bank = 0; bank < MODEL_MAX_BANKS; bank++)
        most = MAX(most, words_in_bank[bank]);
    cost->moved += most + whole_rows;
    cost->ideal += bank_rows(model, words);
}

G_GNUC_NO_INLINE static void count_any_request(const struct model *model,
                                               const struct access *access, uint32_t first,
                                               uint32_t count, struct access_cost *cost)
{
    struct request request = {.count = count, .bytes = access->bytes};
    sort_request(&request, access->offsets + first,
                 access->start & (model_sector_bytes(model) - 1));
    (access->banked ? count_bank_passes : count_sectors)(model, &request, cost);
    uint32_t most = 1;
    for (uint32_t i = 1, equal = 1; i < count; i++) {
        equal = request.addresses[i] == request.addresses[i - 1] ? equal + 1 : 1;
        most = MAX(most, equal);
    }
    cost->atomic_passes += access->atomic ? most : 0;
}

/* The usual request, in which no access straddles a sector or partly overlaps another, is counted
 * without sorting: every lane is compared with those before it, a vector of lanes at a time. */
enum { WIDTH = 8, SHALLOW = 16 };
typedef uint32_t vector __attribute__((vector_size(4 * WIDTH), aligned(4), may_alias));

/* A vector that is all ones up to its ith element, and 0 after. */
static const uint32_t ones_then_zeros[2 * WIDTH] = {~0u, ~0u, ~0u, ~0u, ~0u, ~0u, ~0u, ~0u};
#define UP_TO(i) (*(const vector *)(ones_then_zeros + WIDTH - 1 - (i)))

static inline void keep_least(vector *least, const vector *other)
{
    for (int k = 0; k < WIDTH; k++)
        (*least)[k] = MIN((*least)[k], (*other)[k]);
}

/* Gives each lane the least XOR of its address with an earlier lane's. That is 0 if the address is
 * not new, and under 2^n if its block of 2^n bytes is not. */
static inline void find_novelty(const uint32_t *addresses, uint32_t count, uint32_t *novelty)
{
    for (uint32_t first = 0; first < count; first += WIDTH) {
        vector own = *(const vector *)(addresses + first);
        vector least = ~(vector){};
        for (uint32_t earlier = 0; earlier < first; earlier += WIDTH)
            for (uint32_t i = 0; i < WIDTH; i++)
                keep_least(&least, (vector[]){own ^ addresses[earlier + i]});
        for (uint32_t i = 0; i < WIDTH - 1; i++)
            keep_least(&least, (vector[]){(own ^ addresses[first + i]) | UP_TO(i)});
        *(vector *)(novelty + first) = least;
    }
}

/* The same for a whole batch, where no lane need look more than `depth` lanes back. It reads that
 * far before the arrays. */
static inline void find_novelty_nearby(const uint32_t *addresses, const uint32_t *owners,
                                       uint32_t count, uint32_t depth, uint32_t *novelty)
{
    for (size_t first = 0; first < count; first += WIDTH) {
        vector own = *(const vector *)(addresses + first), least = ~(vector){};
        vector owner = *(const vector *)(owners + first);
        for (size_t back = 1; back <= depth; back++) {
            vector foreign = (vector)(owner != *(const vector *)(owners + first - back));
            keep_least(&least,
                       (vector[]){(own ^ *(const vector *)(addresses + first - back)) | foreign});
        }
        *(vector *)(novelty + first) = least;
    }
}

/* How many lanes are the first in a block of 2^shift bytes. */
static inline uint32_t count_new(const uint32_t *novelty, uint32_t count, uint32_t shift)
{
    vector sums = {};
    for (uint32_t first = 0; first < count; first += WIDTH)
        sums -= (vector)(*(const vector *)(novelty + first) >> shift != 0) &
                UP_TO(MIN(count - first, WIDTH) - 1);
    uint32_t sum = 0;
    for (int k = 0; k < WIDTH; k++)
        sum += sums[k];
    return sum;
}

/* Local memory is small enough to count the uses of each word. The banks after a wide access's
 * first have the same load as that one. */
static inline void count_local_request(const struct model *model, uint8_t *restrict uses,
                                       const struct access *access, const uint32_t *words,
                                       uint32_t count, struct access_cost *cost)
{
    uint8_t in_bank[MODEL_MAX_BANKS] = {}, most_in_bank = 0;
    uint32_t most_uses = 0, distinct = 0, last_bank = model->banks - 1;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t earlier = uses[words[i]]++;
        in_bank[words[i] & last_bank] += !earlier;
        most_uses = MAX(most_uses, earlier);
    }
    for (uint32_t i = 0; i < count; i++)
        uses[words[i]] = 0;
    for (int bank = 0; bank < MODEL_MAX_BANKS; bank++) {
        most_in_bank = MAX(most_in_bank, in_bank[bank]);
        distinct += in_bank[bank];
    }
    cost->moved += most_in_bank;
    cost->ideal += bank_rows(model, distinct * units_for(access->bytes, MODEL_BANK_SHIFT));
    cost->atomic_passes += access->atomic ? most_uses + 1 : 0;
}

static inline uint32_t most_on_one_address(const uint32_t *addresses, uint32_t count)
{
    vector least = {}; /* counts are negative: a comparison gives -1 where it holds */
    least = ~least;
    for (uint32_t first = 0; first < count; first += WIDTH) {
        vector own = *(const vector *)(addresses + first), equal = {};
        for (uint32_t i = first; i < count; i++)
            equal += (vector)(own == addresses[i]);
        keep_least(&least, (vector[]){equal | ~UP_TO(MIN(count - first, WIDTH) - 1)});
    }
    uint32_t most = 0;
    for (int k = 0; k < WIDTH; k++)
        most = MAX(most, -least[k]);
    return most;
}

static inline struct access_cost usual_cost(const struct model *model, const struct warps *warps,
                                            const struct access *access, const uint32_t *addresses)
{
    const uint32_t *novelty = warps->novelty;
    bool all_differ = count_new(novelty, warps->lane_count, 0) == warps->lane_count;
    struct access_cost cost = {.moved = count_new(novelty, warps->lane_count, model->sector_shift)};
    for (uint32_t warp = 0; warp < warps->count; warp++) {
        uint32_t first = warps->starts[warp], count = warps->starts[warp + 1] - first;
        uint32_t distinct = all_differ ? count : count_new(novelty + first, count, 0);
        cost.ideal += units_for((uint64_t)distinct * access->bytes, model->sector_shift);
        if (access->atomic)
            cost.atomic_passes += distinct + 1 >= count || distinct == 1
                                      ? count - distinct + 1
                                      : most_on_one_address(addresses + first, count);
    }
    return cost;
}

VECTORISED struct access_cost access_cost(const struct model *model, struct warps *warps,
                                          const struct access *access)
{
    const uint64_t *offsets = (const uint64_t *)access->offsets;
    const uint16_t *lanes = warps->lanes;
    uint32_t *restrict addresses = warps->addresses + MODEL_MAX_LANES, bytes = access->bytes;
    uint32_t *restrict owners = warps->owners + MODEL_MAX_LANES;
    uint32_t count = warps->lane_count, shift = model->lane_shift;
    /* Moving every address by whole sectors changes no figure. */
    uint64_t skew = access->start & (model_sector_bytes(model) - 1);
    uint64_t origin = offsets[0] + skew, differing = 0, falling = 0;
    addresses[0] = (uint32_t)origin;
    for (size_t i = 1; i < count; i++) {
        differing |= (offsets[i] + skew) ^ origin;
        falling |= offsets[i] - offsets[i - 1];
        addresses[i] = (uint32_t)(offsets[i] + skew);
    }
    struct access_cost cost = {};
    if (bytes > model_sector_bytes(model) || differing > UINT32_MAX ||
        (differing | origin | bytes) & (bytes - 1) ||
        (access->banked && (differing >> MODEL_BANK_SHIFT >= LOCAL_WORDS ||
                            (access->atomic && bytes < 1 << MODEL_BANK_SHIFT)))) {
        for (const uint32_t *start = warps->starts; start < warps->starts + warps->count; start++)
            count_any_request(model, access, start[0], start[1] - start[0], &cost);
        return cost;
    }

    if (access->banked) {
        for (size_t i = 0; i < count; i++)
            addresses[i] = (addresses[i] >> MODEL_BANK_SHIFT) % LOCAL_WORDS;
        for (const uint32_t *start = warps->starts; start < warps->starts + warps->count; start++)
            count_local_request(model, warps->word_uses, access, addresses + start[0],
                                start[1] - start[0], &cost);
        return cost;
    }

    uint32_t depth = falling >> 63 ? warps->fullest - 1 : 1;
    if (depth <= SHALLOW) {
        /* The room before the first lane holds zeros. */
        for (size_t i = 0; i < count; i++)
            owners[i] = ((uint32_t)lanes[i] >> shift) + 1;
        find_novelty_nearby(addresses, owners, count, depth, warps->novelty);
    } else {
        for (const uint32_t *start = warps->starts; start < warps->starts + warps->count; start++)
            find_novelty(addresses + start[0], start[1] - start[0], warps->novelty + start[0]);
    }
    return usual_cost(model, warps, access, addresses);
}
