/* Memory for commands, under objects_lock. They are freed late and by another thread, which would
 * scatter holes through the heap and slow the driver's own allocations several times over. */
#ifndef CLTRAIL_TIMELINE_POOL_H
#define CLTRAIL_TIMELINE_POOL_H

#include "layer/timeline/commands.h"

/* With room for so many in `after`, and nothing set. Null if there is no memory. */
struct command *pool_take(size_t after_count);
void pool_give(struct command *command);

void pool_reset(void);

#endif
