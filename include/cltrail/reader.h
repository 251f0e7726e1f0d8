/* Reads traces: their processes, launches and sources, and the events of any work-group.
 *
 * No file is trusted. Strings come from the trace and may hold any bytes but NUL; none is null.
 * Threads may share a trace and its launches; a replayer belongs to one thread at a time. What is
 * returned lasts until the trace is closed, unless a function says otherwise. */
#ifndef CLTRAIL_READER_H
#define CLTRAIL_READER_H

#include "cltrail/events.h"
#include "cltrail/launch.h"

#ifdef __cplusplus
extern "C" {
#endif

#define CLTRAIL_ALL_LANES UINT32_MAX
#define CLTRAIL_NO_GROUP UINT64_MAX

struct cltrail_trace;
struct cltrail_replayer;

/* Told why a trace cannot be opened, and later of damage and of replays that disagree with the
 * device, as they are found. Calls never overlap, and stop after a few of each sort. */
typedef void cltrail_warn(void *context, const char *message);

/* Opens a trace directory or one process's file. Null on failure. `warn` may be null. */
struct cltrail_trace *cltrail_open(const char *path, cltrail_warn *warn, void *context);
void cltrail_close(struct cltrail_trace *trace);

struct cltrail_process {
    const char *path; /* of its file */
    const char *host, *version;
    const char *options; /* as flags of `record` */
    uint32_t pid, parent_pid;
    int32_t rank;        /* from MPI or Slurm, or -1 */
    uint64_t start_time; /* nanoseconds since 1970 */
    uint32_t command_count, device_count, note_count;
    const char *const *command;
    const struct cltrail_device *devices;
    const char *const *notes;
    uint64_t first_launch, launch_count; /* its launch n is the trace's first_launch + n */
    uint64_t api_calls;
    uint64_t file_bytes;
    bool verify, api_only; /* recorded with --verify, or with --trace api */
    bool extracted;        /* cut out of a longer run, which its launches' weights add up to */
    bool closed_cleanly;
    int write_error;             /* the errno that stopped the recording, or 0 */
    uint64_t launches_unwritten; /* after that error, if the process lived to count them */
};

/* Processes are ordered by rank, then by start; launches are numbered through them in turn. */
uint32_t cltrail_process_count(const struct cltrail_trace *trace);
const struct cltrail_process *cltrail_process(const struct cltrail_trace *trace, uint32_t index);
uint64_t cltrail_launch_count(const struct cltrail_trace *trace);

struct cltrail_launch {
    uint64_t number;
    uint32_t process, queue;
    const struct cltrail_device *device;
    const char *name;
    /* Null unless the launch is traced. Launches with the same replay program share the pointer,
     * also across processes; one name may have several. */
    const struct cltrail_kernel *kernel;
    const char *reason, *remedy; /* why it is untraced or truncated, or "" */
    enum cltrail_status status;
    int32_t error; /* OpenCL's code, if it failed */
    bool refused;  /* the enqueue itself failed: it holds a number, but is no launch */
    uint32_t flags;
    struct cltrail_geometry geometry;
    uint32_t argument_count, allocation_count;
    const struct cltrail_argument *arguments;
    const struct cltrail_allocation *allocations;

    uint64_t group_counts[3], groups; /* 0 if the local size is unknown */
    uint32_t group_items;             /* in a full group */
    uint64_t groups_available;        /* that replay in full; 0 if it is untraced or failed */
    uint64_t groups_checksummed;
    uint64_t recorded_bytes; /* by the device, before the file's compression */

    /* Traced launches with equal keys have equal events, sizes and aliasing. */
    uint64_t content_key;
    double repeats;          /* launches of the run that it counts for: 1 unless extracted */
    uint64_t representative; /* if sampled out, the launch that stands in; or CLTRAIL_NO_LAUNCH */
};

/* Null if there is no such launch or no memory. Cheapest in ascending order. */
const struct cltrail_launch *cltrail_launch_open(struct cltrail_trace *trace, uint64_t number);
void cltrail_launch_close(const struct cltrail_launch *launch);

/* What to multiply a launch's events by for totals of the whole run: its repeats, and those of the
 * launches that it stands in for. The first call reads every outcome of the process. Missing
 * work-groups are not in it: see groups_available. */
double cltrail_launch_weight(const struct cltrail_launch *launch);

/* The first such work-group from `group` on (linear, x fastest), or CLTRAIL_NO_GROUP. */
uint64_t cltrail_next_available(const struct cltrail_launch *launch, uint64_t group);
uint64_t cltrail_next_checksummed(const struct cltrail_launch *launch, uint64_t group);

/* Where a work-group lies. The last one of a dimension may be smaller than the local size; lanes
 * count through the group's own size. */
struct cltrail_group {
    uint64_t origin[3]; /* its first work-item's global id, less the global offset */
    uint32_t size[3], items;
};
struct cltrail_group cltrail_group(const struct cltrail_launch *launch, uint64_t group);

/* Between a lane of a group and an item: the linear global id, less the global offset. */
uint64_t cltrail_item(const struct cltrail_launch *launch, uint64_t group, uint32_t lane);
bool cltrail_find_item(const struct cltrail_launch *launch, uint64_t item, uint64_t *group,
                       uint32_t *lane);

struct cltrail_replayer *cltrail_replayer_new(void);
void cltrail_replayer_free(struct cltrail_replayer *replayer); /* before closing its traces */

/* Ends each replay with CLTRAIL_REPLAY_TOO_LONG, and no warning, after that many instructions of
 * the replay program. 0 restores the usual limit, which the variable CLTRAIL_REPLAY_STEPS can set.
 */
void cltrail_replayer_limit(struct cltrail_replayer *replayer, uint64_t steps);

/* Replays a work-group, or one lane of it, and compares a whole group with its checksum if it has
 * one. A group that is not available replays up to the first value that it lacks, even in a failed
 * launch. Cheapest with neighbouring groups on the same replayer. */
enum cltrail_replay_result cltrail_replay(struct cltrail_replayer *replayer,
                                          const struct cltrail_launch *launch, uint64_t group,
                                          uint32_t lane, const struct cltrail_visitor *visitor);

/* What reading has met so far. */
struct cltrail_health {
    uint64_t groups_verified, groups_mismatched;
    uint64_t damage; /* parts of files that could not be read */
};
struct cltrail_health cltrail_health(struct cltrail_trace *trace);

/* A source file of a kernel from this trace, by the name in its places. Null if it is not held. */
struct cltrail_source {
    const char *name;
    uint32_t line_count;
    const char *const *lines; /* line n is lines[n - 1], without its line ending */
};
const struct cltrail_source *cltrail_source(const struct cltrail_kernel *kernel, const char *file);

/* The text of that line, or "". */
const char *cltrail_source_line(const struct cltrail_kernel *kernel, struct cltrail_place place);

const char *cltrail_status_name(enum cltrail_status status);
const char *cltrail_argument_kind_name(enum cltrail_argument_kind kind);

#ifdef __cplusplus
}
#endif
#endif
