#include "drivers/vulkan/device.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEVICES_MAX = 32,
    TIME_DOMAINS_MAX = 8,
    CALIBRATION_LIFE_NS = 500000000,
    DRIFT_MAX_NS = 1000000, /* An anchor that is off by more is from before a wrap or a sleep. */
};

static struct vulkan_device devices[DEVICES_MAX];

struct vulkan_device *vulkan_device_find(VkDevice handle)
{
    for (struct vulkan_device *device = devices; device < devices + DEVICES_MAX; device++)
        if (atomic_load(&device->handle) == handle)
            return device;
    return NULL;
}

static bool offers_calibration(VkPhysicalDevice physical)
{
    uint32_t count = 0;
    vulkan.EnumerateDeviceExtensionProperties(physical, NULL, &count, NULL);
    VkExtensionProperties *all = calloc(count + 1, sizeof *all);
    bool is_offered = false;
    if (all && vulkan.EnumerateDeviceExtensionProperties(physical, NULL, &count, all) >= 0)
        for (uint32_t i = 0; i < count; i++)
            is_offered |=
                strcmp(all[i].extensionName, VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME) == 0;
    free(all);

    VkTimeDomainEXT domains[TIME_DOMAINS_MAX];
    unsigned usable = 0;
    count = TIME_DOMAINS_MAX;
    if (is_offered && vulkan.GetPhysicalDeviceCalibrateableTimeDomainsEXT &&
        vulkan.GetCalibratedTimestampsEXT &&
        vulkan.GetPhysicalDeviceCalibrateableTimeDomainsEXT(physical, &count, domains) >= 0)
        for (uint32_t i = 0; i < count; i++)
            usable += domains[i] == VK_TIME_DOMAIN_DEVICE_EXT ||
                      domains[i] == VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT;
    return usable == 2;
}

/* The caller frees the result. NULL if the extension is not to be added. */
static const char **with_calibration(VkPhysicalDevice physical, VkDeviceCreateInfo *info)
{
    const char **names = offers_calibration(physical)
                             ? calloc(info->enabledExtensionCount + 1, sizeof *names)
                             : NULL;
    uint32_t count = 0;
    if (!names)
        return NULL;
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        if (strcmp(info->ppEnabledExtensionNames[i], VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME) !=
            0)
            names[count++] = info->ppEnabledExtensionNames[i];
    names[count++] = VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME;
    info->enabledExtensionCount = count;
    info->ppEnabledExtensionNames = names;
    return names;
}

/* Queries are reset by the host. A reset in the command buffer would leave the old results readable
 * until it runs, and a transfer queue has none. */
static bool resets_queries(const VkDeviceCreateInfo *info)
{
    for (const VkBaseInStructure *link = info->pNext; link; link = link->pNext) {
        if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES)
            return ((const VkPhysicalDeviceVulkan12Features *)link)->hostQueryReset;
        if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES)
            return ((const VkPhysicalDeviceHostQueryResetFeatures *)link)->hostQueryReset;
    }
    return false;
}

static __attribute__((noinline)) double find_period(VkPhysicalDevice physical)
{
    VkPhysicalDeviceProperties properties;
    vulkan.GetPhysicalDeviceProperties(physical, &properties);
    return properties.limits.timestampPeriod;
}

static void add_device(VkDevice handle, VkPhysicalDevice physical, bool has_queries,
                       bool can_calibrate)
{
    static struct lock adding;
    VkQueueFamilyProperties families[QUEUE_FAMILIES_MAX];
    uint32_t count = QUEUE_FAMILIES_MAX;
    double ns_per_tick = find_period(physical);
    vulkan.GetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    lock_take(&adding);
    struct vulkan_device *device = vulkan_device_find(NULL);
    if (device) {
        *device =
            (struct vulkan_device){.ns_per_tick = ns_per_tick, .can_calibrate = can_calibrate};
        for (uint32_t i = 0; has_queries && ns_per_tick > 0 && i < count; i++)
            device->tick_masks[i] = families[i].timestampValidBits >= 64
                                        ? UINT64_MAX
                                        : (1ULL << families[i].timestampValidBits) - 1;
        atomic_store(&device->handle, handle);
    }
    lock_release(&adding);
}

VkResult on_CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                         const VkAllocationCallbacks *allocator, VkDevice *handle)
{
    VkDeviceCreateInfo own = *info;
    const char **names = with_calibration(physical, &own);
    VkResult result = vulkan.CreateDevice(physical, &own, allocator, handle);
    bool can_calibrate = names && result == VK_SUCCESS;
    if (names && result != VK_SUCCESS)
        result = vulkan.CreateDevice(physical, info, allocator, handle);
    free(names);
    if (result == VK_SUCCESS)
        add_device(*handle, physical, vulkan.ResetQueryPool && resets_queries(info), can_calibrate);
    return result;
}

static void calibrate(struct vulkan_device *device, uint64_t now_ns)
{
    static const VkCalibratedTimestampInfoEXT domains[] = {
        {.sType = VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT,
         .timeDomain = VK_TIME_DOMAIN_DEVICE_EXT},
        {.sType = VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT,
         .timeDomain = VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT}};
    uint64_t readings[2], deviation_ns;
    device->calibrated_ns = now_ns;
    if (vulkan.GetCalibratedTimestampsEXT(atomic_load(&device->handle), 2, domains, readings,
                                          &deviation_ns) != VK_SUCCESS)
        return;
    device->anchor_ticks = readings[0];
    device->anchor_ns = readings[1];
}

/* Work starts after its submission and ends before the wait for it does. Without calibration, those
 * bounds alone move the anchor, and hold it to within the device's latency. */
uint64_t vulkan_device_place(struct vulkan_device *device, struct stamped_work work)
{
    lock_take(&device->lock);
    if (device->can_calibrate && work.ended_by_ns > device->calibrated_ns + CALIBRATION_LIFE_NS)
        calibrate(device, work.ended_by_ns);
    uint64_t ahead = (work.first_ticks - device->anchor_ticks) & work.tick_mask;
    double ticks =
        ahead > work.tick_mask / 2 ? -(double)(work.tick_mask - ahead) - 1 : (double)ahead;
    double start_ns = (double)(int64_t)(device->anchor_ns - work.submitted_ns) +
                      ticks * device->ns_per_tick,
           latest_ns = (double)(int64_t)(work.ended_by_ns - work.time_ns - work.submitted_ns);
    if (!device->anchor_ns || start_ns < 0 || latest_ns < 0 || start_ns > latest_ns + DRIFT_MAX_NS)
        start_ns = 0;
    else if (start_ns > latest_ns)
        start_ns = latest_ns;
    device->anchor_ticks = work.first_ticks;
    uint64_t placed_ns = device->anchor_ns = work.submitted_ns + (uint64_t)start_ns;
    lock_release(&device->lock);
    return placed_ns;
}
