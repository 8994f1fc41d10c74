/* The names of ggml's pipelines.
 *
 * ggml gives them to VK_EXT_debug_utils only if GGML_VK_DEBUG_MARKERS is set. So its library alone
 * is told that the variable is set, and the extension's calls end here: Vulkan sees an instance
 * and commands as they would have been. A user who has set the variable gets all of it. */
#pragma once

#include "drivers/vulkan/functions.h"

#include <stdbool.h>

/* `code` is in the backend's library. */
void kernel_names_ask_for(const void *code);
/* False if memory is short. */
bool kernel_names_init(void);

/* Takes out the extension if it is there only for us. The caller frees the result afterwards. */
void *kernel_names_restore_extensions(VkInstanceCreateInfo *info);
/* What stands in for that function of the extension; NULL for the loader's own. */
PFN_vkVoidFunction kernel_names_stand_in(const char *name);

/* As launches_kernel_number() gives it. */
uint32_t kernel_names_find(VkPipeline pipeline);
