/* The beginnings of the structs of LiteRT's C interface for kernels and delegates. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { OPERATOR_CUSTOM = 32, OPERATOR_DELEGATE = 51 };
enum { MEMORY_OF_MODEL = 1, MEMORY_COMPUTED_ONCE = 5 };

struct int_array {
    int count, items[];
};

struct tensor {
    int type;
    void *data;
    const struct int_array *dimensions;
    uint64_t quantization_parameters;
    int memory;
    size_t bytes;
    const void *allocation;
    const char *name;
    void *delegate;
    int buffer_handle;
    bool is_stale, is_variable;
    void *quantization[2], *sparsity;
    const struct int_array
        *declared_dimensions; /* It has -1 for those that can change; or is NULL. */
};

struct node {
    const struct int_array *inputs, *outputs, *intermediates, *temporaries;
    void *user_data, *builtin_data;
};

struct registration {
    void *init, *free, *prepare, *invoke, *profiling_string;
    int code;
    const char *custom_name;
    int version;
    const void *external; /* If it is not NULL, its functions are called in place of these. */
};

/* The `builtin_data` of a node that is a delegate's partition. */
struct partition {
    void *delegate;
    const struct int_array *nodes, *inputs, *outputs;
};

struct context {
    size_t tensor_count;
    void *get_execution_plan;
    struct tensor *tensors;
    void *subgraph, *functions[9];
    void *profiler;
};
