/* Answers the `kernel` request of host/format/instrument_protocol.h. */
#ifndef CLTRAIL_INSTRUMENT_KERNEL_H
#define CLTRAIL_INSTRUMENT_KERNEL_H

#include "host/format/fields.h"

void instrument_kernel(struct field request, FILE *reply);

#endif
