/* Follows command buffers from their allocation to their end. */
#include "drivers/vulkan/command_buffer.h"

struct pool {
    VkDevice device;
    VkCommandPool handle;
    uint32_t family;
};

struct handle_table *command_buffers;

static struct lock lock; /* It guards the pools, and the making and ending of buffers. */
static ARRAY_OF(struct pool) pools;

bool command_buffers_init(void)
{
    return command_buffers || (command_buffers = calloc(1, sizeof *command_buffers));
}

VkResult on_CreateCommandPool(VkDevice device, const VkCommandPoolCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkCommandPool *handle)
{
    VkResult result = vulkan.CreateCommandPool(device, info, allocator, handle);
    lock_take(&lock);
    if (result == VK_SUCCESS && info->queueFamilyIndex < QUEUE_FAMILIES_MAX)
        (void)ARRAY_PUSH(
            pools,
            (struct pool){.device = device, .handle = *handle, .family = info->queueFamilyIndex});
    lock_release(&lock);
    return result;
}

static void add_buffer(VkCommandBuffer handle, const struct pool *pool)
{
    struct vulkan_device *device = vulkan_device_find(pool->device);
    struct command_buffer *buffer =
        device ? handle_claim(command_buffers, handle, sizeof *buffer) : NULL;
    if (!buffer)
        return;
    buffer->device = device;
    buffer->pool = pool->handle;
    buffer->family = (uint16_t)pool->family;
    buffer->can_stamp = false;
    handle_publish(&buffer->handle, handle);
}

VkResult on_AllocateCommandBuffers(VkDevice device, const VkCommandBufferAllocateInfo *info,
                                   VkCommandBuffer *handles)
{
    VkResult result = vulkan.AllocateCommandBuffers(device, info, handles);
    if (result != VK_SUCCESS || !command_buffers || info->level != VK_COMMAND_BUFFER_LEVEL_PRIMARY)
        return result;
    lock_take(&lock);
    for (size_t i = 0; i < pools.count; i++)
        if (pools.items[i].device == device && pools.items[i].handle == info->commandPool)
            for (uint32_t k = 0; k < info->commandBufferCount; k++)
                add_buffer(handles[k], &pools.items[i]);
    lock_release(&lock);
    return result;
}

static void drop_buffer(struct command_buffer *buffer)
{
    command_buffer_clear(buffer);
    while (buffer->query_pools.count)
        vulkan.DestroyQueryPool(atomic_load(&buffer->device->handle),
                                buffer->query_pools.items[--buffer->query_pools.count], NULL);
    handle_drop(&buffer->handle);
}

void on_FreeCommandBuffers(VkDevice device, VkCommandPool pool, uint32_t count,
                           const VkCommandBuffer *handles)
{
    lock_take(&lock);
    for (uint32_t i = 0; i < count; i++)
        if (handles[i] && command_buffer_find(handles[i]))
            drop_buffer(command_buffer_find(handles[i]));
    lock_release(&lock);
    vulkan.FreeCommandBuffers(device, pool, count, handles);
}

static void drop_if_in_pool(const struct handle *entry, void *data)
{
    struct command_buffer *buffer = (struct command_buffer *)entry;
    const struct pool *pool = data;
    if (buffer->pool == pool->handle && atomic_load(&buffer->device->handle) == pool->device)
        drop_buffer(buffer);
}

/* With no handle, all pools of the device. */
static void drop_pools(VkDevice device, VkCommandPool handle)
{
    lock_take(&lock);
    for (size_t i = pools.count; i-- > 0;) {
        if (pools.items[i].device != device || (handle && pools.items[i].handle != handle))
            continue;
        if (command_buffers)
            handle_visit(command_buffers, drop_if_in_pool, &pools.items[i]);
        pools.items[i] = pools.items[--pools.count];
    }
    lock_release(&lock);
}

void on_DestroyCommandPool(VkDevice device, VkCommandPool pool,
                           const VkAllocationCallbacks *allocator)
{
    if (pool)
        KEEPING_ERRNO(drop_pools(device, pool));
    vulkan.DestroyCommandPool(device, pool, allocator);
}

void on_DestroyDevice(VkDevice handle, const VkAllocationCallbacks *allocator)
{
    struct vulkan_device *device = handle ? vulkan_device_find(handle) : NULL;
    KEEPING_ERRNO(drop_pools(handle, VK_NULL_HANDLE));
    if (device)
        atomic_store(&device->handle, NULL);
    vulkan.DestroyDevice(handle, allocator);
}
