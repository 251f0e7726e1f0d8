#include "host/analysis/spread.h"

#include <math.h>

void draws_add(struct draws *draws, const struct draw *draw)
{
    draws->launches += draw->weight_squares > 0 ? draw->copies : 0;
    draws->spare_groups += draw->groups_taken < draw->groups ? draw->groups_taken - 1 : 0;
    draws->item_squares += draw->weight_squares * draw->items * draw->items;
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
        squared += fmax(residuals, 0) * launches / (launches - 1) * pow(student_t(launches - 1), 2);
    }
    /* Sums of squares of equal figures cancel only to within rounding. */
    const double rounding = 1e-6;
    return sqrt(squared) < rounding * total ? 0 : sqrt(squared) / total;
}
