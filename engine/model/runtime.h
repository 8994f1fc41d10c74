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
    bool has_own_records;     /* It has an importer of its own, and is never described. */
    bool has_rates;           /* Its shapes and types follow the conventions of the op traits. */
    bool plans_tasks;         /* It divides a CPU node into tasks, which the driver can see. */
    bool has_graph_files;     /* The `ggml` dump can hold its graphs. */
    bool nodes_are_commands;  /* Each node is one command of a device API. */
    bool replicates_graphs;   /* Programs run one graph on each device, so that is no move. */
};

/* The last is for whatever programs describe through graphtap.h. */
extern const struct runtime_traits runtime_ggml, runtime_opencl, runtime_described;

/* The row for graphs that are described under this name; `runtime_described` if it has none. NULL
 * if the runtime has records of its own, so that a program cannot pass for it. */
const struct runtime_traits *runtime_of_description(const char *name);

unsigned runtime_op_traits(const struct runtime_traits *runtime, const char *op);
