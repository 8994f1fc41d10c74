/* Finds where the host's ggml keeps the members of a tensor, a graph and a plan, by building a few
 * in an arena of ours and looking for known values. A member must be found exactly once. */
#include "drivers/ggml/library.h"

#include <stdlib.h>

enum {
    ARENA_BYTES = 1 << 16,
    ARENA_ALIGNMENT = 256,
    TENSOR_BYTES_MAX = 1024,
    GRAPH_HEAD_BYTES = 48, /* the counts and the node array have always been within these */
    TYPE_F32 = 0,          /* fixed by the GGUF file format */
    TYPE_Q8_0 = 8,
};

#define NOT_FOUND SIZE_MAX

struct probe {
    struct library *library;
    char *arena;
    char *tensor_copy; /* It has room for TENSOR_BYTES_MAX. */
    struct context *context;
    size_t tensor_bytes;
    struct tensor *left, *right, *sum;
    struct cgraph *graph;
};

static size_t find_once(const void *object, size_t object_bytes, const void *value, size_t bytes)
{
    size_t found = NOT_FOUND, step = bytes < sizeof(void *) ? bytes : sizeof(void *);
    for (size_t offset = 0; offset + bytes <= object_bytes; offset += step) {
        if (memcmp((const char *)object + offset, value, bytes) != 0)
            continue;
        if (found != NOT_FOUND)
            return NOT_FOUND;
        found = offset;
    }
    return found;
}

static size_t find_pointer(const struct probe *probe, const struct tensor *tensor,
                           const void *value)
{
    return find_once(tensor, probe->tensor_bytes, &value, sizeof value);
}

static struct tensor *new_tensor(const struct probe *probe)
{
    return probe->library->call.new_tensor_4d(probe->context, TYPE_F32, 2, 3, 5, 7);
}

static const char *probe_plain_members(struct probe *probe)
{
    const struct functions *call = &probe->library->call;
    struct layout *at = &probe->library->at;
    const char *tensor = (const char *)probe->left, *data = call->get_data(probe->left);

    /* A tensor's data follows it in the arena. */
    probe->tensor_bytes = (uintptr_t)data - (uintptr_t)tensor;
    if (probe->tensor_bytes > TENSOR_BYTES_MAX)
        return "the end of a tensor";
    at->data = find_pointer(probe, probe->left, data);
    if (at->data == NOT_FOUND)
        return "a tensor's data";

    const uint64_t sizes[2 * DIMENSIONS] = {2, 3, 5, 7, 4, 8, 24, 120};
    at->sizes = find_once(tensor, probe->tensor_bytes, sizes, sizeof sizes);
    if (at->sizes == NOT_FOUND)
        return "a tensor's shape";

    /* Names have room for 64 bytes, or for more in builds that ask; then the `extra` pointer and
     * at most 16 bytes of padding end the struct. */
    at->name = (uintptr_t)call->get_name(probe->left) - (uintptr_t)tensor;
    if (at->name > probe->tensor_bytes || probe->tensor_bytes - at->name < 64)
        return "a tensor's name";
    at->name_bytes = (probe->tensor_bytes - at->name) / 32 * 32;

    const uint32_t type = TYPE_Q8_0;
    struct tensor *quantised = call->new_tensor_4d(probe->context, TYPE_Q8_0, 32, 1, 1, 1);
    at->type = find_once(quantised, at->name, &type, sizeof type);
    if (at->type == NOT_FOUND || strcmp(call->type_name(TYPE_Q8_0), "q8_0") != 0)
        return "a tensor's type";
    return NULL;
}

static const char *probe_op(struct probe *probe)
{
    const struct functions *call = &probe->library->call;
    const struct tensor *product = call->mul(probe->context, probe->left, probe->right);
    for (size_t offset = 0; offset < probe->library->at.name; offset += sizeof(uint32_t)) {
        uint32_t add = read_u32(probe->sum, offset), mul = read_u32(product, offset);
        if (read_u32(probe->left, offset) == 0 && add != mul && add < 32 && mul < 32 &&
            strcmp(call->op_name((int)add), "ADD") == 0 &&
            strcmp(call->op_name((int)mul), "MUL") == 0) {
            probe->library->at.op = offset;
            return NULL;
        }
    }
    return "a tensor's operation";
}

static const char *probe_sources(struct probe *probe)
{
    const struct functions *call = &probe->library->call;
    struct layout *at = &probe->library->at;
    const struct tensor *sources[] = {probe->left, probe->right};
    at->sources = find_once(probe->sum, probe->tensor_bytes, sources, sizeof sources);

    /* A view of a view has the first view as its source, and the tensor as its storage. */
    struct tensor *view = call->view_1d(probe->context, probe->left, 2, 0);
    at->storage = find_pointer(probe, call->view_1d(probe->context, view, 1, 0), probe->left);
    if (at->sources == NOT_FOUND || at->storage == NOT_FOUND || at->storage < at->sources)
        return "a tensor's sources";

    /* The sources reach up to the storage, except that until June 2024 ten of them were followed
     * by three counters. Devices came later, so they mark a ggml without those. */
    at->source_count = (at->storage - at->sources) / sizeof(void *);
    if (!call->backend_get_device) {
        if (at->source_count != 10 && at->source_count != 13)
            return "the number of a tensor's sources";
        at->source_count = 10;
    }
    return at->source_count > SOURCES_MAX ? "the number of a tensor's sources" : NULL;
}

