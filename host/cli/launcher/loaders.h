/* Tells ICD loaders apart by the strings that they hold, since there is no call that asks. */
#ifndef CLTRAIL_LOADERS_H
#define CLTRAIL_LOADERS_H

#define LOADER_STEM "libOpenCL.so"
#define LOADER_NAME LOADER_STEM ".1"

/* Names the loader that libcltrail-audit.so puts in place of one that ignores layers. */
#define LOADER_VARIABLE "CLTRAIL_LOADER"

enum loader_kind {
    LOADER_OTHER, /* unreadable, a driver under that name, or a loader with its own list of drivers
                   */
    LOADER_IGNORES_LAYERS,
    LOADER_LOADS_LAYERS,
};

enum loader_kind loader_kind(const char *path);

#endif
