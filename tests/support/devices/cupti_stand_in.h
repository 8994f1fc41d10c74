/* What the mock CUDA backend tells the stand-in for CUPTI, in the place of NVIDIA's driver. */
#pragma once

#include <cupti.h>

struct stand_in_work {
    CUpti_ActivityKind kind;
    uint32_t correlation;
    uint64_t start_ns, end_ns, graph_node, bytes;
    const char *name;
};

struct cupti_stand_in {
    void (*call_back)(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *facts);
    void (*record)(const struct stand_in_work *work);
};
