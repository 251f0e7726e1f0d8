/* Asks cltrail-instrument (host/format/instrument_protocol.h). */
#ifndef CLTRAIL_LAYER_INSTRUMENTER_H
#define CLTRAIL_LAYER_INSTRUMENTER_H

#include "layer/instrumenter/message.h"

/* Changes whenever the instrumenter does. */
const char *instrumenter_identity(void);

/* Returns its reply. If there is none, returns one whose `error` says why, and sets *answered to
 * false: asking again might go better. */
struct message instrumenter_ask(const char *command, struct field request, bool *answered);

#endif
