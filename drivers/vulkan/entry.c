/* Gets between ggml's Vulkan backend and the loader, before the backend makes its instance.
 *
 * Only that library's own imports are redirected. So a program without ggml meets nothing of this
 * driver, and every layer, such as the validation layer, sees our commands too. */
#include "drivers/vulkan/command_buffer.h"
#include "drivers/vulkan/kernel_names.h"
#include "lib/process/imports.h"
#include "lib/symbols.h"

#include <string.h>

struct vulkan_functions vulkan;

static _Atomic(PFN_vkGetInstanceProcAddr) loader;
static _Atomic uintptr_t served_object; /* Where the library begins whose imports are ours. */
static atomic_bool has_instance;

static PFN_vkVoidFunction wrapper_for(const char *name, PFN_vkVoidFunction found)
{
    static const struct {
        const char *name;
        PFN_vkVoidFunction wrapper;
    } wrappers[] = {
#define WRAPPER_ROW(name) {"vk" #name, (PFN_vkVoidFunction)on_##name},
        WRAPPED_FUNCTIONS(WRAPPER_ROW)};
    PFN_vkVoidFunction stand_in = kernel_names_stand_in(name);
    for (size_t i = 0; found && !stand_in && i < sizeof wrappers / sizeof *wrappers; i++)
        if (strcmp(name, wrappers[i].name) == 0)
            return wrappers[i].wrapper;
    return stand_in ? stand_in : found;
}

static PFN_vkVoidFunction on_GetInstanceProcAddr(VkInstance instance, const char *name)
{
    return wrapper_for(name, atomic_load(&loader)(instance, name));
}

PFN_vkVoidFunction on_GetDeviceProcAddr(VkDevice device, const char *name)
{
    return wrapper_for(name, vulkan.GetDeviceProcAddr(device, name));
}

VkResult on_CreateInstance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                           VkInstance *instance)
{
    PFN_vkGetInstanceProcAddr find = atomic_load(&loader);
    VkInstanceCreateInfo own = *info;
    void *extensions = kernel_names_restore_extensions(&own);
    VkResult result =
        ((PFN_vkCreateInstance)find(NULL, "vkCreateInstance"))(&own, allocator, instance);
    free(extensions);
    if (result != VK_SUCCESS)
        return result;
#define FIND(name) vulkan.name = (PFN_vk##name)find(*instance, "vk" #name);
    WRAPPED_FUNCTIONS(FIND)
    CALLED_FUNCTIONS(FIND)
    const void *code = (const void *)atomic_load(&served_object);
    if (kernel_names_init() && command_buffers_init()) {
        imports_replace(code, "vkCmdCopyBuffer", (void *)on_CmdCopyBuffer);
        atomic_store(&has_instance, true);
    }
    return result;
}

/* One library is served at a time. A second copy of the backend is timed by events. */
static void prepare(const void *code)
{
    if (atomic_load(&served_object))
        return;
    void *found = imports_find(code, "vkGetInstanceProcAddr");
    uintptr_t none = 0;
    if (!found ||
        !atomic_compare_exchange_strong(&served_object, &none, symbols_object_begin(code)))
        return;
    atomic_store(&has_instance, false);
    atomic_store(&loader, (PFN_vkGetInstanceProcAddr)found);
    symbols_clear_on_unload(code, &served_object);
    if (imports_replace(code, "vkGetInstanceProcAddr", (void *)on_GetInstanceProcAddr))
        kernel_names_ask_for(code);
}

static bool serves(const void *code, const char *device)
{
    (void)device;
    return atomic_load(&has_instance) && symbols_object_begin(code) == atomic_load(&served_object);
}

__attribute__((constructor)) static void add_api(void)
{
    static const struct launch_api api = {
        .prepare = prepare, .serves = serves, .note_idle = command_buffers_read};
    launch_apis_add(&api);
}

/* Each of these can be the first call into a backend that the program has linked. One that is
 * loaded at run time is prepared when its entry point is looked up. */
#define ENTRY_HOOK(name)                                                       \
    EXPORT uintptr_t name(uintptr_t argument);                                 \
    uintptr_t name(uintptr_t argument)                                         \
    {                                                                          \
        static struct hook hook = {#name};                                     \
        struct route *route = hook_route(&hook, __builtin_return_address(0));  \
        if (route && !atomic_exchange(&route->prepared, true))                 \
            KEEPING_ERRNO(prepare(route->target));                             \
        return route ? ((uintptr_t(*)(uintptr_t))route->target)(argument) : 0; \
    }

ENTRY_HOOK(ggml_backend_vk_reg)
ENTRY_HOOK(ggml_backend_vk_init)
ENTRY_HOOK(ggml_backend_vk_get_device_count)
