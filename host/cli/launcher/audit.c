/* libcltrail-audit.so, for LD_AUDIT (see rtld-audit(7)). When the dynamic linker is about to load
 * an ICD loader that ignores layers, such as the CUDA toolkit's, this hands it a capable one
 * instead.
 *
 * LD_PRELOAD cannot do that. It misses a dlopen by path, and would have to be set before we know
 * which loader a script's children will want: it would then also displace a good one, such as
 * conda's, that knows other drivers than ours does. */
#include "host/cli/launcher/loaders.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

static char *substitute;

EXPORTED unsigned la_version(unsigned version)
{
    substitute = getenv(LOADER_VARIABLE);
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

EXPORTED char *la_objsearch(const char *path, uintptr_t *, unsigned)
{
    const char *name = strrchr(path, '/');
    if (substitute && name && !strncmp(name + 1, LOADER_STEM, strlen(LOADER_STEM)) &&
        loader_kind(path) == LOADER_IGNORES_LAYERS)
        return substitute;
    return (char *)path;
}
