/* The layer's life in a process: options, the trace file, threads, fork and exit. What both stages
 * use is declared in stage.h. */
#ifndef CLTRAIL_LAYER_PROCESS_H
#define CLTRAIL_LAYER_PROCESS_H

#include "host/format/writer.h"
#include "layer/stage.h"

#include <pthread.h>

#define MILLISECOND UINT64_C(1000000)
#define SECOND (1000 * MILLISECOND)

void process_start(void);

/* Like process_start_thread, but the caller joins the thread. */
bool process_start_joinable(pthread_t *thread, const char *name, void *(*run)(void *),
                            void *argument);

/* The driver has just compiled or run something new, and may have registered exit handlers. */
void process_renew_exit_hook(void);

/* Exit has begun, so the driver's compiler may have been torn down. */
bool process_is_exiting(void);

void process_note_serial_driver(void);

/* Whether a file may grow to `size` without raising SIGXFSZ. */
bool process_may_write(size_t size);

void process_sleep(uint64_t nanoseconds);

#endif
