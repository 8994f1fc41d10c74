#include "engine/import/opencl/command.h"

struct opencl_command *command_new(struct command_pool *pool)
{
    struct opencl_command *command = pool->spare;
    if (command)
        pool->spare = command->next_spare;
    else
        command = heap_new(1, sizeof *command);
    pool->in_use++;
    command->pool = pool;
    command->is_mark = false;
    command->uses.count = command->links.count = command->waits.count = command->arguments.count =
        0;
    return command;
}

void command_free(struct opencl_command *command)
{
    EACH_ITEM (use, command->uses)
        allocation_drop(use->allocation);
    command->sequence = ABSENT;
    command->pool->in_use--;
    command->next_spare = command->pool->spare;
    command->pool->spare = command;
}

void command_pool_fini(struct command_pool *pool)
{
    for (struct opencl_command *command; (command = pool->spare);) {
        pool->spare = command->next_spare;
        free(command->uses.items);
        free(command->links.items);
        free(command->waits.items);
        free(command->arguments.items);
        free(command);
    }
}
