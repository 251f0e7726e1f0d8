/* A loop's iterations are parted into cells of like ones, and one stands for each: near the cell's
 * mean in every feature, and such that the errors of all cells cancel. */
#include "host/timeline/phases/choose.h"

#include "host/timeline/phases/features.h"

#include <math.h>

#define TYPICALITY 0.05 /* how much a cell's own error counts beside that of the sum */

enum { MOST_ITERATIONS = 64 /* of one loop in one window */, ROUNDS = 3 };

/* How much a relative error counts. */
static const double importance[FEATURE_COUNT] = {
    [FEATURE_TIME] = 0.3,   [FEATURE_ACCESSES] = 1,   [FEATURE_SECTORS] = 1,
    [FEATURE_MISSES] = 1,   [FEATURE_RECORDED] = 0.3, [FEATURE_ITEMS] = 0.5,
    [FEATURE_BYTES] = 0.05, [FEATURE_LENGTH] = 0.3,   [FEATURE_POSITION] = 0.1};

struct cell {
    struct iteration *members, *chosen;
    uint32_t count;
    double launches, means[FEATURE_COUNT];
    enum feature widest;
    double spread; /* in that feature, times `launches`; 0 once it cannot be split */
};

/* `scales` make errors comparable; they may be null if only the means are wanted. */
static struct cell make_cell(struct iteration *members, uint32_t count, const double *scales)
{
    struct cell cell = {.members = members, .count = count};
    double squares[FEATURE_COUNT] = {};
    for (const struct iteration *at = members; at < members + count; at++) {
        double length = at->end - at->first;
        cell.launches += length;
        for (enum feature i = 0; i < FEATURE_COUNT; i++) {
            double before = at->features[i] - cell.means[i];
            cell.means[i] += before * (length / cell.launches);
            squares[i] += length * before * (at->features[i] - cell.means[i]);
        }
    }
    for (enum feature i = 0; scales && i < FEATURE_COUNT; i++) {
        double spread = scales[i] * sqrt(squares[i] * cell.launches);
        cell.widest = spread > cell.spread ? i : cell.widest;
        cell.spread = fmax(spread, cell.spread);
    }
    return cell;
}

/* At the mean of its widest feature, unless that would leave a part with no traced iteration. */
static bool split(struct cell *cell, struct cell *other, const double *scales)
{
    uint32_t low = 0;
    bool has_traced[2] = {false, false};
    for (uint32_t i = 0; i < cell->count; i++) {
        struct iteration member = cell->members[i];
        bool is_low = member.features[cell->widest] < cell->means[cell->widest];
        has_traced[is_low] |= member.is_traced;
        if (is_low) {
            cell->members[i] = cell->members[low];
            cell->members[low++] = member;
        }
    }
    cell->spread = 0;
    if (!low || low == cell->count || has_traced[true] != has_traced[false])
        return false;
    *other = make_cell(cell->members + low, cell->count - low, scales);
    *cell = make_cell(cell->members, low, scales);
    return true;
}

static uint32_t divide(struct cell *cells, uint32_t wanted, const double *scales)
{
    uint32_t count = 1;
    while (count < wanted) {
        struct cell *widest = cells;
        for (struct cell *cell = cells; cell < cells + count; cell++)
            widest = cell->spread > widest->spread ? cell : widest;
        if (!(widest->spread > 0))
            break;
        count += split(widest, &cells[count], scales);
    }
    return count;
}

static double error_of(const struct cell *cell, const struct iteration *chosen, enum feature i)
{
    return chosen ? (chosen->features[i] - cell->means[i]) * cell->launches : 0;
}

