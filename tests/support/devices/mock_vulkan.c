/* Makes the mock GPU record each node as ggml's Vulkan backend does: a barrier, a pipeline and a
 * dispatch. It is linked with null_vulkan.c, so what remains is graphtap's own cost. */
#include "tests/support/devices/mock_api.h"

#include <stdlib.h>
#include <vulkan/vulkan_core.h>

enum { NODES_PER_SUBMISSION = 100, BUFFERS = 16 };

#define FUNCTIONS(X)          \
    X(CreateDevice)           \
    X(CreateCommandPool)      \
    X(AllocateCommandBuffers) \
    X(BeginCommandBuffer)     \
    X(CmdPipelineBarrier)     \
    X(CmdBindPipeline)        \
    X(CmdDispatch)            \
    X(QueueSubmit)

static struct {
#define DECLARE(name) PFN_vk##name name;
    FUNCTIONS(DECLARE)
} vk;
static VkCommandBuffer buffers[BUFFERS];
static char pipelines[GGML_OP_COUNT];

static void name_pipelines(VkInstance instance, VkDevice device)
{
    PFN_vkSetDebugUtilsObjectNameEXT set_name =
        (PFN_vkSetDebugUtilsObjectNameEXT)vkGetInstanceProcAddr(instance,
                                                                "vkSetDebugUtilsObjectNameEXT");
    for (enum ggml_op op = 0; op < GGML_OP_COUNT; op++)
        set_name(device, &(VkDebugUtilsObjectNameInfoEXT){.objectType = VK_OBJECT_TYPE_PIPELINE,
                                                          .objectHandle = (uintptr_t)&pipelines[op],
                                                          .pObjectName = ggml_op_name(op)});
}

const char *mock_api_start(void)
{
    const VkPhysicalDeviceVulkan12Features features = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .hostQueryReset = VK_TRUE};
    bool has_names = getenv("GGML_VK_DEBUG_MARKERS");
    VkInstance instance;
    VkDevice device;
    VkCommandPool pool;
    ((PFN_vkCreateInstance)vkGetInstanceProcAddr(NULL, "vkCreateInstance"))(
        &(VkInstanceCreateInfo){0}, NULL, &instance);
#define FIND(name) vk.name = (PFN_vk##name)vkGetInstanceProcAddr(instance, "vk" #name);
    FUNCTIONS(FIND)
    vk.CreateDevice(NULL, &(VkDeviceCreateInfo){.pNext = &features}, NULL, &device);
    vk.CreateCommandPool(device, &(VkCommandPoolCreateInfo){0}, NULL, &pool);
    vk.AllocateCommandBuffers(
        device, &(VkCommandBufferAllocateInfo){.commandPool = pool, .commandBufferCount = BUFFERS},
        buffers);
    if (has_names)
        name_pipelines(instance, device);
    return "Vulkan";
}

void mock_api_compute(struct gpu *gpu, struct ggml_cgraph *graph)
{
    const VkCommandBufferBeginInfo once = {.flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    int count = ggml_graph_n_nodes(graph);
    for (int i = 0; i < count; i++) {
        const struct ggml_tensor *node = ggml_graph_node(graph, i);
        const VkCommandBuffer *buffer = &buffers[i / NODES_PER_SUBMISSION % BUFFERS];
        if (i % NODES_PER_SUBMISSION == 0)
            vk.BeginCommandBuffer(*buffer, &once);
        if (mock_node_works(node)) {
            vk.CmdPipelineBarrier(*buffer, 0, 0, 0, 0, NULL, 0, NULL, 0, NULL);
            vk.CmdBindPipeline(*buffer, VK_PIPELINE_BIND_POINT_COMPUTE,
                               (VkPipeline)&pipelines[node->op]);
            vk.CmdDispatch(*buffer, 1, 1, 1);
        }
        if ((i + 1) % NODES_PER_SUBMISSION == 0 || i + 1 == count)
            vk.QueueSubmit(
                NULL, 1, &(VkSubmitInfo){.commandBufferCount = 1, .pCommandBuffers = buffer}, NULL);
    }
}
