#include "layer/process.h"

#include "layer/gather/gather.h"
#include "layer/instrumenter/binaries.h"
#include "layer/launch/sample.h"
#include "layer/objects/device.h"
#include "layer/objects/object.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

/* glibc runs the exiting thread's thread-local destructors before any atexit handler. */
extern int __cxa_thread_atexit_impl(void (*destructor)(void *), void *argument, void *library);
extern void *__dso_handle;

enum { MAX_EXIT_HOOKS = 4096 };

static struct options options;
static char options_error[256];
static pid_t owner;

static pthread_mutex_t writer_lock = PTHREAD_MUTEX_INITIALIZER;
static struct trace_writer *writer;
static atomic_bool writer_opened;

static atomic_bool serial_driver, exiting, hook_is_pending, timeline_finished;

const struct options *process_options(void)
{
    return &options;
}

static void open_writer(void)
{
    int saved_errno = errno;
    writer = trace_writer_open(&options);
    if (!writer)
        dprintf(STDERR_FILENO, "cltrail: nothing is traced: cannot write to %s: %s\n",
                options.output, strerror(errno));
    if (options_error[0])
        trace_write_note(writer, options_error);
    errno = saved_errno;
}

struct trace_writer *process_writer(void)
{
    if (!atomic_load_explicit(&writer_opened, memory_order_acquire)) {
        pthread_mutex_lock(&writer_lock);
        if (!writer_opened)
            open_writer();
        writer_opened = true;
        pthread_mutex_unlock(&writer_lock);
    }
    return writer;
}

void process_sleep(uint64_t nanoseconds)
{
    struct timespec span = {(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
    clock_nanosleep(CLOCK_MONOTONIC, 0, &span, nullptr);
}

bool process_may_write(size_t size)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

bool process_start_joinable(pthread_t *thread, const char *name, void *(*run)(void *),
                            void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(thread, nullptr, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (started)
        pthread_setname_np(*thread, name);
    return started;
}

bool process_start_thread(const char *name, void *(*run)(void *), void *argument)
{
    pthread_t thread;
    return process_start_joinable(&thread, name, run, argument) && pthread_detach(thread) == 0;
}

bool process_driver_is_serial(void)
{
    return serial_driver;
}

void process_note_serial_driver(void)
{
    serial_driver = true;
}

bool process_is_exiting(void)
{
    return exiting;
}

/* Drivers tear themselves down in exit handlers, so a library destructor is too late to gather.
 * The first hook to run does the work; an enqueue from the app's own handlers arms another. */
static void finish(bool driver_works)
{
    if (getpid() != owner || !atomic_exchange(&hook_is_pending, false))
        return;
    int saved_errno = errno;
    if (driver_works)
        gather_drain();
    sample_finish();
    binaries_finish();
    exiting = true;
    if (driver_works && !atomic_exchange(&timeline_finished, true))
        timeline_finish();
    trace_writer_seal(process_writer());
    errno = saved_errno;
}

/* Each call to Oclgrind writes to a thread-local vector, which has been freed by now. */
static void finish_at_exit(void)
{
    finish(!serial_driver);
}

static void finish_with_main_thread(void *)
{
    finish(true);
}

static void hook_main_thread(void)
{
    static thread_local bool asked;
    if (!asked && !exiting && gettid() == getpid())
        __cxa_thread_atexit_impl(finish_with_main_thread, nullptr, &__dso_handle);
    asked = true;
}

void process_renew_exit_hook(void)
{
    static atomic_uint hooks;
    if (!exiting && atomic_fetch_add(&hooks, 1) < MAX_EXIT_HOOKS)
        atexit(finish_at_exit);
}

void process_note_enqueue(void)
{
    hook_main_thread();
    if (!atomic_load_explicit(&hook_is_pending, memory_order_relaxed) &&
        !atomic_exchange(&hook_is_pending, true))
        atexit(finish_at_exit);
}

/* The app's static destructors have run by now, and their calls are logged. */
__attribute__((destructor)) static void close_trace(void)
{
    if (getpid() != owner || !writer_opened)
        return;
    timeline_close();
    trace_writer_seal(writer);
}

static void forget_parent(void)
{
    owner = getpid();
    writer_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    writer = nullptr;
    writer_opened = hook_is_pending = timeline_finished = false;
    objects_forked();
    devices_forked();
    gather_forked();
    binaries_forked();
    sample_forked();
    timeline_forked();
}

void process_start(void)
{
    int saved_errno = errno;
    owner = getpid();
    if (!options_from_environment(&options, options_error, sizeof options_error))
        dprintf(STDERR_FILENO, "cltrail: %s\n", options_error);
    /* The app may overwrite its environment, or change directory before it forks. */
    options.kernel = options.kernel ? strdup(options.kernel) : nullptr;
    process_writer();
    char *output = realpath(options.output, nullptr);
    if (output)
        options.output = output;
    pthread_atfork(nullptr, nullptr, forget_parent);
    hook_main_thread();
    errno = saved_errno;
}
