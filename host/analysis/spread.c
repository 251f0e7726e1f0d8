#include "host/analysis/spread.h"

#include <math.h>

/* Launches are compared at distances up to LONGEST_LAG, since a run may repeat a few in turn. */
enum { LONGEST_LAG = 12, POINTS_PER_LAG = 6 };

struct point {
    uint64_t launch;
    double weight, items, rate; /* the weight is that in the variance; the rate, for a work-item */
};

void draws_add(struct draws *draws, const struct draw *draw, double figure)
{
    if (draw->weight_squares > 0) {
        if (!draws->series)
            draws->series = g_array_new(false, false, sizeof(struct point));
        struct point point = {draw->launch, draw->weight_squares * draw->items * draw->items,
                              draw->weight * draw->items, figure / draw->items};
        g_array_append_val(draws->series, point);
    }
    draws->launches += draw->weight_squares > 0 ? draw->copies : 0;
    draws->spare_groups += draw->groups_taken < draw->groups ? draw->groups_taken - 1 : 0;
    draws->item_squares += draw->weight_squares * draw->items * draw->items;
}

static int compare_points(const void *left, const void *right)
{
    const struct point *a = left, *b = right;
    return (a->launch > b->launch) - (a->launch < b->launch);
}

/* The noise is judged from each launch's nearer neighbour, which a jump does not disturb. A jump
 * may lie anywhere between two launches, which adds a twelfth of its square. For independent normal
 * figures that comes to a sixth of the variance, and the smaller of two squared differences to 0.9.
 */
static double local_variance(const struct point *points, size_t count, size_t lag)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        double before = i >= lag ? pow(points[i].rate - points[i - lag].rate, 2) : NAN;
        double after = i + lag < count ? pow(points[i].rate - points[i + lag].rate, 2) : NAN;
        sum += points[i].weight * fmin(before, after) / (isnan(before + after) ? 2 : 0.9) * 5 / 6;
        sum += i >= lag ? fmin(points[i].weight, points[i - lag].weight) * before / 12 : 0;
    }
    return sum;
}

/* Samples are spread evenly over a run, so its drift and its phases cause little error. */
void draws_finish(struct draws *draws)
{
    draws->roughness = 1;
    if (!draws->series)
        return;
    g_array_sort(draws->series, compare_points);
    const struct point *points = (const struct point *)draws->series->data;
    size_t count = draws->series->len;
    double items = 0, total = 0, variance = 0;
    for (size_t i = 0; i < count; i++) {
        items += points[i].items;
        total += points[i].items * points[i].rate;
    }
    for (size_t i = 0; i < count; i++)
        variance += points[i].weight * pow(points[i].rate - total / items, 2);
    /* The least of several noisy estimates is too small, so only a clear gain counts. */
    for (size_t lag = 1; lag <= MIN(count / POINTS_PER_LAG, LONGEST_LAG) && variance > 0; lag++)
        draws->roughness =
            fmin(draws->roughness, 2 * local_variance(points, count, lag) / variance);
    g_clear_pointer(&draws->series, g_array_unref);
}

void spread_close(struct spread *spread, const struct draw *draw, double sum)
{
    double taken = draw->groups_taken, groups = draw->groups, mean = sum / taken;
    double variance = taken > 1 ? fabs(spread->within - sum * mean) / (taken - 1) : NAN;
    double whole = mean * groups;
    spread->within =
        taken < groups ? pow(draw->weight, 2) * groups * (groups - taken) * variance / taken : 0;
    spread->squares = draw->weight_squares * whole * whole;
    spread->products = draw->weight_squares * whole * draw->items;
}

void spread_add(struct spread *into, const struct spread *from)
{
    into->within += from->within;
    into->squares += from->squares;
    into->products += from->products;
}

/* Student's t for a 95% interval, approximately; it errs on the large side, by up to 7%. */
static double student_t(double freedom)
{
    double inverse = 1 / fmax(freedom, 1);
    return 1.96 + inverse * (2.4 + inverse * (3 + inverse * 5.4));
}

double spread_error(const struct spread *spread, const struct draws *draws, double total,
                    double items)
{
    double launches = draws->launches;
    if (launches == 1 || isnan(spread->within))
        return NAN;
    if (total <= 0)
        return 0;
    double squared = spread->within * pow(student_t(draws->spare_groups), 2);
    if (launches > 1) {
        double per_item = total / items;
        double residuals = spread->squares - 2 * per_item * spread->products +
                           per_item * per_item * draws->item_squares;
        squared += draws->roughness * fmax(residuals, 0) * launches / (launches - 1) *
                   pow(student_t(launches - 1), 2);
    }
    /* Sums of squares of equal figures cancel only to within rounding. */
    const double rounding = 1e-6;
    return sqrt(squared) < rounding * total ? 0 : sqrt(squared) / total;
}
