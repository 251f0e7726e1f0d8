#include "host/analysis/request.h"

#include <glib.h>
#include <string.h>
#include <xxhash.h>

enum { OWNER_BITS = 13 };

void warps_set(struct warps *warps, const struct model *model, const uint16_t *lanes,
               uint32_t count)
{
    /* Lanes ascend, so a list that ends at count - 1 has no gaps and needs no comparing. */
    if (count == warps->lane_count && lanes[count - 1] == warps->lanes[count - 1] &&
        (lanes[count - 1] == count - 1 || memcmp(lanes, warps->lanes, count * sizeof *lanes) == 0))
        return;
    memcpy(warps->lanes, lanes, count * sizeof *lanes);
    uint32_t requests = 0, previous = UINT32_MAX, shift = model->lane_shift;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t warp = lanes[i] >> shift;
        warps->starts[requests] = i;
        requests += warp != previous;
        previous = warp;
    }
    warps->starts[requests] = count;
    warps->count = requests;
    warps->lane_count = count;
    warps->hash = 0;
}

uint64_t warps_hash(struct warps *warps)
{
    if (!warps->hash)
        warps->hash = XXH3_64bits(warps->lanes, warps->lane_count * sizeof *warps->lanes);
    return warps->hash;
}

uint32_t warps_divergent(const struct warps *warps, const int64_t *values)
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

/* One request. Addresses are unsigned, so that wild ones wrap. */
struct request {
    const uint64_t *addresses;
    uint32_t count, bytes;
};

/* Gives each lane a leader, the same for all lanes whose addresses are equal but for their low
 * `shift` bits. The last lane to write a slot of `owners` leads, so the table needs no clearing. */
static inline void find_leaders(struct request request, uint32_t shift, uint8_t *restrict leaders)
{
    uint8_t owners[1 << OWNER_BITS];
    uint32_t slots[MODEL_MAX_LANES];
    const uint64_t *addresses = request.addresses;
    for (uint32_t i = 0; i < request.count; i++) {
        slots[i] = (uint32_t)(addresses[i] >> shift) * 0x9e3779b1u >> (32 - OWNER_BITS);
        owners[slots[i]] = (uint8_t)i;
    }
    for (uint32_t i = 0; i < request.count; i++) {
        uint32_t leader = owners[slots[i]];
        if (G_UNLIKELY((addresses[leader] ^ addresses[i]) >> shift))
            for (leader = 0; (addresses[leader] ^ addresses[i]) >> shift; leader++)
                ;
        leaders[i] = (uint8_t)leader;
    }
}

static struct request sorted(struct request request, uint64_t *copy)
{
    for (uint32_t i = 0; i < request.count; i++) {
        uint32_t at = i;
        for (; at > 0 && copy[at - 1] > request.addresses[i]; at--)
            copy[at] = copy[at - 1];
        copy[at] = request.addresses[i];
    }
    request.addresses = copy;
    return request;
}

static inline uint64_t units_for(uint64_t bytes, uint32_t shift)
{
    return (bytes + (UINT64_C(1) << shift) - 1) >> shift;
}

/* Any size and alignment. False, with nothing counted, at the first address that descends. */
static inline bool count_ascending(struct request request, uint32_t shift, struct access_cost *cost)
{
    uint64_t size = request.bytes, previous = request.addresses[0];
    uint64_t previous_last = (previous + size - 1) >> shift;
    uint64_t sectors = units_for((previous & ((1u << shift) - 1)) + size, shift), bytes = size;
    for (uint32_t i = 1; i < request.count; i++) {
        uint64_t address = request.addresses[i], last = (address + size - 1) >> shift;
        if (address < previous)
            return false;
        sectors +=
            MIN(last - previous_last, units_for((address & ((1u << shift) - 1)) + size, shift));
        bytes += MIN(address - previous, size);
        previous = address;
        previous_last = last;
    }
    cost->moved += sectors;
    cost->ideal += units_for(bytes, shift);
    return true;
}

/* Any order, where no access straddles a sector or partly overlaps another. */
static inline void count_aligned(struct request request, uint32_t shift, struct access_cost *cost)
{
    uint8_t leaders[MODEL_MAX_LANES];
    find_leaders(request, shift, leaders);
    uint32_t sectors = 0, distinct = request.count;
    for (uint32_t i = 0; i < request.count; i++)
        sectors += leaders[i] == i;
    if (sectors < request.count) {
        uint64_t seen[MODEL_MAX_LANES];
        for (uint32_t i = 0; i < request.count; i++)
            seen[i] = 0;
        for (uint32_t i = 0; i < request.count; i++) {
            uint32_t place = request.addresses[i] & 63;
            distinct -= seen[leaders[i]] >> place & 1;
            seen[leaders[i]] |= UINT64_C(1) << place;
        }
    }
    cost->moved += sectors;
    cost->ideal += units_for((uint64_t)distinct * request.bytes, shift);
}

