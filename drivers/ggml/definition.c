/* Encodes a family's definition: its tensors by number, its splits and its copies. */
#include "drivers/ggml/family.h"
#include "drivers/ggml/models.h"
#include "drivers/ggml/placement.h"

#include <ctype.h>

enum { TEXT_MAX = 256, VERSION_MAX = 40 };

static struct tensor_slot *slot_for(const struct families *families, const struct tensor *tensor)
{
    size_t mask = families->table.count - 1;
    size_t at = (size_t)((uintptr_t)tensor * 0x9e3779b97f4a7c15U >> 32) & mask;
    while (families->table.items[at].tensor && families->table.items[at].tensor != tensor)
        at = (at + 1) & mask;
    return &families->table.items[at];
}

uint64_t family_index_of(const struct families *families, const struct tensor *tensor)
{
    const struct tensor_slot *slot = slot_for(families, tensor);
    return slot->tensor ? slot->index : ABSENT;
}

/* Whatever a node reads and the graph does not compute is a leaf. */
static bool meet(struct families *families, const struct run *run, const struct tensor *tensor)
{
    struct tensor_slot *slot = slot_for(families, tensor);
    if (!tensor || slot->tensor)
        return true;
    *slot = (struct tensor_slot){tensor, run->nodes.count + families->leaves.count};
    return ARRAY_PUSH(families->leaves, tensor);
}

static size_t count_sources(const struct library *library, const struct tensor *node)
{
    size_t count = library->at.source_count;
    while (count && !tensor_sources(library, node)[count - 1])
        count--;
    return count;
}

bool family_index(struct families *families, const struct run *run)
{
    size_t most = run->nodes.count + 2 * run->copies.count, size = 16;
    for (size_t i = 0; i < run->nodes.count; i++)
        most += count_sources(run->library, run->nodes.items[i]);
    while (size < most + most / 2)
        size *= 2;
    if (!ARRAY_RESIZE(families->table, size))
        return false;
    memset(families->table.items, 0, size * sizeof *families->table.items);
    families->leaves.count = 0;

    bool complete = true;
    for (size_t i = 0; i < run->nodes.count; i++)
        *slot_for(families, run->nodes.items[i]) = (struct tensor_slot){run->nodes.items[i], i};
    for (size_t i = 0; i < run->nodes.count; i++)
        for (size_t k = 0; k < run->library->at.source_count; k++)
            complete &= meet(families, run, tensor_sources(run->library, run->nodes.items[i])[k]);
    for (size_t i = 0; i < run->copies.count; i++) {
        complete &= meet(families, run, run->copies.items[i].source);
        complete &= meet(families, run, run->copies.items[i].target);
    }
    return complete;
}

/* A product's second parameter says that a backend may use a faster transform in its place. */
static bool is_hinted(const struct library *library, const struct tensor *node)
{
    return library->call.mul_mat_set_hint &&
           read_u32(node, library->at.op + 2 * sizeof(uint32_t)) &&
           strcmp(library->call.op_desc(node), "MUL_MAT") == 0;
}

/* In a pipeline, the scheduler takes turns among several copies of each input, which it names
 * "backend#source#turn". They play the same part, so all are given the first one's name. */
static struct span name_of(const struct library *library, const struct tensor *tensor, char *room)
{
    struct span name =
        span_of_text(tensor_name(library, tensor),
                     library->at.name_bytes < TEXT_MAX ? library->at.name_bytes : TEXT_MAX);
    char *turn = memrchr(memcpy(room, name.data, name.size), '#', name.size);
    if (turn && turn != memchr(room, '#', name.size) && turn + 1 < room + name.size &&
        isdigit((unsigned char)turn[1]))
        turn[1] = '0';
    return (struct span){(const uint8_t *)room, name.size};
}

