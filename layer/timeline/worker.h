/* The timeline's thread: it collects commands, writes blocks and prints the live view. */
#ifndef CLTRAIL_TIMELINE_WORKER_H
#define CLTRAIL_TIMELINE_WORKER_H

void worker_start(void);
void worker_wake(void);

/* If not, the app's threads collect the commands that they have waited for. */
bool worker_collects(void);

/* It starts no further call to the driver. */
void worker_stop_collecting(void);

void worker_reset(void);

#endif
