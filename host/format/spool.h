/* Collects the end of a fast-growing file, and writes it past the page cache. Copying records into
 * fresh pages of that cache costs several times what making them did, and evicts the app's files.
 * The caller serialises its calls, which return an errno. */
#ifndef CLTRAIL_SPOOL_H
#define CLTRAIL_SPOOL_H

#include <stddef.h>
#include <stdint.h>

/* Starts as zeros. */
struct spool {
    char *pages; /* they stand for the file from `origin`, which is aligned */
    uint64_t origin;
    size_t start, end; /* what is not yet written */
    int64_t lag;       /* nanoseconds that the disk has lost against a byte a nanosecond */
};

static inline bool spool_is_empty(const struct spool *spool)
{
    return spool->start == spool->end;
}

/* Unless the spool is empty, `offset` is where its contents end. */
int spool_add(struct spool *spool, int descriptor, const void *data, size_t size, uint64_t offset);
int spool_flush(struct spool *spool, int descriptor);

/* An ordinary write, of everything. */
int write_at(int descriptor, const void *data, size_t size, uint64_t offset);

#endif
