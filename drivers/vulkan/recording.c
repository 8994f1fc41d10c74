/* Puts the timestamps around commands as they are recorded. It adds no barrier. */
#include "drivers/vulkan/command_buffer.h"
#include "drivers/vulkan/kernel_names.h"
#include "lib/notice.h"

/* A barrier can end one command buffer and hold back the next, so this is the thread's. */
static THREAD_LOCAL bool follows_barrier;

VkResult on_BeginCommandBuffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info)
{
    struct command_buffer *buffer = command_buffer_find(handle);
    if (buffer) {
        KEEPING_ERRNO(command_buffer_clear(buffer));
        buffer->can_stamp = buffer->device->tick_masks[buffer->family] &&
                            info->flags & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
        buffer->pipeline = VK_NULL_HANDLE;
    }
    return vulkan.BeginCommandBuffer(handle, info);
}

static __attribute__((noinline, cold)) bool add_query_pool(struct command_buffer *buffer)
{
    const VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                        .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                        .queryCount = QUERIES_PER_POOL};
    VkDevice device = atomic_load(&buffer->device->handle);
    VkQueryPool pool;
    if (!ARRAY_RESERVE(buffer->query_pools, buffer->query_pools.count + 1) ||
        vulkan.CreateQueryPool(device, &info, NULL, &pool) != VK_SUCCESS)
        return false;
    vulkan.ResetQueryPool(device, pool, 0, QUERIES_PER_POOL);
    buffer->query_pools.items[buffer->query_pools.count++] = pool;
    return true;
}

static bool make_room(struct command_buffer *buffer)
{
    size_t queries = buffer->launches.count * QUERIES_PER_LAUNCH;
    if (!ARRAY_RESERVE(buffer->launches, buffer->launches.count + 1) ||
        (queries / QUERIES_PER_POOL == buffer->query_pools.count && !add_query_pool(buffer)))
        return false;
    const struct launch_batch *last =
        buffer->groups.count ? &buffer->groups.items[buffer->groups.count - 1].batch : NULL;
    return (last && last->run == origin_current.run && last->split == origin_current.split) ||
           ARRAY_PUSH(buffer->groups, (struct launch_group){.batch = launch_batch_of_origin()});
}

static void write_stamp(VkCommandBuffer handle, const struct command_buffer *buffer,
                        VkPipelineStageFlagBits stage, size_t query)
{
    vulkan.CmdWriteTimestamp(handle, stage, buffer->query_pools.items[query / QUERIES_PER_POOL],
                             query % QUERIES_PER_POOL);
}

static __attribute__((noinline, cold)) void step_down(void)
{
    origin_current.lacks_clock = true;
    KEEPING_ERRNO(
        notice_add_unseen("`graphtap run -p serialized` times each node, and slows the program.",
                          "a Vulkan queue gives no timestamps, so its splits are timed as wholes"));
}

/* Returns the buffer if end_command() must be called. */
static struct command_buffer *begin_command(VkCommandBuffer handle, enum launch_kind kind,
                                            uint64_t bytes)
{
    if (!origin_current.stream)
        return NULL;
    struct command_buffer *buffer = command_buffer_find(handle);
    if (!buffer || !buffer->can_stamp) {
        if (kind == LAUNCH_KIND_KERNEL && !origin_current.lacks_clock)
            step_down();
        return NULL;
    }
    struct launch launch = {
        .subject = kind == LAUNCH_KIND_KERNEL ? kernel_names_find(buffer->pipeline) : bytes,
        .node = (uint32_t)origin_current.node,
        .queue = buffer->family,
        .kind = kind,
        .is_unordered = !follows_barrier};
    follows_barrier = false;
    origin_add_commands(1);
    if (UNLIKELY(!make_room(buffer))) {
        launches_add(launch_batch_of_origin(), &launch, 1);
        return NULL;
    }
    buffer->stream = origin_current.stream;
    buffer->groups.items[buffer->groups.count - 1].count++;
    write_stamp(handle, buffer, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                buffer->launches.count * QUERIES_PER_LAUNCH);
    buffer->launches.items[buffer->launches.count++] = launch;
    return buffer;
}

static void end_command(VkCommandBuffer handle, const struct command_buffer *buffer)
{
    if (buffer)
        write_stamp(handle, buffer, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                    buffer->launches.count * QUERIES_PER_LAUNCH - 1);
}

void on_CmdBindPipeline(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipeline pipeline)
{
    struct command_buffer *buffer = origin_current.stream ? command_buffer_find(handle) : NULL;
    if (buffer)
        buffer->pipeline = pipeline;
    vulkan.CmdBindPipeline(handle, point, pipeline);
}

void on_CmdDispatch(VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z)
{
    const struct command_buffer *buffer = begin_command(handle, LAUNCH_KIND_KERNEL, 0);
    vulkan.CmdDispatch(handle, x, y, z);
    end_command(handle, buffer);
}

void on_CmdDispatchIndirect(VkCommandBuffer handle, VkBuffer sizes, VkDeviceSize offset)
{
    const struct command_buffer *buffer = begin_command(handle, LAUNCH_KIND_KERNEL, 0);
    vulkan.CmdDispatchIndirect(handle, sizes, offset);
    end_command(handle, buffer);
}

void on_CmdCopyBuffer(VkCommandBuffer handle, VkBuffer source, VkBuffer target, uint32_t count,
                      const VkBufferCopy *regions)
{
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < count; i++)
        bytes += regions[i].size;
    const struct command_buffer *buffer = begin_command(handle, LAUNCH_KIND_COPY, bytes);
    vulkan.CmdCopyBuffer(handle, source, target, count, regions);
    end_command(handle, buffer);
}

void on_CmdFillBuffer(VkCommandBuffer handle, VkBuffer target, VkDeviceSize offset,
                      VkDeviceSize bytes, uint32_t value)
{
    const struct command_buffer *buffer =
        begin_command(handle, LAUNCH_KIND_FILL, bytes == VK_WHOLE_SIZE ? 0 : bytes);
    vulkan.CmdFillBuffer(handle, target, offset, bytes, value);
    end_command(handle, buffer);
}

void on_CmdPipelineBarrier(VkCommandBuffer handle, VkPipelineStageFlags before,
                           VkPipelineStageFlags after, VkDependencyFlags flags,
                           uint32_t memory_count, const VkMemoryBarrier *memory,
                           uint32_t buffer_count, const VkBufferMemoryBarrier *buffers,
                           uint32_t image_count, const VkImageMemoryBarrier *images)
{
    follows_barrier = true;
    vulkan.CmdPipelineBarrier(handle, before, after, flags, memory_count, memory, buffer_count,
                              buffers, image_count, images);
}

void on_CmdPipelineBarrier2(VkCommandBuffer handle, const VkDependencyInfo *info)
{
    follows_barrier = true;
    vulkan.CmdPipelineBarrier2(handle, info);
}