/* The bits that `mark` sets in a fresh tensor; 0 if this ggml has no such mark. */
static uint32_t probe_flag(struct probe *probe, void (*mark)(struct tensor *))
{
    char *before = probe->tensor_copy;
    if (!mark)
        return 0;
    struct tensor *tensor = new_tensor(probe);
    memcpy(before, tensor, probe->tensor_bytes);
    mark(tensor);
    for (size_t offset = 0; offset < probe->tensor_bytes; offset += sizeof(uint32_t)) {
        uint32_t bits = read_u32(tensor, offset) ^ read_u32(before, offset);
        if (bits) {
            probe->library->at.flags = offset;
            return bits;
        }
    }
    return 0;
}

/* The node array follows the struct. What a new graph leaves at 0 is not for a part of it to take
 * over: above all its id, by which a backend would take the part for the whole. */
static void probe_graph_words(struct probe *probe)
{
    struct layout *at = &probe->library->at;
    size_t bytes = (uintptr_t)read_pointer(probe->graph, at->graph_nodes) - (uintptr_t)probe->graph;
    for (size_t word = 0; bytes <= sizeof(struct cgraph_with_room) && word < bytes / sizeof(void *);
         word++)
        at->graph_words |= read_pointer(probe->graph, word * sizeof(void *)) ? 1U << word : 0;
}

static const char *probe_graph(struct probe *probe)
{
    const struct functions *call = &probe->library->call;
    struct layout *at = &probe->library->at;
    at->input_flag = probe_flag(probe, call->set_input);
    at->output_flag = probe_flag(probe, call->set_output);

    /* Three nodes, two leaves and room for sixteen: no two counts are equal. */
    struct tensor *nodes[3] = {probe->sum};
    const uint32_t count = 3;
    for (size_t i = 1; i < count; i++)
        nodes[i] = call->add(probe->context, nodes[i - 1], probe->right);
    probe->graph = call->new_graph_custom(probe->context, 16, false);
    call->build_forward_expand(probe->graph, nodes[count - 1]);
    at->compute_flag = at->input_flag ? read_u32(probe->sum, at->flags) : 0;

    at->graph_nodes = NOT_FOUND;
    for (size_t offset = 0; offset < GRAPH_HEAD_BYTES; offset += sizeof(void *)) {
        const char *array = read_pointer(probe->graph, offset);
        if ((uintptr_t)array - (uintptr_t)probe->arena < ARENA_BYTES - sizeof nodes &&
            memcmp(array, nodes, sizeof nodes) == 0) {
            at->graph_nodes = offset;
            break;
        }
    }
    if (at->graph_nodes == NOT_FOUND)
        return "a graph's nodes";
    probe_graph_words(probe);
    /* Each count is an int, so padding, which ggml leaves unset, begins after an odd number. */
    size_t counts_bytes = at->graph_nodes - sizeof(uint32_t);
    at->graph_node_count =
        at->graph_nodes ? find_once(probe->graph, counts_bytes, &count, sizeof count) : NOT_FOUND;
    return at->graph_node_count == NOT_FOUND ? "a graph's size" : NULL;
}

static const char *probe_buffer(struct probe *probe)
{
    const struct functions *call = &probe->library->call;
    char *memory = probe->arena + ARENA_BYTES;
    call->set_no_alloc(probe->context, true);
    struct tensor *tensor = new_tensor(probe);
    struct buffer *buffer = call->backend_cpu_buffer_from_ptr(memory, ARENA_BYTES);
    if (!buffer)
        return "a tensor's buffer";
    call->backend_tensor_alloc(buffer, tensor, memory);
    probe->library->at.buffer = find_pointer(probe, tensor, buffer);
    call->backend_buffer_free(buffer);
    return probe->library->at.buffer == NOT_FOUND ? "a tensor's buffer" : NULL;
}

static const char *probe_all(struct probe *probe)
{
    static const char *(*const steps[])(struct probe *) = {
        probe_plain_members, probe_op, probe_sources, probe_graph, probe_buffer};
    probe->left = new_tensor(probe);
    probe->right = new_tensor(probe);
    probe->sum = probe->library->call.add(probe->context, probe->left, probe->right);
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        const char *missing = steps[i](probe);
        if (missing)
            return missing;
    }
    probe_ticks(probe->library, probe->graph, probe->arena + ARENA_BYTES, ARENA_BYTES);
    probe_backend_slots(probe->library, probe->graph, probe->left, probe->right);
    return NULL;
}

const char *probe_layout(struct library *library)
{
    /* The second half serves as a buffer and as work space. */
    const size_t bytes = 2 * (size_t)ARENA_BYTES + TENSOR_BYTES_MAX;
    struct probe probe = {.library = library, .arena = aligned_alloc(ARENA_ALIGNMENT, bytes)};
    const char *missing = "memory to examine it in";
    if (probe.arena) {
        memset(probe.arena, 0, bytes);
        probe.tensor_copy = probe.arena + bytes - TENSOR_BYTES_MAX;
        probe.context = library->call.init((struct init_params){ARENA_BYTES, probe.arena, false});
    }
    if (probe.context) {
        missing = probe_all(&probe);
        library->call.free(probe.context);
    }
    free(probe.arena);
    return missing;
}
