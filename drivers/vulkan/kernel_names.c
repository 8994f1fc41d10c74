#include "drivers/vulkan/kernel_names.h"

#include "lib/device/handles.h"
#include "lib/device/launches.h"
#include "lib/process/imports.h"

#include <stdlib.h>
#include <string.h>

struct pipeline {
    struct handle handle;
    uint32_t kernel;
};

static struct handle_table *pipelines;
static atomic_bool is_pretended;

static char *on_getenv(const char *name)
{
    static char set[] = "1";
    char *value = getenv(name);
    if (value || strcmp(name, "GGML_VK_DEBUG_MARKERS") != 0)
        return value;
    atomic_store(&is_pretended, true);
    return set;
}

void kernel_names_ask_for(const void *code)
{
    atomic_store(&is_pretended, false);
    imports_replace(code, "getenv", (void *)on_getenv);
}

bool kernel_names_init(void)
{
    return pipelines || (pipelines = calloc(1, sizeof *pipelines));
}

void *kernel_names_restore_extensions(VkInstanceCreateInfo *info)
{
    const char **kept =
        atomic_load(&is_pretended) ? calloc(info->enabledExtensionCount + 1, sizeof *kept) : NULL;
    uint32_t count = 0;
    if (!kept)
        return NULL;
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        if (strcmp(info->ppEnabledExtensionNames[i], VK_EXT_DEBUG_UTILS_EXTENSION_NAME) != 0)
            kept[count++] = info->ppEnabledExtensionNames[i];
    info->enabledExtensionCount = count;
    info->ppEnabledExtensionNames = kept;
    return kept;
}

static void ignore_label(void)
{
}

PFN_vkVoidFunction kernel_names_stand_in(const char *name)
{
    if (!atomic_load(&is_pretended))
        return NULL;
    if (strcmp(name, "vkSetDebugUtilsObjectNameEXT") == 0)
        return (PFN_vkVoidFunction)on_SetDebugUtilsObjectNameEXT;
    return strstr(name, "DebugUtilsLabel") ? ignore_label : NULL;
}

static void name_pipeline(const void *handle, const char *name)
{
    handle_drop(handle_find(pipelines, handle));
    struct pipeline *pipeline = handle_claim(pipelines, handle, sizeof *pipeline);
    if (!pipeline)
        return;
    pipeline->kernel = launches_kernel_number(name);
    handle_publish(&pipeline->handle, handle);
}

VkResult on_SetDebugUtilsObjectNameEXT(VkDevice device, const VkDebugUtilsObjectNameInfoEXT *info)
{
    if (pipelines && info->objectType == VK_OBJECT_TYPE_PIPELINE && info->objectHandle)
        KEEPING_ERRNO(name_pipeline((const void *)info->objectHandle, info->pObjectName));
    return atomic_load(&is_pretended) ? VK_SUCCESS
                                      : vulkan.SetDebugUtilsObjectNameEXT(device, info);
}

void on_DestroyPipeline(VkDevice device, VkPipeline pipeline,
                        const VkAllocationCallbacks *allocator)
{
    if (pipelines && pipeline)
        handle_drop(handle_find(pipelines, pipeline));
    vulkan.DestroyPipeline(device, pipeline, allocator);
}

uint32_t kernel_names_find(VkPipeline pipeline)
{
    const struct pipeline *known = pipeline ? handle_find(pipelines, pipeline) : NULL;
    return known ? known->kernel : 0;
}
