#include "engine/import/opencl/run_span.h"

/* docs/opencl.md repeats these. Some runtimes finish compiling a kernel at its first launch
 * with each size of work-group. */
enum { LOOSE_GAP_MIN_NS = 1000000, FIRST_LAUNCH_DELAY_MIN_NS = 1000000 };

static bool are_on_one_device(struct opencl_command *const *commands, size_t count)
{
    uint64_t device = ABSENT;
    for (size_t i = 0; i < count; i++) {
        if (commands[i] && device != ABSENT && commands[i]->device != device)
            return false;
        device = commands[i] ? commands[i]->device : device;
    }
    return true;
}

static bool follows_other_work(const struct opencl_command *command,
                               const struct opencl_command *previous)
{
    return command->thread == previous->thread && command->position != previous->position + 1;
}

static bool follows_compiling(const struct opencl_command *command, uint64_t gap_ns)
{
    return command->on_device.follows_build ||
           (command->has_new_group_size &&
            least_of(gap_ns, zero_if_absent(command->on_device.queue_delay_ns)) >=
                FIRST_LAUNCH_DELAY_MIN_NS);
}

/* One device's own clock is exact, so the host's is used only between devices. */
struct interval run_span_of(struct opencl_command *const *commands, size_t count,
                            enum run_kind kind, struct run *run)
{
    bool one_device = are_on_one_device(commands, count);
    uint64_t first_ns = UINT64_MAX, last_ns = 0, left_out_ns = 0, longest_ns = 0;
    const struct opencl_command *previous = NULL, *aligned = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct opencl_command *command = commands[i];
        if (!command || command->on_device.time_ns == ABSENT || !(one_device || command->aligned)) {
            previous = command && previous ? command : previous;
            continue;
        }
        uint64_t start_ns =
            command->on_device.start_ns + (one_device ? 0 : (uint64_t)command->to_host_ns);
        uint64_t gap_ns = previous ? excess_of(start_ns, last_ns) : 0;
        if (gap_ns &&
            (follows_other_work(command, previous) || follows_compiling(command, gap_ns) ||
             (kind == RUN_LOOSE && gap_ns >= LOOSE_GAP_MIN_NS))) {
            left_out_ns += gap_ns;
            if (run && command->aligned)
                LIST_APPEND(run->breaks,
                            (struct interval){.start_ns = command_start_ns(command) - gap_ns,
                                              .time_ns = gap_ns});
        }
        aligned = aligned || !command->aligned ? aligned : command;
        first_ns = least_of(first_ns, start_ns);
        last_ns = greatest_of(last_ns, start_ns + command->on_device.time_ns);
        longest_ns = greatest_of(longest_ns, command->on_device.time_ns);
        previous = command;
    }
    if (first_ns > last_ns)
        return INTERVAL_ABSENT;
    uint64_t time_ns = greatest_of(excess_of(last_ns - first_ns, left_out_ns), longest_ns);
    if (run)
        run->interrupted_ns = excess_of(last_ns - first_ns, time_ns);
    return (struct interval){
        .start_ns = !aligned ? ABSENT : first_ns + (one_device ? (uint64_t)aligned->to_host_ns : 0),
        .time_ns = time_ns};
}
