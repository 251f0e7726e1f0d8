#include "layer/timeline/pool.h"

enum { SLAB_COMMANDS = 1024, POOLED_AFTER = 2 };

#define SLOT_BYTES (sizeof(struct command) + POOLED_AFTER * sizeof(struct command *))

/* It grows to the most commands that were ever in flight. */
static struct command *spare;

static void grow(void)
{
    char *slab = malloc(SLAB_COMMANDS * SLOT_BYTES);
    for (size_t i = SLAB_COMMANDS; slab && i--;) {
        struct command *command = (struct command *)(slab + i * SLOT_BYTES);
        command->after_room = 0;
        pool_give(command);
    }
}

struct command *pool_take(size_t after_count)
{
    if (after_count > POOLED_AFTER)
        return malloc(sizeof(struct command) + after_count * sizeof(struct command *));
    if (!spare)
        grow();
    struct command *command = spare;
    if (command && (spare = command->next))
        for (size_t line = 0; line < SLOT_BYTES; line += 64)
            __builtin_prefetch((char *)spare + line, 1);
    return command;
}

void pool_give(struct command *command)
{
    if (command->after_room > POOLED_AFTER) {
        free(command);
    } else {
        command->next = spare;
        spare = command;
    }
}

void pool_reset(void)
{
    spare = nullptr;
}
