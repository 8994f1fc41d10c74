/* Recognises a run's graph as a family that is already defined, or defines it.
 *
 * A graph's address identifies nothing, so each run hashes its nodes as they lie in memory. That
 * finds the family as long as the program builds the graph in the same place. Otherwise the graph
 * is encoded, and the encoding's hash finds it. */
#pragma once

#include "drivers/ggml/run.h"
#include "lib/graph/definition.h"
#include "lib/graph/sent_shapes.h"

enum { FAMILIES_MAX = 16 }; /* for each recorder; the one unused for longest is replaced */

struct family {
    uint32_t number;
    uint64_t last_use;
    uint64_t content;                       /* hash of the definition; 0 in an empty slot */
    uint64_t placed, leaves_placed;         /* hashes of the graph as it last lay in memory */
    ARRAY_OF(const struct tensor *) leaves; /* valid when `placed` matches */
    size_t token_tensor; /* its size tells the batch class; SIZE_MAX if there is none */
    size_t token_dimension;

    /* What the daemon has been told in this epoch. */
    struct definition definition;
    struct sent_shapes sent_shapes;
    ARRAY_OF(uint64_t) buffer_keys;
};

struct tensor_slot {
    const struct tensor *tensor;
    size_t index;
};

struct families {
    uint32_t first_number;
    uint64_t uses;
    struct family items[FAMILIES_MAX];
    /* Scratch for a graph that was not recognised. */
    ARRAY_OF(struct tensor_slot) table;
    ARRAY_OF(const struct tensor *) leaves;
    struct stage encoding;
};

/* NULL if memory is short. */
struct family *family_find(struct families *families, const struct run *run);

/* Nodes come first, then leaves. */
static inline const struct tensor *family_tensor(const struct family *family, const struct run *run,
                                                 size_t index)
{
    return index < run->nodes.count ? run->nodes.items[index]
                                    : family->leaves.items[index - run->nodes.count];
}

enum batch family_batch(const struct family *family, const struct run *run);

/* Numbers the run's tensors into `families->table` and `families->leaves`. */
bool family_index(struct families *families, const struct run *run);
/* The number of a tensor that family_index() has met; ABSENT for NULL and for others. */
uint64_t family_index_of(const struct families *families, const struct tensor *tensor);
void family_encode(const struct families *families, const struct run *run, uint32_t number,
                   struct stage *stage);
