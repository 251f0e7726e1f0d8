/* Says what a waste is, what to try against it, and which command shows more. */
#ifndef CLTRAIL_REPORT_EXPLAIN_H
#define CLTRAIL_REPORT_EXPLAIN_H

#include "host/analysis/waste.h"

struct explanation {
    const char *name, *title;
    struct cltrail_place place;
    char *what, *advice, *command; /* they hold text from the trace as it is */
};

struct explanation explain_waste(const struct model *model, const struct waste *waste,
                                 const char *trace_path);
void explanation_clear(struct explanation *explanation);

#endif
