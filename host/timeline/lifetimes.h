/* Follows objects through the calls that create, retain and release them. */
#ifndef CLTRAIL_TIMELINE_LIFETIMES_H
#define CLTRAIL_TIMELINE_LIFETIMES_H

#include "host/timeline/walk.h"

struct lifetime {
    uint64_t handle;
    enum field_kind kind;
    uint64_t created, released; /* released is 0 while it lives */
    uint64_t references;        /* that the app holds */
    uint64_t bytes;
    const char *creator; /* the function */
};

typedef void lifetime_visitor(void *context, const struct lifetime *lifetime);

/* `ended` is told of each object as the app lets go of it. */
struct lifetimes *lifetimes_new(lifetime_visitor *ended, void *context);
void lifetimes_add(struct lifetimes *lifetimes, const struct record *call);

/* The most memory that the app held at once. */
uint64_t lifetimes_peak_bytes(const struct lifetimes *lifetimes);

/* Tells `ended` of those that are still alive, and frees. */
void lifetimes_finish(struct lifetimes *lifetimes);

#endif
