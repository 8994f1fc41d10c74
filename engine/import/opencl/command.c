#include "engine/import/opencl/command.h"

struct command *command_new(struct command_pool *pool)
{
    struct command *command = pool->spare;
    if (command)
        pool->spare = command->next_spare;
    else
        command = heap_new(1, sizeof *command);
    command->pool = pool;
    command->is_mark = false;
    command->uses.count = command->links.count = command->waits.count = command->arguments.count =
        0;
    return command;
}

void command_free(struct command *command)
{
    EACH_ITEM (use, command->uses)
        allocation_drop(use->allocation);
    command->next_spare = command->pool->spare;
    command->pool->spare = command;
}

void command_pool_fini(struct command_pool *pool)
{
    for (struct command *command; (command = pool->spare);) {
        pool->spare = command->next_spare;
        free(command->uses.items);
        free(command->links.items);
        free(command->waits.items);
        free(command->arguments.items);
        free(command);
    }
}
