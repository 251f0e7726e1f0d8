/* A process's launches as signals, read a window at a time. Signals are indexed by launch, not by
 * time, and sizes are logarithms: no time scale is assumed, and a run that slows down keeps its
 * shape. */
#ifndef CLTRAIL_PHASES_SERIES_H
#define CLTRAIL_PHASES_SERIES_H

#include "host/timeline/notes.h"

enum { WINDOW_LAUNCHES = 1 << 18 };

/* What can be equal or not from launch to launch. Each includes the first, and the last two the
 * second. */
enum identity {
    IDENTITY_NAME,
    IDENTITY_SHAPE,    /* the sizes of the launch and its work-groups */
    IDENTITY_SCALARS,  /* its arguments that are not handles */
    IDENTITY_TRANSFER, /* the bytes moved since the launch before */
    IDENTITY_COUNT,
};

enum measure {
    MEASURE_WORK,
    MEASURE_DURATION,
    MEASURE_BYTES,
    MEASURE_IDLENESS, /* of the device before the launch, plus a typical launch's duration */
    MEASURE_COUNT,
};

struct point {
    uint64_t launch, command; /* as the process numbers them */
    uint64_t begin, end;
    uint64_t items, bytes, idle;
    uint32_t name, group_items;
    bool timed, disturbed;
    bool masked; /* its times say more of us than of the app */
};

struct series {
    const struct source *source;
    size_t count;
    bool is_last; /* no window follows */
    struct point *points;
    uint32_t *identities[IDENTITY_COUNT];
    float *measures[MEASURE_COUNT]; /* NAN where masked or untimed */
};

struct series *series_open(const struct source *source, const struct notes *notes);
void series_close(struct series *series);

/* Drops the first `done` launches and fills the window. False if none is left. */
bool series_advance(struct series *series, size_t done);

#endif