static void encode_tensor(const struct families *families, const struct run *run, uint32_t number,
                          size_t index, struct stage *stage)
{
    struct library *library = run->library;
    bool is_node = index < run->nodes.count;
    const struct tensor *tensor =
        is_node ? run->nodes.items[index] : families->leaves.items[index - run->nodes.count];

    char name[TEXT_MAX];
    uint8_t sources[SOURCES_MAX * ROW_GGML_TENSOR_SOURCES_MAX], *end = sources;
    for (size_t i = 0, count = is_node ? count_sources(library, tensor) : 0; i < count; i++) {
        struct row_ggml_tensor_sources row = {
            family_index_of(families, tensor_sources(library, tensor)[i])};
        end = row_ggml_tensor_sources_put(end, &row);
    }
    STAGE_RECORD(stage, ggml_tensor, .family = number,
                 .op = span_of_text(is_node ? library->call.op_desc(tensor) : NULL, TEXT_MAX),
                 .name = name_of(library, tensor, name),
                 .type = span_of_text(
                     library->call.type_name((int)read_u32(tensor, library->at.type)), TEXT_MAX),
                 .is_view = is_node && !tensor_computes(library, tensor),
                 .is_input = tensor_has_flag(library, tensor, library->at.input_flag),
                 .is_output = tensor_has_flag(library, tensor, library->at.output_flag),
                 .storage = family_index_of(families, read_pointer(tensor, library->at.storage)),
                 .sources = span_between(sources, end),
                 .is_unselected = is_node && tensor_computes(library, tensor) &&
                                  !tensor_is_selected(library, tensor),
                 .is_hinted = is_node && is_hinted(library, tensor));
}

static void encode_split(const struct functions *call, const struct split *split, uint32_t number,
                         struct stage *stage)
{
    const char *name = split->backend ? call->backend_name(split->backend) : "CPU";
    void *device = split->backend && call->backend_get_device
                       ? call->backend_get_device(split->backend)
                       : NULL;
    const char *description =
        device && call->backend_dev_description ? call->backend_dev_description(device) : NULL;
    STAGE_RECORD(stage, ggml_split, .family = number, .first = split->first, .count = split->count,
                 .device = span_of_text(name, TEXT_MAX),
                 .description = span_of_text(description, TEXT_MAX),
                 .kind = placement_kind(call, split->backend), .asynchronous = split->asynchronous);
}

static void encode_head(const struct families *families, const struct run *run, uint32_t number,
                        struct stage *stage)
{
    const struct functions *call = &run->library->call;
    const struct library *cpu = NULL;
    for (size_t i = 0; i < run->splits.count && !cpu; i++)
        cpu = run->splits.items[i].cpu;
    char build[2 * VERSION_MAX + 2] = "";
    /* ollama's ggml has both functions, and they return NULL. */
    const char *version = call->version ? call->version() : NULL,
               *commit = call->commit ? call->commit() : NULL;
    if (version && commit) {
        strncat(build, version, VERSION_MAX);
        strncat(stpcpy(strchr(build, '\0'), " "), commit, VERSION_MAX);
    }
    const char *model = models_find(run->library, families->leaves.items, families->leaves.count);
    STAGE_RECORD(stage, ggml_family, .family = number, .nodes = run->nodes.count,
                 .tensors = run->nodes.count + families->leaves.count, .splits = run->splits.count,
                 .copies = run->copies.count, .model = span_of_text(model, TEXT_MAX),
                 .build = span_of_text(build, sizeof build),
                 .cpu_library =
                     span_of_text(cpu && cpu->path ? basename(cpu->path) : NULL, TEXT_MAX),
                 .cpu_offers = span_of_text(cpu ? cpu->features.offered : NULL, TEXT_MAX),
                 .runtime_uses = span_of_text(cpu ? cpu->features.used : NULL, TEXT_MAX));
}

void family_encode(const struct families *families, const struct run *run, uint32_t number,
                   struct stage *stage)
{
    size_t tensors = run->nodes.count + families->leaves.count;
    stage_clear(stage);
    encode_head(families, run, number, stage);
    for (size_t i = 0; i < tensors; i++)
        encode_tensor(families, run, number, i, stage);
    for (size_t i = 0; i < run->splits.count; i++)
        encode_split(&run->library->call, &run->splits.items[i], number, stage);
    for (const struct copy *copy = run->copies.items; copy < run->copies.items + run->copies.count;
         copy++)
        STAGE_RECORD(stage, ggml_copy, .family = number, .split = copy->split,
                     .source = family_index_of(families, copy->source),
                     .target = family_index_of(families, copy->target));
}
