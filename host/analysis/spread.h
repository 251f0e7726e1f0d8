/* The error of a total that was scaled up from some work-groups of some launches. */
#ifndef CLTRAIL_ANALYSIS_SPREAD_H
#define CLTRAIL_ANALYSIS_SPREAD_H

#include <glib.h>
#include <stdint.h>

/* What was analysed of one kernel. Both start zeroed. */
struct draws {
    double launches;     /* that stand for others */
    double spare_groups; /* in launches analysed in part, those after the first */
    double item_squares;
    GArray *series; /* until draws_finish */
    double
        roughness; /* the share of the variance between launches that neighbours do not explain */
};

/* Of one figure of that kernel. */
struct spread {
    double within; /* the variance from sampling groups; until spread_close, a sum of squares */
    double squares, products; /* terms of the variance from sampling launches */
};

/* How one distinct launch was sampled. */
struct draw {
    uint64_t launch;
    double weight;         /* launches of the run that it counts for */
    double weight_squares; /* the sum of w(w - 1) over its copies */
    double copies, groups, groups_taken, items;
};

/* `figure` is the launch's chief one, from which the roughness of all is judged. */
void draws_add(struct draws *draws, const struct draw *draw, double figure);
void draws_finish(struct draws *draws);

/* Turns a launch's spread, which holds the squares of its groups' figures, into its share of the
 * kernel's. `sum` is of those figures. */
void spread_close(struct spread *spread, const struct draw *draw, double sum);
void spread_add(struct spread *into, const struct spread *from);

/* Half the width of a 95% interval, as a share of `total`; NAN if there is too little to tell.
 * Groups count as a simple random sample, and launches as a ratio estimate by their `items`. */
double spread_error(const struct spread *spread, const struct draws *draws, double total,
                    double items);

#endif