/* `errors` are those of all cells' choices together. */
static void choose_in_cell(struct cell *cell, double *errors, const double *scales, size_t window)
{
    double least = INFINITY;
    for (enum feature i = 0; i < FEATURE_COUNT; i++)
        errors[i] -= error_of(cell, cell->chosen, i);
    cell->chosen = cell->members;
    for (struct iteration *at = cell->members; at < cell->members + cell->count; at++) {
        double distance = 0;
        for (enum feature i = 0; i < FEATURE_COUNT; i++) {
            double own = scales[i] * error_of(cell, at, i), all = own + scales[i] * errors[i];
            distance += all * all + TYPICALITY * own * own;
        }
        /* Being traced counts most, and then true times. An unmasked iteration is worth some error,
         * and so is one whose end shows what follows its last launch. */
        distance *= 1 + 3 * (at->is_masked || at->end == window);
        distance = distance / (1 + distance) + 2 * !at->is_traced + at->has_false_time;
        cell->chosen = distance < least ? at : cell->chosen;
        least = fmin(least, distance);
    }
    for (enum feature i = 0; i < FEATURE_COUNT; i++)
        errors[i] += error_of(cell, cell->chosen, i);
}

static void add_excerpt(struct choice *choice, const struct series *series, uint32_t first,
                        uint32_t end, double weight)
{
    const struct point *points = series->points;
    struct excerpt excerpt = {
        .first_launch = points[first].launch,
        .end_launch = points[end - 1].launch + 1,
        .first_command = points[first].command,
        .end_command = end < series->count ? points[end].command : points[end - 1].command + 1,
        .begin = points[first].begin,
        .end = end < series->count ? points[end].begin : points[end - 1].end,
        .weight = weight,
    };
    g_array_append_val(choice->excerpts, excerpt);
    choice->totals->launches_kept += end - first;
}

static void choose_among(struct choice *choice, const struct series *series, struct sizer *sizer,
                         const GArray *population, double share)
{
    g_autofree struct iteration *iterations = measure_iterations(sizer, population);
    struct cell whole = make_cell(iterations, population->len, nullptr), cells[MOST_ITERATIONS];
    double scales[FEATURE_COUNT], errors[FEATURE_COUNT] = {};
    for (enum feature i = 0; i < FEATURE_COUNT; i++)
        scales[i] = whole.means[i] ? importance[i] / (whole.means[i] * whole.launches) : 0;
    cells[0] = make_cell(iterations, whole.count, scales);
    uint32_t count =
        divide(cells, MIN(1 + (uint32_t)(whole.count * share), MOST_ITERATIONS), scales);
    for (uint32_t i = 0; i < ROUNDS * count; i++)
        choose_in_cell(&cells[i % count], errors, scales, series->count);

    for (const struct cell *cell = cells; cell < cells + count; cell++)
        add_excerpt(choice, series, cell->chosen->first, cell->chosen->end,
                    cell->launches / (cell->chosen->end - cell->chosen->first));
    double ns = whole.means[FEATURE_TIME] * whole.launches;
    choice->totals->kernel_ns += ns;
    choice->totals->kernel_ns_predicted += ns + errors[FEATURE_TIME];
}

static int by_first_launch(const void *a, const void *b)
{
    const struct excerpt *x = a, *y = b;
    return (x->first_launch > y->first_launch) - (x->first_launch < y->first_launch);
}

void choose_excerpts(void *context, const struct series *series, const GArray *loops)
{
    struct choice *choice = context;
    uint32_t count = loop_at(loops, loops->len - 1)->end;
    choice->totals->launches += count;
    choice->last_command = series->points[count - 1].command;
    if (!choice->excerpts->len)
        choice->first_command = series->points[0].command;

    /* What is left of the budget when each population has its longest stretch kept. Even beside
     * much that must be kept whole, a large one gets a quarter of its share. */
    g_autoptr(GPtrArray) populations = find_populations(series, loops);
    double budget = KEPT_SHARE * count;
    for (guint i = 0; i < populations->len; i++) {
        const GArray *population = populations->pdata[i];
        uint32_t longest = 0;
        for (guint j = 0; j < population->len; j++) {
            struct stretch stretch = g_array_index(population, struct stretch, j);
            longest = MAX(longest, stretch.end - stretch.first);
        }
        budget -= longest;
    }
    double share = budget < 0 ? KEPT_SHARE / 4 : budget / count;

    struct sizer *sizer = sizer_new(series, count);
    for (guint i = 0; i < populations->len; i++)
        choose_among(choice, series, sizer, populations->pdata[i], share);
    sizer_free(sizer);
    g_array_sort(choice->excerpts, by_first_launch);
}
