/* Which of the edges of a graph of commands are worth drawing. A kernel may write every buffer that
 * it is not declared to only read, so each such buffer links all of its users. */
#pragma once

#include "engine/model/run.h"

struct dependencies {
    const struct graph *graph;
    bool *is_guess;       /* For each operand: its node is not known to write it. */
    size_t *first_inputs; /* For each node, an index into the next. */
    bool *is_implied; /* For each input and ordering: other edges lead there too. NULL if all are
                         drawn. */
};

/* Only a graph of commands with many edges has any left out, and only if `may_reduce`. */
struct dependencies dependencies_of(const struct graph *graph, const struct shapes *shapes,
                                    bool may_reduce);
void dependencies_fini(struct dependencies *dependencies);

/* A node's orderings have the positions after its inputs. */
static inline bool dependency_is_implied(const struct dependencies *dependencies, size_t node,
                                         size_t position)
{
    return dependencies->is_implied &&
           dependencies->is_implied[dependencies->first_inputs[node] + position];
}
