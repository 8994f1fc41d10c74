/* The structure of one run: its operands, and which node reads and writes which. */
#pragma once

#include "engine/import/opencl/command.h"

struct outline_operand {
    const struct use *use;    /* the first that names it */
    uint32_t node, use_index; /* Where that is. */
    bool external;            /* it was there before the run */
    bool carried;             /* the round before wrote it */
    const char *written_by;
};

enum edge_kind { EDGE_INPUT, EDGE_OUTPUT, EDGE_ORDERING };

struct outline_edge {
    uint32_t node, use;
    uint32_t operand; /* of an ordering: the earlier node */
    uint32_t kind;
};

struct outline {
    LIST_OF(struct outline_operand) operands;
    LIST_OF(struct outline_edge) edges;
    uint64_t signature; /* equal for runs of one graph */

    struct numbers externals; /* scratch: a hash table of operands plus one */
};

/* The outline refers to the commands' uses. Its memory is kept for the next run. */
void outline_describe(struct outline *outline, struct opencl_command *const *commands, size_t count,
                      bool follows_round);
void outline_fini(struct outline *outline);

/* The commands are those that it describes. `name` can be NULL. */
struct graph *outline_build_graph(const struct outline *outline,
                                  struct opencl_command *const *commands, size_t count,
                                  const char *name);
