#include "drivers/ggml/tokens.h"

#include "drivers/ggml/placement.h"

enum {
    LOOKUP_NODES_MAX = 16,     /* A language model begins with the lookup of its tokens. */
    ATTENTION_NODES_MAX = 512, /* A hybrid model's first attention comes after a few layers. */
    MASK_STEPS_MAX = 4,
};

static bool is_op(const struct library *library, const struct tensor *node, const char *op)
{
    return strcmp(library->call.op_desc(node), op) == 0;
}

/* A vision model looks its positions up too, but only after a convolution. */
static const struct tensor *find_lookup(struct library *library, struct node_list nodes)
{
    for (size_t i = 0; i < nodes.count && i < LOOKUP_NODES_MAX; i++) {
        const struct tensor *node = nodes.items[i], *const *sources = tensor_sources(library, node);
        enum op_class class = tensor_class(library, node);
        if (class == OP_PRODUCT)
            return NULL;
        if (class == OP_LOOKUP && tensor_class(library, sources[0]) == OP_LEAF &&
            tensor_class(library, sources[1]) == OP_LEAF)
            return node;
    }
    return NULL;
}

/* Hidden cells are minus infinity, in 16 or 32 bits. */
static bool sees(const uint8_t *row, size_t cell, size_t cell_bytes)
{
    uint16_t high;
    memcpy(&high, row + (cell + 1) * cell_bytes - sizeof high, sizeof high);
    return high != (cell_bytes == sizeof high ? 0xfc00 : 0xff80);
}

/* A sequence's tokens follow each other, and each sees the last cell that the one before sees. */
static uint64_t count_sequences(const struct library *library, const struct tensor *mask,
                                uint64_t tokens)
{
    const uint64_t *sizes = tensor_sizes(library, mask), *strides = sizes + DIMENSIONS;
    const uint8_t *row = read_pointer(mask, library->at.data);
    if (!row || !placement_is_host_memory(library, mask) || !sizes[0] || sizes[1] < tokens ||
        (strides[0] != sizeof(uint16_t) && strides[0] != sizeof(float)))
        return ABSENT;
    uint64_t sequences = 0;
    for (size_t token = 0, last = 0; token < tokens; token++, row += strides[1]) {
        bool continues = token && sees(row, last, strides[0]);
        sequences += !continues;
        if (continues && last + 1 < sizes[0] && sees(row, last + 1, strides[0])) {
            last++;
            continue;
        }
        for (last = sizes[0] - 1; last && !sees(row, last, strides[0]);)
            last--;
    }
    return sequences;
}

static void read_mask(struct tokens *tokens, struct library *library, const struct tensor *mask)
{
    for (int step = 0; step < MASK_STEPS_MAX && mask && tensor_class(library, mask) != OP_LEAF;
         step++)
        mask = !tensor_computes(library, mask) || is_op(library, mask, "CPY")
                   ? tensor_sources(library, mask)[0]
                   : NULL;
    if (!mask || tensor_class(library, mask) != OP_LEAF)
        return;
    if (strchr(tensor_name(library, mask), '#'))
        tokens->awaited = mask;
    else
        tokens->sequences = count_sequences(library, mask, tokens->count);
}

/* Both kinds of attention have the tokens in the second dimension of their first input, and one
 * cache for each sequence in the fourth. */
static bool read_node(struct tokens *tokens, struct library *library, const struct tensor *node)
{
    const struct tensor *const *sources = tensor_sources(library, node);
    enum op_class class = tensor_class(library, node);
    const struct tensor *mask = class == OP_ATTENTION ? sources[3]
                                : class == OP_SOFTMAX ? sources[1]
                                                      : NULL;
    if (class == OP_RECURRENT)
        tokens->sequences = tensor_sizes(library, node)[2];
    if (!mask)
        return class == OP_RECURRENT;
    const uint64_t *sizes = tensor_sizes(library, sources[0]);
    tokens->count = tokens->count == ABSENT ? sizes[1] * sizes[3] : tokens->count;
    if (sizes[1] == 1 || sizes[3] > 1)
        tokens->sequences = sizes[3];
    else if (sizes[1] == tokens->count)
        read_mask(tokens, library, mask);
    return true;
}

struct tokens tokens_find(struct library *library, struct node_list nodes)
{
    struct tokens tokens = {.count = ABSENT, .sequences = ABSENT};
    const struct tensor *lookup = find_lookup(library, nodes);
    if (!lookup)
        return tokens;
    if (tensor_is_selected(library, lookup)) { /* Else the program has given embeddings. */
        const uint64_t *sizes = tensor_sizes(library, tensor_sources(library, lookup)[1]);
        tokens.count = sizes[0] * sizes[1] * sizes[2];
    }
    if (tokens.count == 1)
        tokens.sequences = 1;
    for (size_t i = 0; tokens.count != 1 && i < nodes.count && i < ATTENTION_NODES_MAX; i++)
        if (read_node(&tokens, library, nodes.items[i]))
            break;
    return tokens;
}

void tokens_note_copy(struct tokens *tokens, const struct library *library,
                      const struct tensor *source, const struct tensor *target)
{
    if (target != tokens->awaited || !source)
        return;
    tokens->awaited = NULL;
    tokens->sequences = count_sequences(library, source, tokens->count);
}
