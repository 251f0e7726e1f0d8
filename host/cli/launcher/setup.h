/* What a traced program needs around it: our own parts, and an ICD loader that loads layers. */
#ifndef CLTRAIL_SETUP_H
#define CLTRAIL_SETUP_H

#include "host/cli/cli.h"
#include "host/cli/launcher/loaders.h"

#define LAYER_NAME "libcltrail-layer.so"
#define INSTRUMENTER_NAME "cltrail-instrument"

/* Paths are for g_free, and null where nothing is found. */
char *setup_own_path(void);
char *setup_find_layer(void);
char *setup_find_instrumenter(void);

/* The loader that the dynamic linker gives a program that has no run path. */
char *setup_usual_loader(void);

/* A loader that loads layers: the user's choice, one bundled with us, or the system's. */
char *setup_capable_loader(void);

/* These set this process's environment for the programs that it starts, or fail. */
void setup_use_layer(void);
void setup_use_capable_loader(void);

#endif
