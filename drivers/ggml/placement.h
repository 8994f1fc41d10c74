/* What ggml itself says about where a node or a buffer is, and why. */
#pragma once

#include "drivers/ggml/run.h"

enum { USAGE_WEIGHTS = 1, USAGE_COMPUTE = 2 }; /* ggml's words for what a buffer holds. */

/* ABSENT unless the split ran on the CPU. */
uint64_t placement_planned_tasks(const struct split *split, const struct tensor *node);

enum { OTHER_BACKENDS_MAX = 16 };

/* The backends besides the CPU that had a split of a run. */
struct other_backends {
    struct backend *items[OTHER_BACKENDS_MAX];
    size_t count;
};

void placement_find_others(const struct run *run, struct other_backends *others);

/* Why none of them has the node, by their own answers. */
enum fallback placement_fallback(const struct library *library, const struct other_backends *others,
                                 const struct split *split, const struct tensor *node);

enum buffer_use placement_buffer_use(const struct library *library, struct buffer *buffer);
/* A tensor-parallel backend spreads each tensor and each node over several devices. Its addresses
 * are made up, and its partial sums are joined only within one call. */
static inline bool placement_is_spread(const char *backend_or_buffer_name)
{
    return strncmp(backend_or_buffer_name, "Meta(", strlen("Meta(")) == 0;
}

bool placement_buffer_is_spread(const struct library *library, struct buffer *buffer);
/* Whether the tensor's bytes are at its address. */
bool placement_is_host_memory(const struct library *library, const struct tensor *tensor);
/* "CPU" for the host's memory; NULL if it is not known. */
const char *placement_buffer_device(const struct run *run, struct buffer *buffer);

/* The backend can be NULL, for the CPU code called directly. */
enum device_kind placement_kind(const struct functions *call, struct backend *backend);
bool placement_is_on_host(const struct library *library, struct backend *backend);
