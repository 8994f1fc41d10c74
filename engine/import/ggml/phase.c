/* What a run of a family is for, and how long a cache its attention runs over. */
#include "engine/import/ggml/family.h"

#include <fnmatch.h>

enum { FLASH_MASK = 3, SOFTMAX_MASK = 1 };

static bool is_op(const struct tensor *tensor, const char *pattern)
{
    return fnmatch(pattern, tensor->op, FNM_EXTMATCH) == 0;
}

/* NULL if it has none there. */
static const struct tensor *source_of(const struct family *family, const struct tensor *node,
                                      size_t position)
{
    uint64_t index = position < node->source_count
                         ? family->sources.items[node->first_source + position]
                         : ABSENT;
    return index == ABSENT ? NULL : &family->tensors.items[index];
}

/* NULL unless it is attention with a mask. */
static const struct tensor *mask_of(const struct family *family, const struct tensor *node)
{
    if (node->op[0] == 'F' && strcmp(node->op, "FLASH_ATTN_EXT") == 0)
        return source_of(family, node, FLASH_MASK);
    return node->op[0] == 'S' && strcmp(node->op, "SOFT_MAX") == 0
               ? source_of(family, node, SOFTMAX_MASK)
               : NULL;
}

/* Attention's scores are a product of two computed values; a classifier's have a weight. */
static bool is_of_activations(const struct family *family, const struct tensor *scores)
{
    if (scores && strcmp(scores->op, "SCALE") == 0)
        scores = source_of(family, scores, 0);
    const struct tensor *keys =
        scores && strcmp(scores->op, "MUL_MAT") == 0 ? source_of(family, scores, 0) : NULL;
    return keys && *keys->op;
}

struct structure {
    bool trains, looks_up, attends, convolves, rotates, multiplies, stores, has_inputs, has_mask;
};

/* A lookup that follows a product is of positions or experts, and not of tokens. */
static struct structure structure_of(const struct family *family)
{
    struct structure found = {0};
    for (size_t i = 0; i < family->claimed.nodes; i++) {
        const struct tensor *node = &family->tensors.items[i];
        if (node->is_view)
            continue;
        found.trains |= is_op(node, "@(OPT_STEP*|*_BACK)");
        found.looks_up |=
            !found.multiplies && !found.convolves && strcmp(node->op, "GET_ROWS") == 0;
        found.attends |= strncmp(node->op, "FLASH_ATTN", strlen("FLASH_ATTN")) == 0 ||
                         (strcmp(node->op, "SOFT_MAX") == 0 &&
                          is_of_activations(family, source_of(family, node, 0)));
        found.has_mask |= mask_of(family, node) != NULL;
        found.convolves |= is_op(node, "@(IM2COL*|CONV_*)");
        found.rotates |= strcmp(node->op, "ROPE") == 0;
        found.multiplies |= strcmp(node->op, "MUL_MAT") == 0;
        found.stores |= node->storage != ABSENT && node->storage >= family->claimed.nodes;
    }
    EACH_ITEM (tensor, family->tensors)
        found.has_inputs |= tensor->is_input;
    return found;
}

const char *family_phase(const struct family *family, enum run_class kind)
{
    struct structure found = structure_of(family);
    if (found.trains)
        return "train";
    if (!found.looks_up && !found.attends && found.rotates && found.stores)
        return "shift";
    /* The last is an encoder's step that only fills the decoder's cache. */
    if (!found.looks_up &&
        (found.convolves || (found.attends && !(found.stores && found.has_mask)) ||
         (found.multiplies && found.stores && !found.has_inputs && kind != RUN_SINGLE)))
        return "encode";
    return kind == RUN_BATCH ? "prefill" : kind == RUN_UNKNOWN ? "ggml" : "decode";
}

static uint64_t size_of(const struct family *family, const struct tensor *tensor, size_t dimension)
{
    return tensor && dimension < family->shapes->extents.items[tensor->operand].rank
               ? shapes_dimensions(family->shapes, tensor->operand)[dimension]
               : 0;
}

/* Attention without a mask is over an encoder's output. Layers with a sliding window see less. */
uint64_t family_kv_length(struct family *family)
{
    if (family->kv_shapes == family->shapes->version)
        return family->kv_length;
    uint64_t length = 0;
    for (size_t i = 0; i < family->claimed.nodes; i++) {
        const struct tensor *node = &family->tensors.items[i];
        length = greatest_of(length, size_of(family, mask_of(family, node), 0));
    }
    family->kv_shapes = family->shapes->version;
    return family->kv_length = absent_if_zero(length);
}
