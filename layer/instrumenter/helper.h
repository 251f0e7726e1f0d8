/* The programs that are installed beside the layer. Each reads one message from its standard input,
 * writes one to its standard output, and exits. */
#ifndef CLTRAIL_LAYER_HELPER_H
#define CLTRAIL_LAYER_HELPER_H

#include "layer/instrumenter/message.h"
#include "layer/instrumenter/spawn.h"

/* The layer's own folder, or "" if that is unknown. */
const char *helper_folder(void);

/* The app's environment, less what would load its libraries and layers. The caller frees the array,
 * which is null if memory ran out. */
char **helper_environment(void);

/* Runs `spawn`, whose input and output this sets, and returns what it wrote. */
struct message helper_ask(struct spawn *spawn, struct field request);

#endif
