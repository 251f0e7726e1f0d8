#include "layer/timeline/worker.h"

#include "layer/timeline/live.h"
#include "layer/timeline/log.h"
#include "layer/timeline/placement.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <time.h>

/* Together these keep a killed process's trace less than half a second behind. */
enum {
    POLL_NS = 50 * 1000 * 1000,
    SETTLE_NS = 2 * POLL_NS, /* for an earlier command to turn up */
    FLUSH_NS = 250 * 1000 * 1000,
};

static sem_t wakeups;
static atomic_bool running, stopped;

static void sleep_until_needed(void)
{
    uint64_t until = process_now() + POLL_NS;
    sem_clockwait(&wakeups, CLOCK_MONOTONIC,
                  &(struct timespec){until / 1000000000, until % 1000000000});
    while (sem_trywait(&wakeups) == 0)
        ;
}

static void *work(void *unused)
{
    uint64_t last_placed = process_now(), last_flushed = last_placed;
    for (;;) {
        sleep_until_needed();
        uint64_t now = process_now();
        if (worker_collects())
            commands_collect();
        if (now - last_placed >= POLL_NS) {
            placement_log(now - SETTLE_NS);
            last_placed = now;
        }
        if (now - last_flushed >= FLUSH_NS) {
            log_flush();
            last_flushed = now;
        }
        log_write_full();
        live_show(false);
    }
    return unused;
}

void worker_start(void)
{
    running = process_start_thread("cltrail-time", work, nullptr);
}

void worker_wake(void)
{
    sem_post(&wakeups);
}

bool worker_collects(void)
{
    return running && !stopped && !process_driver_is_serial();
}

void worker_stop_collecting(void)
{
    stopped = true;
}

void worker_reset(void)
{
    sem_init(&wakeups, 0, 0);
    running = stopped = false;
}
