/* A keeper process, which sends no signal when it ends, starts the program and waits for it. Both
 * share the app's memory as after vfork, so they make nothing but raw system calls. */
#include "layer/instrumenter/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Sanitizers take clone() for a fork, and cannot follow code that runs on a borrowed thread. */
extern int __clone(int (*run)(void *), void *stack, int flags, void *argument, ...);
#define UNWATCHED __attribute__((no_sanitize("address", "thread", "undefined")))

enum { STACK_BYTES = 64 << 10, FIRST_OTHER_FILE = 3, FILES_TO_CLOSE = 1024 };

struct borrowed {
    alignas(16) char keeper_stack[STACK_BYTES];
    alignas(16) char program_stack[STACK_BYTES];
    struct spawn *spawn;
};

UNWATCHED static void close_other_files(void)
{
    if (syscall(SYS_close_range, FIRST_OTHER_FILE, ~0U, 0) != 0)
        for (int file = FIRST_OTHER_FILE; file < FILES_TO_CLOSE; file++)
            syscall(SYS_close, file);
}

UNWATCHED static int become_program(void *argument)
{
    struct spawn *spawn = argument;
    static const struct rlimit no_core;
    static const uint64_t no_signals;
    /* The app may have closed its standard streams, whose numbers are then ours. */
    long input = syscall(SYS_fcntl, spawn->input, F_DUPFD, FIRST_OTHER_FILE);
    long output = syscall(SYS_fcntl, spawn->output, F_DUPFD, FIRST_OTHER_FILE);
    syscall(SYS_dup3, input, STDIN_FILENO, 0);
    syscall(SYS_dup3, output, STDOUT_FILENO, 0);
    syscall(SYS_close, STDERR_FILENO);
    syscall(SYS_openat, AT_FDCWD, "/dev/null", O_WRONLY);
    close_other_files();
    syscall(SYS_prlimit64, 0, RLIMIT_CORE, &no_core, nullptr);
    syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &no_signals, nullptr, sizeof no_signals);
    syscall(SYS_execve, spawn->arguments[0], spawn->arguments, spawn->environment);
    spawn->error = errno;
    return EXIT_FAILURE;
}

UNWATCHED static int keep(void *argument)
{
    struct borrowed *borrowed = argument;
    struct spawn *spawn = borrowed->spawn;
    /* Zeros are the default action in every layout of the kernel's struct sigaction. */
    static const uint64_t default_action[8];
    static const uint64_t child_signal = UINT64_C(1) << (SIGCHLD - 1);
    syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
    syscall(SYS_setsid);
    syscall(SYS_rt_sigaction, SIGCHLD, default_action, nullptr, sizeof child_signal);
    int program = __clone(become_program, borrowed->program_stack + STACK_BYTES,
                          CLONE_VM | CLONE_VFORK | SIGCHLD, spawn);
    if (program < 0) {
        spawn->error = errno;
        return 0;
    }
    close_other_files();
    struct timespec limit = {.tv_sec = spawn->timeout_seconds};
    while (syscall(SYS_wait4, program, &spawn->status, WNOHANG, nullptr) == 0) {
        if (syscall(SYS_rt_sigtimedwait, &child_signal, nullptr, &limit, sizeof child_signal) < 0 &&
            errno == EAGAIN) {
            spawn->timed_out = true;
            syscall(SYS_kill, program, SIGKILL);
        }
    }
    return 0;
}

void spawn_and_wait(struct spawn *spawn)
{
    struct borrowed *borrowed = malloc(sizeof *borrowed);
    if (!borrowed) {
        spawn->error = ENOMEM;
        return;
    }
    borrowed->spawn = spawn;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int keeper =
        __clone(keep, borrowed->keeper_stack + STACK_BYTES, CLONE_VM | CLONE_VFORK, borrowed);
    if (keeper < 0)
        spawn->error = errno;
    else
        waitpid(keeper, nullptr, __WALL);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    free(borrowed);
}
