/* A trace's launches as the analyses take them: equal ones folded into one, a bounded number at a
 * time, and the others counted with their reasons. */
#ifndef CLTRAIL_ANALYSIS_WORKLOAD_H
#define CLTRAIL_ANALYSIS_WORKLOAD_H

#include "cltrail/reader.h"

#include <glib.h>
#include <stdatomic.h>

typedef void progress_callback(const char *activity, uint64_t done, uint64_t total);

/* Which launches to analyse, and with how many threads. */
struct scope {
    const char *kernel_glob; /* null for all */
    uint64_t launch;         /* or CLTRAIL_NO_LAUNCH */
    uint64_t group_limit;    /* of a launch, where the user asked for one; or UINT64_MAX */
    uint32_t threads;
    progress_callback *progress; /* may be null; any thread calls it */
};

/* Stands for all launches with the same events. */
struct distinct_launch {
    uint64_t number; /* of the first */
    uint32_t kernel; /* an index in workload.kernels */
    uint32_t copies;
    double weight;         /* launches of the whole run that they count for */
    double weight_squares; /* the sum of w(w - 1): 0 unless the recording was sampled */
    uint64_t groups, groups_available;
    uint32_t group_items;
};

struct untraced_launches {
    const char *name, *reason;
    double launches, items;
};

struct workload {
    GPtrArray *kernels;      /* const struct cltrail_kernel, one of those alike; it only grows */
    GArray *launches;        /* struct distinct_launch, from the last workload_read */
    GPtrArray *untraced;     /* struct untraced_launches, by kernel name and reason */
    uint64_t first, end;     /* the launch numbers that the last workload_read covered */
    double launches_cut_out; /* of the run, but not of this trace, which was extracted from it */
    const struct cltrail_device *device; /* of the first launch, or null */

    struct cltrail_trace *trace;
    const struct scope *scope;
    bool partial;
    uint64_t groups_to_do;
    atomic_ullong groups_done;
    GHashTable *by_pointer, *by_content; /* a kernel's index, plus 1 */
    GHashTable *untraced_by_key;
};

/* With `partial`, a traced launch is taken even if none of its groups replays in full. */
struct workload *workload_new(struct cltrail_trace *trace, const struct scope *scope, bool partial);
void workload_free(struct workload *workload);

/* Replaces `launches` with the next ones. False when there are no more. */
bool workload_read(struct workload *workload);

static inline struct distinct_launch *workload_launch(const struct workload *workload, guint index)
{
    return &g_array_index(workload->launches, struct distinct_launch, index);
}

bool scope_includes(const struct scope *scope, const struct cltrail_launch *launch);

typedef void launch_work(void *context, struct cltrail_replayer *replayer,
                         const struct distinct_launch *distinct,
                         const struct cltrail_launch *launch);

/* Hands each launch that the workload holds now to one of at most `threads` threads. */
void workload_each(struct workload *workload, uint32_t threads, launch_work *work, void *context);

/* Shows that more of those launches' groups are done. Any thread may call it. */
void workload_advance(struct workload *workload, const char *activity, uint64_t groups);

/* Runs `work` on that many threads, the caller's among them, and waits for all. */
void run_threads(uint32_t threads, GThreadFunc work, void *context);

#endif
