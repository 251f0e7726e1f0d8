/* Keeps the driver's binaries of the layer's own programs from run to run. Even with the driver's
 * cache warm, a build from source takes 40 to 170 ms, and one from a binary 1 or 2. */
#ifndef CLTRAIL_LAYER_BINARIES_H
#define CLTRAIL_LAYER_BINARIES_H

#include "layer/instrumenter/compile.h"

/* A built program for the caller to release, or null. */
cl_program binary_recall(const struct compilation *compilation, const char *options);

void binary_keep(const struct compilation *compilation, cl_program program);

#endif
