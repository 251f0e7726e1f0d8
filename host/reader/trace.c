/* Opens the files of a trace as one, and passes warnings on. */
#include "host/reader/trace.h"

#include "host/format/options.h"
#include "host/format/trace_files.h"
#include "host/reader/images.h"
#include "host/reader/inspect.h"
#include "host/replay/replay.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <unistd.h>

enum { MAX_WARNINGS_OF_A_SORT = 5, MAX_OPEN_FILES = 128 };

void trace_warn(struct cltrail_trace *trace, enum warning sort, const char *format, ...)
{
    if (!trace->warn)
        return;
    pthread_mutex_lock(&trace->warn_lock);
    if (trace->warnings[sort] < MAX_WARNINGS_OF_A_SORT) {
        char message[4096];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(message, sizeof message, format, arguments);
        va_end(arguments);
        trace->warn(trace->warn_context, message);
        if (++trace->warnings[sort] == MAX_WARNINGS_OF_A_SORT)
            trace->warn(trace->warn_context, "further warnings like the last are left out");
    }
    pthread_mutex_unlock(&trace->warn_lock);
}

static void add_process(struct cltrail_trace *trace, const char *path)
{
    struct process *process = &trace->processes[trace->process_count];
    *process = (struct process){.trace = trace};
    char error[BLOCK_FILE_ERROR_BYTES] = "cannot be read: out of memory";
    if (!block_file_peek(&process->file, path, error) || !block_file_list(&process->file) ||
        !process_load(process)) {
        trace->damage++;
        trace_warn(trace, WARN_DAMAGE, "%s %s", path, error);
        process_release(process);
        return;
    }
    if (++trace->process_count > MAX_OPEN_FILES) {
        close(process->file.descriptor);
        process->file.descriptor = -1;
    }
}

static int compare_processes(const void *left, const void *right)
{
    const struct cltrail_process *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    if (a->start_time != b->start_time)
        return a->start_time < b->start_time ? -1 : 1;
    return strcmp(a->path, b->path);
}

static void add_processes(struct cltrail_trace *trace, const char *path, int32_t rank)
{
    char **paths = trace_files_find(path, rank);
    size_t count = 0;
    while (paths && paths[count])
        count++;
    trace->processes = count ? calloc(count, sizeof *trace->processes) : nullptr;
    if (paths && !count)
        trace_warn(trace, WARN_DAMAGE,
                   "%s is not a cltrail trace: it has no file named *" FILE_SUFFIX, path);
    else if (!trace->processes)
        trace_warn(trace, WARN_DAMAGE, "%s cannot be read: %s", path, strerror(errno));
    for (size_t i = 0; i < count && trace->processes; i++)
        add_process(trace, paths[i]);
    trace_files_free(paths);
}

/* Only `record` moves an earlier run out of the way. */
static void warn_of_mixed_runs(struct cltrail_trace *trace, const char *path)
{
    uint64_t run = 0; /* as in a file whose header is damaged */
    for (uint32_t i = 0; i < trace->process_count; i++) {
        uint64_t own = trace->processes[i].file.header.run;
        if (run && own && own != run) {
            trace_warn(
                trace, WARN_STATE,
                "%s seems to hold more than one run; name one of its files to read that alone",
                path);
            return;
        }
        run = own ? own : run;
    }
}

static bool read_step_limit(struct cltrail_trace *trace)
{
    const char *text = getenv(STEPS_VARIABLE);
    trace->step_limit = REPLAY_STEP_LIMIT;
    if (!text || !*text || (options_parse_size(text, &trace->step_limit) && trace->step_limit))
        return true;
    trace_warn(trace, WARN_STATE,
               STEPS_VARIABLE " takes a number above 0, such as 100M, not \"%s\"", text);
    return false;
}

struct cltrail_trace *trace_open_rank(const char *path, int32_t rank, cltrail_warn *warn,
                                      void *context)
{
    struct cltrail_trace *trace = calloc(1, sizeof *trace);
    if (!trace)
        return nullptr;
    trace->warn = warn;
    trace->warn_context = context;
    trace->image_budget = IMAGE_FIRST_BUDGET;
    pthread_mutex_init(&trace->lock, nullptr);
    pthread_mutex_init(&trace->image_lock, nullptr);
    pthread_mutex_init(&trace->warn_lock, nullptr);

    if (read_step_limit(trace))
        add_processes(trace, path, rank);
    if (!trace->process_count) {
        cltrail_close(trace);
        return nullptr;
    }
    warn_of_mixed_runs(trace, path);
    qsort(trace->processes, trace->process_count, sizeof *trace->processes, compare_processes);
    for (uint32_t i = 0; i < trace->process_count; i++) {
        trace->processes[i].info.first_launch = trace->launch_count;
        trace->launch_count += trace->processes[i].info.launch_count;
    }
    return trace;
}

struct cltrail_trace *cltrail_open(const char *path, cltrail_warn *warn, void *context)
{
    return trace_open_rank(path, -1, warn, context);
}

void trace_check_blocks(struct cltrail_trace *trace, uint64_t budget)
{
    struct codec codec = {};
    for (uint32_t i = 0; i < trace->process_count; i++) {
        struct process *process = &trace->processes[i];
        for (size_t at = 0; at < process->file.block_count; at++) {
            const struct block *block = &process->file.blocks[at];
            uint64_t cost = sizeof *block + block->packed_size + block->size;
            if (cost > budget)
                continue;
            budget -= cost;
            if (block->type != BLOCK_STORED)
                free(process_read(process, block, &codec));
            if (!block_file_header_intact(&process->file, block)) {
                trace->damage++;
                trace_warn(trace, WARN_DAMAGE,
                           "%s is damaged at byte %" PRIu64 ", but its index makes up for that",
                           process->file.path, block->offset);
            }
        }
    }
    codec_release(&codec);
}

void cltrail_close(struct cltrail_trace *trace)
{
    if (!trace)
        return;
    images_retire(trace);
    programs_free(trace);
    logs_forget(trace);
    for (uint32_t i = 0; i < trace->process_count; i++)
        process_release(&trace->processes[i]);
    free(trace->processes);
    codec_release(&trace->codec);
    pthread_mutex_destroy(&trace->lock);
    pthread_mutex_destroy(&trace->image_lock);
    pthread_mutex_destroy(&trace->warn_lock);
    free(trace);
}

uint32_t cltrail_process_count(const struct cltrail_trace *trace)
{
    return trace->process_count;
}

const struct cltrail_process *cltrail_process(const struct cltrail_trace *trace, uint32_t index)
{
    return index < trace->process_count ? &trace->processes[index].info : nullptr;
}

uint64_t cltrail_launch_count(const struct cltrail_trace *trace)
{
    return trace->launch_count;
}

struct cltrail_health cltrail_health(struct cltrail_trace *trace)
{
    return (struct cltrail_health){trace->groups_verified, trace->groups_mismatched, trace->damage};
}

#define NAME(id, name) name,

const char *cltrail_status_name(enum cltrail_status status)
{
    static const char *const names[] = {CLTRAIL_STATUSES(NAME)};
    return (unsigned)status < CLTRAIL_STATUS_COUNT ? names[status] : "";
}

const char *cltrail_argument_kind_name(enum cltrail_argument_kind kind)
{
    static const char *const names[] = {CLTRAIL_ARGUMENT_KINDS(NAME)};
    return (unsigned)kind < CLTRAIL_ARGUMENT_COUNT ? names[kind] : "";
}
