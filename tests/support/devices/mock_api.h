/* Lets the mock GPU give its work to a device API, as a real backend does. A module that has these
 * three functions is linked with mock_gpu.c. */
#pragma once

#include "ggml-backend-impl.h"

struct gpu;

/* Returns the start of the devices' names. */
__attribute__((weak)) const char *mock_api_start(void);
__attribute__((weak)) void mock_api_compute(struct gpu *gpu, struct ggml_cgraph *graph);
/* It queues the upload's time; the mock moves the bytes. */
__attribute__((weak)) void mock_api_upload(struct gpu *gpu, size_t bytes, uint64_t cost_ns);

/* `on_end` is called on the device's thread, before anyone can see that the work has ended. */
struct mock_work {
    uint64_t nodes, upload_ns; /* It takes as long as so many nodes, or as that upload. */
    void (*on_end)(void *data, uint64_t start_ns, uint64_t end_ns);
    void *data;
};

void mock_queue_work(struct gpu *gpu, struct mock_work work);
/* It asks ggml_is_empty() first, as the loops of ggml's backends do. */
bool mock_node_works(const struct ggml_tensor *node);
