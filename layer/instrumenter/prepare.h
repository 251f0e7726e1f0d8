/* Has one translation unit preprocessed as a device's compiler would see it. */
#ifndef CLTRAIL_LAYER_PREPARE_H
#define CLTRAIL_LAYER_PREPARE_H

#include "layer/instrumenter/message.h"
#include "layer/objects/device.h"

/* `texts` holds the request's source and headers. The reply holds `unit` or `error`. */
struct message prepare_unit(cl_context context, const struct device *device, struct field texts,
                            const char *options);

#endif
