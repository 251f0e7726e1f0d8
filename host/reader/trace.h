/* The reader's own view of an open trace, and what its files call in one another. */
#ifndef CLTRAIL_TRACE_H
#define CLTRAIL_TRACE_H

#include "cltrail/reader.h"
#include "host/format/block_reader.h"
#include "host/format/records.h"

#include <pthread.h>
#include <stdatomic.h>

/* Sets `index` to the first below `count` for which the condition holds, or to `count`. The
 * condition is an expression in `index` that stays true once it is true. */
#define FIRST_WHERE(index, count, condition)                                                       \
    do {                                                                                           \
        size_t low = 0;                                                                            \
        for (size_t high = (count); low < high;) {                                                 \
            index = low + (high - low) / 2;                                                        \
            if (condition)                                                                         \
                high = index;                                                                      \
            else                                                                                   \
                low = index + 1;                                                                   \
        }                                                                                          \
        index = low;                                                                               \
    } while (0)

#define STEPS_VARIABLE "CLTRAIL_REPLAY_STEPS"

/* Some of a file's blocks. */
struct block_list {
    const struct block **blocks;
    size_t count;
};

struct process {
    struct cltrail_process info;
    struct cltrail_trace *trace;
    struct block_file file;
    struct block_list lists[BLOCK_TYPE_COUNT]; /* DATA by key; STORED by buffer, then chunk */
    _Atomic bool *reported;                    /* for each block, so that damage counts once */
    struct bytes kept;                         /* pointers to the blocks that `info` points into */

    /* Under the trace's lock. */
    struct log_page **pages; /* for each block, if it is a log and in the cache */
    double *lent_weights;    /* by launch; null if no launch stands in for another */
    bool weights_known;

    /* For each block of results: the highest launch in it or before it, and the lowest in it or
     * after it. They bound the search for a launch's results. */
    uint64_t *highest_so_far, *lowest_from_here;
};

enum warning { WARN_DAMAGE, WARN_MISMATCH, WARN_REPLAY, WARN_STATE, WARNING_COUNT };

struct cltrail_trace {
    struct process *processes;
    uint32_t process_count;
    uint64_t launch_count;
    uint64_t step_limit; /* for a work-group */

    pthread_mutex_t lock; /* for the members up to the next lock */
    struct codec codec;
    size_t page_bytes;
    struct program *programs;
    struct source_text *texts;
    size_t program_bytes;

    pthread_mutex_t image_lock;
    struct image *images;
    _Atomic uint64_t image_bytes, image_budget;

    pthread_mutex_t warn_lock;
    cltrail_warn *warn;
    void *warn_context;
    unsigned warnings[WARNING_COUNT];

    _Atomic uint64_t groups_verified, groups_mismatched, damage;
};

/* trace.c */
void trace_warn(struct cltrail_trace *trace, enum warning sort, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* process.c */
extern const struct cltrail_device unknown_device;
bool process_load(struct process *process); /* after block_file_list; false if out of memory */
void process_release(struct process *process);
void process_report_block(struct process *process, const struct block *block);
void process_report_missing(struct process *process, const char *what);

/* These report what they cannot find or read. The contents end in an extra NUL, and are the
 * caller's to free. */
const struct block *process_find_data(struct process *process, uint64_t key);
void *process_read(struct process *process, const struct block *block, struct codec *codec);

/* logs.c: under the trace's lock. An entry lasts until the next call. */
struct log_entry {
    const struct block *block;
    const uint8_t *contents; /* of the block */
    uint64_t launch;
    struct cursor body;
};
typedef void log_visit(void *context, struct log_entry entry);

bool logs_index(struct process *process);
bool logs_find_launch(struct process *process, uint64_t launch, struct log_entry *entry);
void logs_visit_results(struct process *process, uint64_t launch, log_visit *visit, void *context);
void logs_visit_all_results(struct process *process, log_visit *visit, void *context);
void logs_forget(struct cltrail_trace *trace);

/* program.c */
struct program_source {
    const char *name;
    uint64_t key;
    struct cltrail_source source; /* has no lines until it is asked for */
};

struct program_contents {
    struct cltrail_kernel kernel; /* first, so that the public pointer leads back here */
    struct ir_program *ir;
    uint64_t key, ir_key;
    uint64_t ignored_arguments; /* by bit: values on which no event depends */
    _Atomic bool endless;       /* a replay ran into the limit of steps, so none is tried again */
    struct process *process;    /* one whose file holds it */
    size_t source_count;
    struct program_source *sources;
};

/* Under the trace's lock. Null if it cannot be read, which has been reported. */
struct program_contents *program_find(struct process *process, uint64_t key);
void programs_free(struct cltrail_trace *trace);

#endif
