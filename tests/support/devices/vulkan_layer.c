/* A Vulkan layer that gives lavapipe the timestamps of other devices, or their faults. It serves
 * one instance and one device.
 *
 *   VULKAN_FAULT=no_timestamps  no queue has any
 *                other_clock    52 ns a tick, 28 valid bits that soon wrap, and no calibration
 *                failed_query   every third reading of results fails
 *                wild_times     every third reading gives times that are far too long
 *                lost_device    the device is lost at the 40th submission
 */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_layer.h>

enum { TICK_NS = 52, VALID_BITS = 28, FAULT_EVERY = 3, LAST_SUBMISSION = 40 };

static PFN_vkGetInstanceProcAddr next_of_instance;
static PFN_vkGetDeviceProcAddr next_of_device;
static VkDevice own_device;
static PFN_vkGetPhysicalDeviceProperties next_properties;
static PFN_vkGetPhysicalDeviceQueueFamilyProperties next_families;
static PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT next_domains;
static uint64_t first_ns;
static unsigned submissions;

#define NEXT(name) ((PFN_##name)next_of_device(own_device, #name))

static bool has_fault(const char *name)
{
    const char *fault = getenv("VULKAN_FAULT");
    return fault && strcmp(fault, name) == 0;
}

static VkResult create_instance(const VkInstanceCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkInstance *instance)
{
    VkLayerInstanceCreateInfo *link = (void *)info->pNext;
    while (link->sType != VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO ||
           link->function != VK_LAYER_LINK_INFO)
        link = (void *)link->pNext;
    next_of_instance = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    VkResult result = ((PFN_vkCreateInstance)next_of_instance(NULL, "vkCreateInstance"))(
        info, allocator, instance);
    if (result != VK_SUCCESS)
        return result;
#define FIND(variable, name) variable = (PFN_##name)next_of_instance(*instance, #name)
    FIND(next_properties, vkGetPhysicalDeviceProperties);
    FIND(next_families, vkGetPhysicalDeviceQueueFamilyProperties);
    FIND(next_domains, vkGetPhysicalDeviceCalibrateableTimeDomainsEXT);
    return result;
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *device)
{
    VkLayerDeviceCreateInfo *link = (void *)info->pNext;
    while (link->sType != VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO ||
           link->function != VK_LAYER_LINK_INFO)
        link = (void *)link->pNext;
    PFN_vkCreateDevice create =
        (PFN_vkCreateDevice)link->u.pLayerInfo->pfnNextGetInstanceProcAddr(NULL, "vkCreateDevice");
    next_of_device = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    VkResult result = create(physical, info, allocator, device);
    own_device = *device;
    return result;
}

static void get_properties(VkPhysicalDevice physical, VkPhysicalDeviceProperties *properties)
{
    next_properties(physical, properties);
    if (has_fault("other_clock"))
        properties->limits.timestampPeriod = TICK_NS;
}

static void get_families(VkPhysicalDevice physical, uint32_t *count, VkQueueFamilyProperties *all)
{
    next_families(physical, count, all);
    for (uint32_t i = 0; all && i < *count; i++)
        all[i].timestampValidBits = has_fault("no_timestamps") ? 0
                                    : has_fault("other_clock") ? VALID_BITS
                                                               : all[i].timestampValidBits;
}

static VkResult get_domains(VkPhysicalDevice physical, uint32_t *count, VkTimeDomainEXT *domains)
{
    VkResult result = next_domains(physical, count, domains);
    *count = has_fault("other_clock") ? 0 : *count;
    return result;
}

/* The counter wraps some 10 ms after its first reading. */
static VkResult get_results(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count,
                            size_t bytes, void *results, VkDeviceSize stride,
                            VkQueryResultFlags flags)
{
    static unsigned readings;
    bool is_due = ++readings % FAULT_EVERY == 0;
    if (submissions >= LAST_SUBMISSION)
        return VK_ERROR_DEVICE_LOST;
    if (is_due && has_fault("failed_query"))
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    VkResult result =
        NEXT(vkGetQueryPoolResults)(device, pool, first, count, bytes, results, stride, flags);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t *stamp = (void *)((char *)results + i * stride);
        first_ns = first_ns ? first_ns : *stamp + 10000000;
        if (has_fault("other_clock"))
            *stamp = (uint64_t)((int64_t)(*stamp - first_ns) / TICK_NS) % (1U << VALID_BITS);
        if (is_due && i % 2 && has_fault("wild_times"))
            *stamp += 1000000000000;
    }
    return result;
}

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos, VkFence fence)
{
    submissions += has_fault("lost_device");
    return NEXT(vkQueueSubmit)(queue, count, infos, fence);
}

static VkResult get_fence_status(VkDevice device, VkFence fence)
{
    VkResult result = NEXT(vkGetFenceStatus)(device, fence);
    return result == VK_SUCCESS && submissions >= LAST_SUBMISSION ? VK_ERROR_DEVICE_LOST : result;
}

PFN_vkVoidFunction layer_of_instance(VkInstance instance, const char *name);
PFN_vkVoidFunction layer_of_device(VkDevice device, const char *name);

static PFN_vkVoidFunction own_function(const char *name)
{
    static const struct {
        const char *name;
        void *function;
    } functions[] = {{"vkGetInstanceProcAddr", layer_of_instance},
                     {"vkGetDeviceProcAddr", layer_of_device},
                     {"vkCreateInstance", create_instance},
                     {"vkCreateDevice", create_device},
                     {"vkGetPhysicalDeviceProperties", get_properties},
                     {"vkGetPhysicalDeviceQueueFamilyProperties", get_families},
                     {"vkGetPhysicalDeviceCalibrateableTimeDomainsEXT", get_domains},
                     {"vkGetQueryPoolResults", get_results},
                     {"vkQueueSubmit", submit},
                     {"vkGetFenceStatus", get_fence_status}};
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        if (strcmp(name, functions[i].name) == 0)
            return (PFN_vkVoidFunction)functions[i].function;
    return NULL;
}

PFN_vkVoidFunction layer_of_instance(VkInstance instance, const char *name)
{
    return own_function(name) || !next_of_instance ? own_function(name)
                                                   : next_of_instance(instance, name);
}

PFN_vkVoidFunction layer_of_device(VkDevice device, const char *name)
{
    return own_function(name) ? own_function(name) : next_of_device(device, name);
}