static void count_sectors(const struct model *model, struct request request, bool aligned,
                          struct access_cost *cost)
{
    uint64_t copy[MODEL_MAX_LANES];
    if (count_ascending(request, model->sector_shift, cost))
        return;
    if (aligned)
        count_aligned(request, model->sector_shift, cost);
    else
        count_ascending(sorted(request, copy), model->sector_shift, cost);
}

/* A bank serves one word in a pass, to every lane that wants it. */
static void count_bank_passes(const struct model *model, struct request request, bool aligned,
                              struct access_cost *cost)
{
    uint32_t words_in_bank[MODEL_MAX_BANKS] = {0}, bank_mask = model->banks - 1;
    uint64_t words = 0, whole_rows = 0;
    if (aligned) {
        /* The banks after a wide access's first have the same load as that one. */
        uint8_t leaders[MODEL_MAX_LANES];
        find_leaders(request, MODEL_BANK_SHIFT, leaders);
        for (uint32_t i = 0; i < request.count; i++) {
            words_in_bank[request.addresses[i] >> MODEL_BANK_SHIFT & bank_mask] += leaders[i] == i;
            words += leaders[i] == i;
        }
        words *= units_for(request.bytes, MODEL_BANK_SHIFT);
    } else {
        uint64_t copy[MODEL_MAX_LANES], next = 0;
        request = sorted(request, copy);
        for (uint32_t i = 0; i < request.count; i++) {
            uint64_t first = request.addresses[i] >> MODEL_BANK_SHIFT;
            uint64_t end =
                first +
                units_for((request.addresses[i] & ((1 << MODEL_BANK_SHIFT) - 1)) + request.bytes,
                          MODEL_BANK_SHIFT);
            first = MAX(first, next);
            words += end - first;
            whole_rows += (end - first) / model->banks;
            for (uint64_t word = 0; word < (end - first) % model->banks; word++)
                words_in_bank[(first + word) & bank_mask]++;
            next = end;
        }
    }
    uint32_t most = 0;
    for (uint32_t bank = 0; bank < MODEL_MAX_BANKS; bank++)
        most = MAX(most, words_in_bank[bank]);
    cost->moved += most + whole_rows;
    cost->ideal += units_for(words, (uint32_t)__builtin_ctz(model->banks));
}

static uint32_t most_on_one_address(struct request request)
{
    uint8_t leaders[MODEL_MAX_LANES], followers[MODEL_MAX_LANES] = {0}, most = 0;
    find_leaders(request, 0, leaders);
    for (uint32_t i = 0; i < request.count; i++)
        followers[leaders[i]]++;
    for (uint32_t i = 0; i < MODEL_MAX_LANES; i++)
        most = MAX(most, followers[i]);
    return most;
}

struct access_cost access_cost(const struct model *model, const struct warps *warps,
                               const struct access *access)
{
    const uint64_t *offsets = (const uint64_t *)access->offsets;
    uint32_t bytes = access->bytes;
    /* Moving every address by whole sectors changes no figure. */
    uint64_t skew = access->start & (model_sector_bytes(model) - 1), low_bits = skew;
    for (size_t i = 0; i < warps->lane_count; i++)
        low_bits |= offsets[i];
    bool aligned = bytes <= model_sector_bytes(model) && !((low_bits | bytes) & (bytes - 1));

    struct access_cost cost = {0};
    for (uint32_t warp = 0; warp < warps->count; warp++) {
        uint32_t first = warps->starts[warp];
        struct request request = {offsets + first, warps->starts[warp + 1] - first, bytes};
        uint64_t skewed[MODEL_MAX_LANES];
        if (skew) {
            for (uint32_t i = 0; i < request.count; i++)
                skewed[i] = request.addresses[i] + skew;
            request.addresses = skewed;
        }
        if (access->banked)
            count_bank_passes(model, request, aligned, &cost);
        else
            count_sectors(model, request, aligned, &cost);
        if (access->atomic)
            cost.atomic_passes += most_on_one_address(request);
    }
    return cost;
}
