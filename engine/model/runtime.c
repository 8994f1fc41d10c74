#include "engine/model/runtime.h"

#include "engine/base/heap.h"

#include <fnmatch.h>

/* Ops without OP_TOUCHES_ALL read only some rows, or are a program's own. */
static const struct op_row ggml_ops[] = {
    {"@(MUL_MAT|ADD|SUB|MUL|DIV|SCALE|SQR|SQRT|CLAMP|SUM_ROWS|CONT|DUP|CONCAT)", OP_TOUCHES_ALL},
    {"@(NORM|RMS_NORM|GROUP_NORM|L2_NORM|SOFT_MAX|ROPE)", OP_TOUCHES_ALL},
    {"@(RELU|GELU|GELU_ERF|GELU_QUICK|SILU|TANH|SIGMOID|EXP|SWIGLU|GEGLU|REGLU)", OP_TOUCHES_ALL},
    {"CPY", OP_TOUCHES_ALL | OP_READS_ONLY_FIRST},
    {"IM2COL", OP_TOUCHES_ALL | OP_SKIPS_FIRST},
    {"MUL_MAT*", OP_PRODUCT},
    {"MUL_MAT_ID", OP_TOUCHES_ALL | OP_CHOOSES},
    {"FLASH_ATTN*", OP_ATTENTION},
    {"FLASH_ATTN_EXT", OP_TOUCHES_ALL},
    {"SOFT_MAX", OP_SOFTMAX},
    {"*@(SSM_|RWKV|GATED_)*", OP_RECURRENT},
    {"ADD", OP_ADDITION},
    {"*NORM*", OP_NORM},
    {"GET_ROWS", OP_LOOKUP},
    {0},
};

static const struct op_row opencl_ops[] = {
    {"write_*", OP_UPLOAD},
    {"*@(map|migrate)*", OP_MAY_NOT_MOVE},
    {0},
};

const struct runtime_traits runtime_ggml = {.name = "ggml",
                                            .wait_call = "ggml_backend_synchronize",
                                            .ops = ggml_ops,
                                            .has_own_records = true,
                                            .has_rates = true,
                                            .plans_tasks = true,
                                            .has_graph_files = true};

const struct runtime_traits runtime_opencl = {.name = "opencl",
                                              .ops = opencl_ops,
                                              .has_own_records = true,
                                              .nodes_are_commands = true,
                                              .replicates_graphs = true};

/* A program that uses ggml's names for its ops gets its transformer's blocks found. */
const struct runtime_traits runtime_described = {.name = "other", .ops = ggml_ops};

static const struct runtime_traits *const runtimes[] = {&runtime_ggml, &runtime_opencl};

const struct runtime_traits *runtime_of_description(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (strcmp(name, runtimes[i]->name) == 0)
            return runtimes[i]->has_own_records ? NULL : runtimes[i];
    return &runtime_described;
}

unsigned runtime_op_traits(const struct runtime_traits *runtime, const char *op)
{
    unsigned traits = 0;
    for (const struct op_row *row = runtime->ops; row->pattern; row++)
        traits |= fnmatch(row->pattern, op, FNM_EXTMATCH) == 0 ? row->traits : 0;
    return traits;
}
