/* Calls and their arguments as text. The text is not yet safe for any output. */
#ifndef CLTRAIL_TIMELINE_CALL_TEXT_H
#define CLTRAIL_TIMELINE_CALL_TEXT_H

#include "host/timeline/walk.h"

/* Much faster than printf, which matters at ten million calls. */
void append_decimal(GString *text, uint64_t number);

/* The number divided by 10^decimals. */
void append_fixed(GString *text, uint64_t number, unsigned decimals);

/* CL_INVALID_VALUE, say, or the number. */
void append_status(GString *text, int32_t status);

void append_field(GString *text, const struct record *record, unsigned index);

/* "kernel=0x55d0, arg_index=2, ...": every field but the status. */
void append_arguments(GString *text, const struct record *call);

#endif
