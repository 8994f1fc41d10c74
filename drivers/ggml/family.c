#include "drivers/ggml/family.h"

#include "drivers/ggml/models.h"

#include <xxhash.h>

enum { TENSORS_AHEAD = 8 };

static uint64_t mix(uint64_t hash, uint64_t value)
{
    __uint128_t product = (__uint128_t)(hash ^ value) * 0x9e3779b97f4a7c15U;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Everything that a definition says of one tensor, with addresses in the place of numbers. */
static uint64_t hash_tensor(struct library *library, const struct tensor *tensor)
{
    const struct layout *at = &library->at;
    uint64_t kind = (uint64_t)read_u32(tensor, at->op) << 32 | read_u32(tensor, at->type);
    uint64_t seed = mix((uintptr_t)tensor, kind << 8);
    seed = mix(seed, (uintptr_t)read_pointer(tensor, at->storage));
    seed += at->input_flag ? read_u32(tensor, at->flags) : 0;
    if (UNLIKELY(tensor_class(library, tensor) == OP_FAMILY))
        seed = mix(seed, (uintptr_t)library->call.op_desc(tensor));
    /* Bytes after the name's end can only make a known graph look new, never the reverse. */
    return XXH3_64bits_withSeed(tensor_sources(library, tensor), at->source_count * sizeof(void *),
                                seed) +
           XXH3_64bits(tensor_name(library, tensor), at->name_bytes);
}

static uint64_t hash_tensors(struct library *library, const struct tensor *const *tensors,
                             size_t count)
{
    uint64_t hash = count;
    for (size_t i = 0; i < count; i++) {
        if (i + TENSORS_AHEAD < count)
            tensor_prefetch(tensors[i + TENSORS_AHEAD], library->at.name + library->at.name_bytes);
        hash = mix(hash, hash_tensor(library, tensors[i]));
    }
    return hash;
}

static uint64_t hash_placed(const struct run *run)
{
    /* Another model can be loaded to the same addresses. */
    uint64_t hash = hash_tensors(run->library, run->nodes.items, run->nodes.count) +
                    atomic_load(&models_changes);
    for (size_t i = 0; i < run->splits.count; i++) {
        const struct split *split = &run->splits.items[i];
        const char *name = split->backend ? run->library->call.backend_name(split->backend) : "";
        hash =
            XXH3_64bits_withSeed(name, strlen(name), mix(hash, split->first << 32 | split->count));
    }
    return XXH3_64bits_withSeed(run->copies.items, run->copies.count * sizeof *run->copies.items,
                                hash);
}

/* The tokens are the indices of the first lookup, if the program gave them; else the columns that
 * the first matrix product takes. */
static void find_tokens(const struct families *families, const struct run *run,
                        struct family *family)
{
    struct library *library = run->library;
    family->token_tensor = SIZE_MAX;
    for (size_t i = 0; i < run->nodes.count; i++) {
        const char *op = library->call.op_desc(run->nodes.items[i]);
        const struct tensor *second = tensor_sources(library, run->nodes.items[i])[1];
        bool lookup =
            second && strcmp(op, "GET_ROWS") == 0 && tensor_class(library, second) == OP_LEAF;
        if (lookup || (second && strcmp(op, "MUL_MAT") == 0)) {
            family->token_tensor = family_index_of(families, second);
            family->token_dimension = lookup ? 0 : 1;
            return;
        }
    }
}

enum batch family_batch(const struct family *family, const struct run *run)
{
    if (family->token_tensor == SIZE_MAX)
        return BATCH_SINGLE;
    const uint64_t *elements =
        tensor_sizes(run->library, family_tensor(family, run, family->token_tensor));
    for (size_t i = family->token_dimension; i < DIMENSIONS; i++)
        if (elements[i] > 1)
            return BATCH_BATCH;
    return BATCH_SINGLE;
}

static struct family *define(struct families *families, const struct run *run, uint64_t content)
{
    struct family *family = families->items;
    for (struct family *other = family; other < families->items + FAMILIES_MAX; other++)
        if (other->last_use < family->last_use)
            family = other;
    family->number = families->first_number + (uint32_t)(family - families->items);
    family->content = family->placed = 0;
    family->definition.epoch = 0;
    family_encode(families, run, family->number, &family->definition.records);
    if (family->definition.records.failed ||
        !ARRAY_RESIZE(family->sent_shapes.hashes, run->nodes.count + families->leaves.count))
        return NULL;
    find_tokens(families, run, family);
    family->content = content;
    return family;
}

static struct family *find_by_content(struct families *families, const struct run *run)
{
    if (!family_index(families, run))
        return NULL;
    family_encode(families, run, 0, &families->encoding);
    if (families->encoding.failed)
        return NULL;
    uint64_t content =
        XXH3_64bits(families->encoding.bytes.items, families->encoding.bytes.count) | 1;
    for (struct family *family = families->items; family < families->items + FAMILIES_MAX; family++)
        if (family->content == content)
            return family;
    return define(families, run, content);
}

static struct family *find(struct families *families, const struct run *run)
{
    uint64_t placed = hash_placed(run) | 1;
    /* Once the nodes match, the leaves are their sources, and so are safe to read. */
    for (struct family *family = families->items; family < families->items + FAMILIES_MAX; family++)
        if (family->placed == placed &&
            family->leaves_placed ==
                hash_tensors(run->library, family->leaves.items, family->leaves.count))
            return family;

    struct family *family = find_by_content(families, run);
    if (!family || !ARRAY_RESIZE(family->leaves, families->leaves.count))
        return NULL;
    for (size_t i = 0; i < families->leaves.count; i++)
        family->leaves.items[i] = families->leaves.items[i];
    family->placed = placed;
    family->leaves_placed = hash_tensors(run->library, family->leaves.items, family->leaves.count);
    return family;
}

struct family *family_find(struct families *families, const struct run *run)
{
    struct family *family = find(families, run);
    if (family)
        family->last_use = ++families->uses;
    return family;
}
