/* What differs between runtimes, as data. Past the importers no code asks which runtime it has. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What an op is, for the analyses. */
enum op_trait {
    OP_TOUCHES_ALL = 1 << 0,      /* It reads each input once, and writes its whole result. */
    OP_READS_ONLY_FIRST = 1 << 1, /* Its other inputs only name the result. */
    OP_SKIPS_FIRST = 1 << 2,      /* It takes only the shape of its first input. */
    OP_PRODUCT = 1 << 3,          /* A matrix product over its first input's innermost dimension. */
    OP_ATTENTION = 1 << 4,
    OP_SOFTMAX = 1 << 5,
    OP_RECURRENT = 1 << 6,
    OP_ADDITION = 1 << 7,
    OP_NORM = 1 << 8,
    OP_LOOKUP = 1 << 9,        /* It picks rows of its first input by its second. */
    OP_UPLOAD = 1 << 10,       /* It writes host memory to a device. */
    OP_MAY_NOT_MOVE = 1 << 11, /* A transfer that need not move any bytes, such as a mapping. */
    OP_CHOOSES = 1 << 12, /* It reads those matrices of its first input that its third one names. */
    /* These are with OP_PRODUCT, and say what is summed for each element of the result. */
    OP_ROWS_BY_COLUMNS = 1 << 13, /* A row of its first input, which may be transposed. */
    OP_FILTERS = 1 << 14,         /* One of the filters along its weights' outermost dimension. */
    OP_DEPTHWISE = 1 << 15,       /* The same along the innermost one. */
    OP_HOLDS_GRAPHS = 1 << 16,    /* It only runs other graphs. */
    OP_CONVERTS = 1 << 17,        /* Its first result is its first input in another type. */
};

/* An op has the traits of all rows whose glob pattern it matches. */
struct op_row {
    const char *pattern;
    unsigned traits;
};

struct runtime_traits {
    const char *name;
    const struct op_row *ops; /* The last row has no pattern. */
    const char *wait_call;    /* The function in which a thread waits for one of its runs. */
    /* For a runtime that a driver describes. Its other devices take nodes from those that match the
     * glob pattern, which get only what they refuse. */
    const char *cpu_devices;
    const char *fallback_advice;
    unsigned weights_input;  /* The position of a product's weights; its other factor has the other
                                of the first two. */
    bool has_rates;          /* Its shapes and types follow the conventions of the op traits. */
    bool plans_tasks;        /* It divides a CPU node into tasks, which the driver can see. */
    bool can_be_serialized;  /* Its splits can be cut into nodes. */
    bool has_graph_files;    /* The `ggml` dump can hold its graphs. */
    bool nodes_are_commands; /* Each node is one command of a device API. */
    bool replicates_graphs;  /* Programs run one graph on each device, so that is no move. */
};

/* The last is for whatever programs describe through graphtap.h. */
extern const struct runtime_traits runtime_ggml, runtime_opencl, runtime_described;

/* The row for graphs that a driver describes under this name; else `runtime_described`. NULL if the
 * runtime has records of its own, so that a program cannot pass for it. */
const struct runtime_traits *runtime_of_description(const char *name, bool is_from_driver);

unsigned runtime_op_traits(const struct runtime_traits *runtime, const char *op);
