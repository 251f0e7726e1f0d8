/* The layer is a stack of stages, each a dispatch table over the next:
 *
 *     app -> timeline stage (layer/timeline/) -> tracing stage -> driver
 *
 * This header is all that the two know of each other. */
#ifndef CLTRAIL_LAYER_STAGE_H
#define CLTRAIL_LAYER_STAGE_H

#include <CL/cl_icd.h>
#include <stdint.h>
#include <time.h>

/* What the process offers to a stage. */

/* Fixed for the life of the process. */
const struct options *process_options(void);

/* The process's trace file, made at the first call; a forked child gets its own. Null if it cannot
 * be made. It is never freed. */
struct trace_writer *process_writer(void);

/* CLOCK_MONOTONIC in nanoseconds: the clock of every time in the trace. */
static inline uint64_t process_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Call at each enqueue; it is cheap. It registers the exit hooks, which must come after the
 * driver's own in order to run before them. */
void process_note_enqueue(void);

/* Starts a detached thread with every signal blocked. */
bool process_start_thread(const char *name, void *(*run)(void *), void *argument);

/* The device runs commands only inside clFlush, clFinish and blocking calls, and is not
 * thread-safe (Oclgrind). Once one is seen, no thread of ours may call the driver. */
bool process_driver_is_serial(void);

/* What the tracing stage offers. */

#define NO_LAUNCH UINT64_MAX

struct launch_note {
    uint64_t number; /* from 0, in enqueue order; NO_LAUNCH if the enqueue failed */
    bool disturbed;  /* a shadow kernel runs in place of the app's */
};

/* Set by each clEnqueueNDRangeKernel and clEnqueueTask of this thread before it returns. */
extern thread_local struct launch_note last_launch;

/* While paused, launches are numbered and recorded as untraced. */
void tracing_pause(bool paused);

/* What the timeline stage offers. */

/* Called once. `table` starts as a copy of `next`, which lives as long as the process. Entries that
 * the loader lacks are null. */
void timeline_stack(const cl_icd_dispatch *next, cl_icd_dispatch *table);

/* Called once at exit, if anything was enqueued: on the exiting thread, while the driver still
 * works and after pending launches were gathered. The app may go on making calls. */
void timeline_finish(void);

/* Called from the library's destructor, when the driver may be gone. The file is sealed after it.
 */
void timeline_close(void);

/* Called in a forked child, where only the calling thread lives: reset locks and forget the
 * parent's state, without calling the driver or process_writer. */
void timeline_forked(void);

#define DISTURBANCES(X)                                                                            \
    X(INSTRUMENT, "instrumenting")                                                                 \
    X(SHADOW_BUILD, "shadow build")                                                                \
    X(DRAIN, "draining")                                                                           \
    X(STALL, "stall")                                                                              \
    X(PACING, PACING_NAME)

#define DISTURBANCE_ENUM(id, name) DISTURBANCE_##id,
enum disturbance { DISTURBANCES(DISTURBANCE_ENUM) };

/* Work of ours that took the calling thread, which may be the app's, from `start` until now.
 * `launch` may be NO_LAUNCH. */
void timeline_disturbance(enum disturbance kind, uint64_t start, uint64_t launch);

#endif
