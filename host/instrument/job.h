/* What every stage of the instrumenter uses. A process does one job, so memory comes from one pool
 * that lasts as long as the job, and a stage that cannot go on ends the process with a reason. */
#ifndef CLTRAIL_INSTRUMENT_JOB_H
#define CLTRAIL_INSTRUMENT_JOB_H

#include "host/format/fields.h"

#include <glib.h>
#include <stdint.h>

#define MAX_SOURCE_BYTES (64 << 20)
#define MAX_NESTING 20000
#define MAX_DRAFT_INSTRUCTIONS 2000000

/* Replies with an error and exits. */
G_NORETURN void refuse(const char *format, ...) G_GNUC_PRINTF(1, 2);

void *pool_take(size_t bytes); /* zeroed */
#define POOL_NEW(type, count) ((type *)pool_take(sizeof(type) * (count)))
char *pool_text(const char *text, size_t size);
char *pool_format(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The first field of that name as a string, or null. */
const char *field_text(struct field message, const char *name);

/* A path beside this program if something is there, as in a bundle; otherwise `configured`. */
const char *tool_path(const char *beside, const char *configured);

#endif
