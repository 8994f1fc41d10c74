/* A Vulkan loader and driver that do nothing, for the benchmark. Each timestamp is one tick after
 * the last. */
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

static VkResult do_nothing(void)
{
    return VK_SUCCESS;
}

static VkResult create_instance(const void *info, const void *allocator, void **handle)
{
    *handle = malloc(1);
    return VK_SUCCESS;
}

static VkResult create(void *parent, const void *info, const void *allocator, void **handle)
{
    return create_instance(info, allocator, handle);
}

static VkResult allocate(VkDevice device, const VkCommandBufferAllocateInfo *info, void **handles)
{
    for (uint32_t i = 0; i < info->commandBufferCount; i++)
        create_instance(NULL, NULL, &handles[i]);
    return VK_SUCCESS;
}

static void get_properties(VkPhysicalDevice physical, VkPhysicalDeviceProperties *properties)
{
    properties->limits.timestampPeriod = 1;
}

static void get_families(VkPhysicalDevice physical, uint32_t *count, VkQueueFamilyProperties *all)
{
    *count = 1;
    all->timestampValidBits = 64;
}

static VkResult get_results(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count,
                            size_t bytes, uint64_t *results)
{
    static uint64_t ticks;
    for (size_t i = 0; i < count; i++) {
        results[2 * i] = ++ticks;
        results[2 * i + 1] = 1;
    }
    return VK_SUCCESS;
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name)
{
    static const struct {
        const char *name;
        void *function;
    } functions[] = {{"vkCreateInstance", create_instance},
                     {"vkCreateDevice", create},
                     {"vkCreateCommandPool", create},
                     {"vkCreateQueryPool", create},
                     {"vkAllocateCommandBuffers", allocate},
                     {"vkGetPhysicalDeviceProperties", get_properties},
                     {"vkGetPhysicalDeviceQueueFamilyProperties", get_families},
                     {"vkGetQueryPoolResults", get_results}};
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        if (strcmp(name, functions[i].name) == 0)
            return (PFN_vkVoidFunction)functions[i].function;
    return (PFN_vkVoidFunction)do_nothing;
}
