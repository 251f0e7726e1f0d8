#include "host/format/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    ALIGNMENT = 4096,
    SPOOL_BYTES = 2 << 20, /* one huge page */
    /* A slower disk is better left to the page cache, which can take a burst. */
    MOST_LAG = 50 * 1000 * 1000,
};

int write_at(int descriptor, const void *data, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t written =
            pwrite(descriptor, (const char *)data + done, size - done, (off_t)(offset + done));
        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EINTR)
            return written ? errno : ENOSPC;
    }
    return 0;
}

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static int write_until(struct spool *spool, int descriptor, size_t end)
{
    int error = write_at(descriptor, spool->pages + spool->start, end - spool->start,
                         spool->origin + spool->start);
    spool->start = error ? spool->start : end;
    return error;
}

/* What this leaves unwritten, an ordinary write will take, or say why not. */
static void write_full_directly(struct spool *spool, int descriptor)
{
    size_t aligned = (spool->start + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (write_until(spool, descriptor, aligned) != 0)
        return;
    int64_t start = now();
    bool written = fcntl(descriptor, F_SETFL, O_DIRECT) == 0 &&
                   write_until(spool, descriptor, SPOOL_BYTES) == 0;
    fcntl(descriptor, F_SETFL, 0);
    int64_t lag = spool->lag + now() - start - SPOOL_BYTES;
    spool->lag = !written ? MOST_LAG : lag < -MOST_LAG ? -MOST_LAG : lag;
}

int spool_flush(struct spool *spool, int descriptor)
{
    if (spool->end == SPOOL_BYTES && spool->lag < MOST_LAG)
        write_full_directly(spool, descriptor);
    int error = write_until(spool, descriptor, spool->end);
    spool->start = spool->end = 0;
    return error;
}

int spool_add(struct spool *spool, int descriptor, const void *data, size_t size, uint64_t offset)
{
    if (!spool->pages) {
        if (!(spool->pages = aligned_alloc(SPOOL_BYTES, SPOOL_BYTES)))
            return ENOMEM;
        madvise(spool->pages, SPOOL_BYTES, MADV_HUGEPAGE);
    }
    int error = 0;
    for (size_t done = 0, part; done < size && !error; done += part) {
        if (spool_is_empty(spool)) {
            spool->start = spool->end = (offset + done) % ALIGNMENT;
            spool->origin = offset + done - spool->start;
        }
        part = size - done < SPOOL_BYTES - spool->end ? size - done : SPOOL_BYTES - spool->end;
        memcpy(spool->pages + spool->end, (const char *)data + done, part);
        spool->end += part;
        if (spool->end == SPOOL_BYTES)
            error = spool_flush(spool, descriptor);
    }
    return error;
}
