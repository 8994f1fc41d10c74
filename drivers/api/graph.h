/* A graph that the program describes through graphtap.h. */
#pragma once

#include "lib/lock.h"
#include "lib/stage.h"

#pragma GCC visibility push(default)
#include "lib/graphtap.h"
#pragma GCC visibility pop

enum { API_TEXT_MAX = 255, API_DIMENSIONS = 4, API_OPERANDS_OF_A_NODE_MAX = 512 };

enum operand_state { OPERAND_UNTOUCHED, OPERAND_TOUCHED };

struct graphtap_graph {
    uint64_t number;
    atomic_uint references; /* the program's, and those of the graphs that refer to it */
    size_t buffers, nodes;
    ARRAY_OF(uint8_t) operands; /* enum operand_state */
    ARRAY_OF(struct graphtap_graph *) subgraphs;
    size_t depth; /* of the graphs below it */
    struct stage definition;
    atomic_bool fixed;

    struct lock lock; /* guards the rest */
    uint32_t epoch;
    size_t definition_sent;
    _Atomic uint64_t runs;
};

/* Ends the description. False if it is not whole, for lack of memory. */
bool graph_fix(struct graphtap_graph *graph);
