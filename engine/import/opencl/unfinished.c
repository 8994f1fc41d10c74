/* Times are read late, so some of these commands have ended unseen. But a kernel's first launch is
 * seen to end at once, and so is the likeliest culprit, after one that waits for a user event. */
#include "engine/import/opencl/unfinished.h"

enum { SLOW_BYTES_PER_US = 100, DISPATCH_NS = 100000 };

static bool is_suspect(const struct opencl_command *command)
{
    return command->awaits_user_event || (command->is_first_launch && !command->kernel->time.runs);
}

static uint64_t expected_ns_of(const struct opencl_command *command)
{
    const struct kernel *kernel = command->kernel;
    if (kernel)
        return DISPATCH_NS + (kernel->time.runs ? kernel->time.time_ns / kernel->time.runs : 0);
    return DISPATCH_NS +
           (command->uses.count ? command->uses.items->bytes / SLOW_BYTES_PER_US * 1000 : 0);
}

struct unfinished_command unfinished_find(const struct sequencer *sequencer,
                                          const struct kernel *launching)
{
    const struct opencl_command *culprit = NULL;
    struct unfinished_command found = {.since_ns = ABSENT};
    for (const struct opencl_command *command = sequencer_next_unfinished(sequencer, 0); command;
         command = sequencer_next_unfinished(sequencer, command->sequence + 1)) {
        found.count++;
        if (culprit && is_suspect(culprit))
            continue;
        found.expected_ns += expected_ns_of(command);
        if (!culprit || is_suspect(command) || (!culprit->kernel && command->kernel))
            culprit = command;
    }
    if (launching && !(culprit && is_suspect(culprit))) {
        found.name = launching->name;
        found.is_certain = true;
        found.count += !launching->launches;
    } else if (culprit) {
        found.name = command_op(culprit);
        found.site = culprit->site;
        found.awaits_user_event = culprit->awaits_user_event;
        found.is_certain = is_suspect(culprit) || found.count == 1;
    }
    return found;
}
