/* A command buffer of ggml's, with a timestamp before and after each command that serves a run. */
#pragma once

#include "drivers/vulkan/device.h"
#include "lib/device/handles.h"
#include "lib/device/launches.h"
#include "lib/grow.h"

enum { QUERIES_PER_POOL = 256, QUERIES_PER_LAUNCH = 2 };

/* Consecutive launches of a command buffer. */
struct launch_group {
    struct launch_batch batch;
    size_t count;
};

struct command_buffer {
    struct handle handle;
    struct vulkan_device *device;
    VkCommandPool pool;
    uint16_t family;
    ARRAY_OF(VkQueryPool) query_pools;

    /* Vulkan lets only one thread record into it. */
    bool can_stamp; /* Its queue has timestamps, and it will be submitted only once. */
    VkPipeline pipeline;
    const void *stream;
    ARRAY_OF(struct launch) launches;
    ARRAY_OF(struct launch_group) groups;

    struct lock lock;      /* It is held while its times are read. */
    uint64_t submitted_ns; /* 0 unless it has been submitted and not read. */
    struct command_buffer *next_submitted;
};

/* NULL until there is an instance. */
extern struct handle_table *command_buffers;

/* False if memory is short. */
bool command_buffers_init(void);

static inline struct command_buffer *command_buffer_find(VkCommandBuffer handle)
{
    return command_buffers ? handle_find(command_buffers, handle) : NULL;
}

/* The buffer is not pending. Its launches are handed on, and its queries are reset. */
void command_buffer_clear(struct command_buffer *buffer);
/* Hands on the launches of a stream's submitted buffers, which have all ended. */
void command_buffers_read(const void *stream);
