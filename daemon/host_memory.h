/* The memory that the daemon gives a host (schemas/ring_layout.h), by which each also learns of the
 * other's end. All of it is for the thread of the daemon's loop. */
#pragma once

#include "schemas/ring_layout.h"

struct host_memory;

/* `wake_fd` is an eventfd, which is signalled when the host's rings fill. Returns the descriptor to
 * send to the host, which the caller closes at once. */
int host_memory_new(uint64_t buffer_bytes, int wake_fd, struct host_memory **out);
/* Tells the host that the daemon has gone. */
void host_memory_free(struct host_memory *memory);

/* The host can write to it at any moment. */
struct ring_header *host_memory_header(const struct host_memory *memory);
/* False once no process has it mapped, or could map it: the host has ended or called exec. */
bool host_memory_is_in_use(const struct host_memory *memory);
/* Whether the host has called for a drain since this was last asked. */
bool host_memory_take_wake(struct host_memory *memory);
/* Makes the host look at the header in its next hooked call. */
void host_memory_post_news(const struct host_memory *memory);
