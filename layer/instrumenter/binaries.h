/* Keeps the driver's binaries of the layer's own programs from run to run. Even with the driver's
 * cache warm, a build from source takes 20 to 170 ms, and one from a binary 1 or 2.
 *
 * To give a binary PoCL compiles the program once more, under a lock that the app's builds and
 * launches need too. So there cltrail-compile does it, while the app goes on. */
#ifndef CLTRAIL_LAYER_BINARIES_H
#define CLTRAIL_LAYER_BINARIES_H

#include "layer/instrumenter/compile.h"

/* A built program for the caller to release, or null. */
cl_program binary_recall(const struct compilation *compilation, const char *options);

/* `program` has just been built with `options`. */
void binary_keep(const struct compilation *compilation, const char *options, cl_program program);

/* Waits for the binaries that are being made. */
void binaries_finish(void);

void binaries_forked(void);

#endif
