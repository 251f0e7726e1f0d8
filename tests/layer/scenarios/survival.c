/* Ways for a process to end, or to split. */
#include "tests/layer/scenarios/scenario.h"

#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 20, READABLE_AFTER_MILLISECONDS = 1000 };

static struct counting counting;
static const struct app *opened;

/* A driver may crash by itself if the process ends while it compiles, so a first round finishes. */
static void launch_rounds(const struct app *app)
{
    opened = app;
    counting = counting_open(app);
    for (int round = 0; round < ROUNDS; round++) {
        counting_launch_all(&counting, app->queue);
        if (round == 0)
            CHECK(clFinish(app->queue));
    }
}

static void exit_without_finish(struct app *app, char **)
{
    launch_rounds(app);
    exit(0);
}

static void *launch_and_exit(void *app)
{
    launch_rounds(app);
    exit(0);
}

static void exit_from_thread(struct app *app, char **)
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, nullptr, launch_and_exit, app) == 0);
    pthread_join(thread, nullptr);
}

static void exit_while_blocked(struct app *app, char **)
{
    launch_rounds(app);
    CHECK(clFinish(app->queue));
    launch(app->queue, counting.kernels[STREAMED], new_user_event(app), nullptr);
    exit(0);
}

static void launch_at_exit(void)
{
    counting_launch_all(&counting, opened->queue);
    expect_counts(opened, counting.counts, (ROUNDS + 1) * COUNTING_KERNELS);
    counting_close(&counting);
    puts("counted");
}

static void calls_at_exit(struct app *app, char **)
{
    launch_rounds(app);
    atexit(launch_at_exit);
    exit(0);
}

static void fork_midway(struct app *app, char **)
{
    launch_rounds(app);
    pid_t child = fork();
    if (child == 0) {
        alarm(2);
        exit(0);
    }
    int status;
    EXPECT(waitpid(child, &status, 0) == child);
    printf("%d\n", status);
    counting_launch_all(&counting, app->queue);
    expect_counts(app, counting.counts, (ROUNDS + 1) * COUNTING_KERNELS);
}

static void killed(struct app *app, char **)
{
    launch_rounds(app);
    CHECK(clFinish(app->queue));
    sleep_milliseconds(READABLE_AFTER_MILLISECONDS);
    raise(SIGKILL);
}

static void crash_in_kernel(struct app *app, char **)
{
    const cl_long far = -(1LL << 60) + 12345;
    cl_kernel kernel = app_kernel(
        app_build(app, "__kernel void wild(__global int *c, long at) { c[at] = 1; }", ""), "wild");
    launch_rounds(app);
    CHECK(clFinish(app->queue));
    sleep_milliseconds(READABLE_AFTER_MILLISECONDS);
    set_buffer(kernel, 0, counting.counts);
    CHECK(clSetKernelArg(kernel, 1, sizeof far, &far));
    launch(app->queue, kernel, nullptr, nullptr);
    clFinish(app->queue);
}

const struct scenario survival_scenarios[] = {{"exit_without_finish", exit_without_finish},
                                              {"exit_from_thread", exit_from_thread},
                                              {"exit_while_blocked", exit_while_blocked},
                                              {"calls_at_exit", calls_at_exit},
                                              {"fork_midway", fork_midway},
                                              {"killed", killed},
                                              {"crash_in_kernel", crash_in_kernel},
                                              {0}};
