/* The Vulkan functions that the driver wraps or calls. They are the loader's, and serve any device.
 */
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

/* Each of these has a wrapper, named "on_" and its name. */
#define WRAPPED_FUNCTIONS(X)  \
    X(CreateInstance)         \
    X(GetDeviceProcAddr)      \
    X(CreateDevice)           \
    X(DestroyDevice)          \
    X(CreateCommandPool)      \
    X(DestroyCommandPool)     \
    X(AllocateCommandBuffers) \
    X(FreeCommandBuffers)     \
    X(BeginCommandBuffer)     \
    X(CmdBindPipeline)        \
    X(CmdDispatch)            \
    X(CmdDispatchIndirect)    \
    X(CmdCopyBuffer)          \
    X(CmdFillBuffer)          \
    X(CmdPipelineBarrier)     \
    X(CmdPipelineBarrier2)    \
    X(QueueSubmit)            \
    X(QueueSubmit2)           \
    X(DestroyPipeline)        \
    X(SetDebugUtilsObjectNameEXT)

#define CALLED_FUNCTIONS(X)                         \
    X(EnumerateDeviceExtensionProperties)           \
    X(GetPhysicalDeviceProperties)                  \
    X(GetPhysicalDeviceQueueFamilyProperties)       \
    X(GetPhysicalDeviceCalibrateableTimeDomainsEXT) \
    X(GetCalibratedTimestampsEXT)                   \
    X(CreateQueryPool)                              \
    X(DestroyQueryPool)                             \
    X(ResetQueryPool)                               \
    X(GetQueryPoolResults)                          \
    X(CmdWriteTimestamp)

struct vulkan_functions {
#define DECLARE_MEMBER(name) PFN_vk##name name;
    WRAPPED_FUNCTIONS(DECLARE_MEMBER)
    CALLED_FUNCTIONS(DECLARE_MEMBER)
};

extern struct vulkan_functions vulkan;

#define DECLARE_WRAPPER(name) __typeof__(*(PFN_vk##name)0) on_##name;
WRAPPED_FUNCTIONS(DECLARE_WRAPPER)
