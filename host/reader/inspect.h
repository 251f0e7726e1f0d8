/* What the commands need of the reader beyond its public interface. */
#ifndef CLTRAIL_INSPECT_H
#define CLTRAIL_INSPECT_H

#include "cltrail/reader.h"

#include <stdio.h>

/* Like cltrail_open, but for the files of one rank, unless that is negative. */
struct cltrail_trace *trace_open_rank(const char *path, int32_t rank, cltrail_warn *warn,
                                      void *context);

/* Reads blocks only to find damage, up to `budget` bytes. */
void trace_check_blocks(struct cltrail_trace *trace, uint64_t budget);

/* From now on, replays unpack only so many more chunks of stored buffers, and are then incomplete.
 */
void replayer_limit_fetches(struct cltrail_replayer *replayer, uint64_t chunks);

/* Prints the replay program of a kernel from a trace. Its names are not made safe. */
void kernel_print_program(const struct cltrail_kernel *kernel, FILE *out);

#endif
