/* What a traced program needs around it: our own parts, and an ICD loader that loads layers. */
#ifndef CLTRAIL_SETUP_H
#define CLTRAIL_SETUP_H

#include "host/cli/cli.h"

#define LAYER_NAME "libcltrail-layer.so"
#define INSTRUMENTER_NAME "cltrail-instrument"
#define LOADER_NAME "libOpenCL.so.1"

/* Paths are for g_free, and null where nothing is found. */
char *setup_own_path(void);
char *setup_find_layer(void);
char *setup_find_instrumenter(void);

/* The loader that the dynamic linker would give that program, or any program if it is null. */
char *setup_usual_loader(const char *program);

bool setup_loads_layers(const char *loader);

/* A loader that loads layers: one bundled with us, or the system's. */
char *setup_capable_loader(void);

/* Sets this process's environment so that `program` will run under the layer, with `loader` or,
 * if that is null, with a capable one in place of its own if need be. Fails if it cannot. */
void setup_environment(const char *program, const char *loader);

#endif
