#include "layer/timeline/log.h"

#include "layer/process.h"
#include "layer/timeline/worker.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>
#include <utlist.h>

/* With more blocks than this waiting, a thread writes them itself. */
enum { BACKLOG_BLOCKS = 64 };

struct log {
    struct encoder encoder; /* first, so that log_end finds its log */
    atomic_bool is_locked;
    struct log *prev, *next;
};

/* Locks are taken in this order: writing, threads_lock, a log's, backlog_lock. */
static struct logs {
    struct log commands, notes;
    pthread_mutex_t writing; /* so that a flush also waits for blocks that another thread took */
    pthread_mutex_t threads_lock, backlog_lock;
    struct log *threads;
    struct timeline_block *backlog;
    unsigned backlog_length;
    bool clock_noted;
} logs;

static pthread_key_t thread_key;
static thread_local struct log *thread_log;

static void init_log(struct log *log, enum timeline_channel channel, uint32_t thread)
{
    log->encoder.channel = channel;
    log->encoder.thread = thread;
    log->encoder.weight = 1;
}

/* Every call takes its thread's log, and a mutex costs twice as much. */
static void lock(struct log *log)
{
    while (atomic_exchange_explicit(&log->is_locked, true, memory_order_acquire))
        process_sleep(1);
}

static void unlock(struct log *log)
{
    atomic_store_explicit(&log->is_locked, false, memory_order_release);
}

/* Returns how many blocks are waiting. */
static unsigned postpone(struct timeline_block *block)
{
    if (!block)
        return 0;
    pthread_mutex_lock(&logs.backlog_lock);
    LL_PREPEND(logs.backlog, block);
    unsigned length = ++logs.backlog_length;
    pthread_mutex_unlock(&logs.backlog_lock);
    return length;
}

static void seal(struct log *log)
{
    lock(log);
    postpone(encoder_seal(&log->encoder));
    unlock(log);
}

void log_break_commands(void)
{
    seal(&logs.commands);
}

void log_write_full(void)
{
    pthread_mutex_lock(&logs.writing);
    pthread_mutex_lock(&logs.backlog_lock);
    struct timeline_block *blocks = logs.backlog;
    logs.backlog = nullptr;
    logs.backlog_length = 0;
    pthread_mutex_unlock(&logs.backlog_lock);

    struct timeline_block *block, *next;
    struct timeline_block *oldest_first = nullptr;
    LL_FOREACH_SAFE(blocks, block, next)
    {
        LL_PREPEND(oldest_first, block);
    }
    LL_FOREACH_SAFE(oldest_first, block, next)
    {
        trace_write_channel(process_writer(), block->channel, block->tag, block->calls, block->data,
                            block->size);
        free(block);
    }
    pthread_mutex_unlock(&logs.writing);
}

void log_flush(void)
{
    seal(&logs.notes);
    pthread_mutex_lock(&logs.threads_lock);
    for (struct log *log = logs.threads; log; log = log->next)
        seal(log);
    pthread_mutex_unlock(&logs.threads_lock);
    seal(&logs.commands);
    log_write_full();
}

static void hand_over(unsigned waiting)
{
    if (waiting <= BACKLOG_BLOCKS) {
        worker_wake();
        return;
    }
    uint64_t start = process_now();
    log_write_full();
    timeline_disturbance(DISTURBANCE_STALL, start, NO_LAUNCH);
}

static void close_thread_log(void *)
{
    struct log *log = thread_log;
    if (!log)
        return;
    thread_log = nullptr;
    pthread_mutex_lock(&logs.threads_lock);
    DL_DELETE(logs.threads, log);
    unsigned waiting = postpone(encoder_seal(&log->encoder));
    pthread_mutex_unlock(&logs.threads_lock);
    free(log);
    hand_over(waiting);
}

/* Lets readers put processes on different hosts side by side. */
static void note_clock(void)
{
    struct timespec date;
    clock_gettime(CLOCK_REALTIME, &date);
    uint64_t now = process_now();
    struct encoder *note = log_record(ROLE_CLOCK, now, now);
    if (note) {
        encode_number(note, date.tv_sec * UINT64_C(1000000000) + date.tv_nsec);
        log_end(note);
    }
}

static void note_thread(uint32_t thread)
{
    char name[17] = "";
    prctl(PR_GET_NAME, name);
    uint64_t now = process_now();
    struct encoder *note = log_record(ROLE_THREAD, now, now);
    if (note) {
        encode_number(note, thread);
        encode_text(note, name);
        log_end(note);
    }
}

[[gnu::cold]] static struct log *open_thread_log(void)
{
    int error = errno;
    struct log *log = calloc(1, sizeof *log);
    if (log) {
        init_log(log, CHANNEL_CALLS, gettid());
        pthread_setspecific(thread_key, log);
        pthread_mutex_lock(&logs.threads_lock);
        DL_APPEND(logs.threads, log);
        bool first = !logs.clock_noted;
        logs.clock_noted = true;
        pthread_mutex_unlock(&logs.threads_lock);
        if (first) {
            process_writer();
            note_clock();
            worker_start();
        }
        note_thread(log->encoder.thread);
    }
    errno = error;
    return thread_log = log;
}

void log_out_of_memory(void)
{
    trace_write_note(process_writer(), "memory ran out, so the timeline lacks calls or commands");
}

static inline struct encoder *start(struct log *log, const struct record_type *type, uint64_t begin,
                                    uint64_t end)
{
    if (log) {
        lock(log);
        if (encoder_start(&log->encoder, type, begin, end))
            return &log->encoder;
        unlock(log);
    }
    log_out_of_memory();
    return nullptr;
}

struct encoder *log_call(const struct record_type *type, uint64_t begin, uint64_t end)
{
    struct log *log = thread_log;
    return start(log ? log : open_thread_log(), type, begin, end);
}

struct encoder *log_record(enum record_role role, uint64_t begin, uint64_t end)
{
    struct record_type type = {role, fixed_schemas[role]};
    if (role == ROLE_RANGE_BEGIN || role == ROLE_RANGE_END)
        return log_call(&type, begin, end);
    return start(role == ROLE_COMMAND ? &logs.commands : &logs.notes, &type, begin, end);
}

[[gnu::cold, gnu::noinline]] static void end_block(struct log *log)
{
    unsigned waiting = postpone(encoder_seal(&log->encoder));
    unlock(log);
    hand_over(waiting);
}

void log_end(struct encoder *encoder)
{
    if (encoder_is_full(encoder))
        end_block((struct log *)encoder);
    else
        unlock((struct log *)encoder);
}

void log_reset(void)
{
    static bool has_key;
    if (!has_key)
        has_key = pthread_key_create(&thread_key, close_thread_log) == 0;
    thread_log = nullptr;
    logs = (struct logs){
        .writing = PTHREAD_MUTEX_INITIALIZER,
        .threads_lock = PTHREAD_MUTEX_INITIALIZER,
        .backlog_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    init_log(&logs.commands, CHANNEL_COMMANDS, 0);
    init_log(&logs.notes, CHANNEL_NOTES, 0);
}
