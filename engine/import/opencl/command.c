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
    command->is_mark = command->is_inner_loop = false;
    command->uses.count = command->links.count = command->waits.count = command->arguments.count =
        0;
    return command;
}

void command_free(struct opencl_command *command)
{
    EACH_ITEM (use, command->uses)
        allocation_drop(use->allocation);
    command->sequence = ABSENT;
    command->pool->in_use -= !command->is_inner_loop;
    command->next_spare = command->pool->spare;
    command->pool->spare = command;
}

struct opencl_command *command_new_stand_in(struct command_pool *pool)
{
    struct opencl_command *command = command_new(pool);
    pool->in_use--;
    command->is_inner_loop = true;
    command->kind = COMMAND_KIND_UNKNOWN;
    command->kernel = NULL;
    return command;
}

struct opencl_command *command_copy(const struct opencl_command *command)
{
    struct opencl_command *copy = heap_copy(command, 1, sizeof *copy);
    copy->links.count = copy->waits.count = 0;
    LIST_UNSHARE(copy->uses);
    LIST_UNSHARE(copy->links);
    LIST_UNSHARE(copy->waits);
    LIST_UNSHARE(copy->arguments);
    EACH_ITEM (use, copy->uses)
        allocation_keep(use->allocation);
    return copy;
}

static void destroy(struct opencl_command *command)
{
    free(command->uses.items);
    free(command->links.items);
    free(command->waits.items);
    free(command->arguments.items);
    free(command);
}

void command_free_copy(struct opencl_command *copy)
{
    EACH_ITEM (use, copy->uses)
        allocation_drop(use->allocation);
    destroy(copy);
}

void work_size_read(struct work_size *size, struct span *rows)
{
    for (struct row_opencl_command_sizes row;
         size->dimensions < WORK_DIMENSIONS && row_opencl_command_sizes_next(rows, &row);) {
        size->global[size->dimensions] = row.global;
        size->local[size->dimensions++] = row.local;
    }
}

void command_end_uses(const struct opencl_command *command)
{
    uint64_t start_ns = command_start_ns(command);
    uint64_t end_ns = command->is_unfinished ? ABSENT
                      : start_ns == ABSENT   ? 0
                                             : start_ns + command->on_device.time_ns;
    EACH_ITEM (use, command->uses) {
        use->allocation->unfinished_uses--;
        use->allocation->last_end_ns = greatest_of(use->allocation->last_end_ns, end_ns);
    }
}

size_t commands_find(struct opencl_command *const *commands, size_t count, uint64_t sequence)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (commands[middle]->sequence < sequence)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && commands[low]->sequence == sequence && !commands[low]->is_inner_loop
               ? low
               : count;
}

void command_pool_fini(struct command_pool *pool)
{
    for (struct opencl_command *command; (command = pool->spare);) {
        pool->spare = command->next_spare;
        destroy(command);
    }
}
