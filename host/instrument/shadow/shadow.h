/* The shadow source: the unit's text with the planned recording spliced in. */
#ifndef CLTRAIL_INSTRUMENT_SHADOW_H
#define CLTRAIL_INSTRUMENT_SHADOW_H

#include "host/instrument/draft.h"

#define STATE "ct_state_"   /* every function's pointer to its work-item's ct_state */
#define END_LABEL "ct_end_" /* at the kernel's end */

/* One function being rewritten. */
struct splicer {
    const struct draft *draft;
    const struct function *function;
    GString *temporaries; /* their declarations */
    unsigned temporary_count;
    const char *exit; /* the label that a kernel's return may go to */
};

/* calls.c: calls of the coder in kernels/coder.cl, each followed by a comma. */
void append_record(const struct draft *draft, GString *out, const struct point *point,
                   const char *value);
void append_check(GString *out, const struct point *point, const char *value);
void append_bases(const struct draft *draft, GString *out, const struct variable *variable);
bool writes_stream(const struct draft *draft, const struct point *point);

/* splice.c. The survey notes which nodes need more than their own text, which write to the stream,
 * and which wait; also in the functions that they call. */
void survey(const struct draft *draft, struct node *node);
void splice_body(struct splicer *s, GString *out); /* without its braces */

#endif
