#include "drivers/onnxruntime/layout.h"

#include "lib/cxx/classes.h"

/* How many words of each object are searched. */
enum {
    CONTEXT_WORDS = 20,
    SESSION_WORDS = 64,
    NODE_WORDS = 128,
    GRAPH_WORDS = 24,
    MODEL_WORDS = 128,
    TENSOR_WORDS = 10
};
enum {
    INDEXES_AFTER_KERNEL = 3,
    NAME_IN_NODE = 1,
    STRING_WORDS = 4,
    OLD_STRING_LENGTH = -3,
    NAME_BYTES_MAX = 4096
};

/* The context has the session behind its indexes. An object that lies just before the session in
 * memory would seem to hold the kernels too, but farther in, so the nearest place is taken. */
static bool find_session(struct library *library, const void *kernel, const void *context)
{
    size_t index = (size_t)probe_word(probe_word(probe_word(kernel, 1), 1), 0);
    for (int word = 0; word < SESSION_WORDS; word++) {
        for (int place = atomic_load(&library->indexes_in_context); place < CONTEXT_WORDS;
             place++) {
            const void *vector = (const void *)((uintptr_t)probe_word(context, place) +
                                                (size_t)word * sizeof(void *));
            struct probed_vector kernels;
            if (!probe_vector(vector, sizeof(void *), &kernels) ||
                index >= (size_t)(kernels.end - kernels.begin) / sizeof(void *) ||
                probe_word(kernels.begin, (ptrdiff_t)index) != kernel)
                continue;
            atomic_store(&library->session_in_context, place);
            atomic_store(&library->kernels_in_session, word);
            return true;
        }
    }
    return false;
}

static bool find_indexes(struct library *library, const void *kernel, const void *context)
{
    size_t inputs = 0;
    int place = 1;
    while (place < CONTEXT_WORDS && probe_word(context, place) != kernel)
        place++;
    const struct value_indexes *indexes =
        (const void *)((void *const *)context + place + INDEXES_AFTER_KERNEL);
    atomic_store(&library->indexes_in_context, place + INDEXES_AFTER_KERNEL);
    return place < CONTEXT_WORDS && probe_is_readable(indexes, sizeof *indexes) &&
           API_CALL(library->api, API_INPUT_COUNT, layout_info_of(kernel), &inputs) &&
           indexes->inputs >= 0 && indexes->implicit_inputs - indexes->inputs == (int)inputs &&
           indexes->outputs >= indexes->implicit_inputs;
}

/* A string of libstdc++ has its length in its second word, or in older builds before its text. */
static const char *string_in(const void *object, int place)
{
    const char *text = probe_text(probe_word(object, place), NAME_BYTES_MAX);
    return text && ((size_t)probe_word(object, place + 1) == strlen(text) ||
                    (size_t)probe_word(text, OLD_STRING_LENGTH) == strlen(text))
               ? text
               : NULL;
}

static bool ends_with(const char *text, const char *end)
{
    return text && strlen(text) > strlen(end) &&
           strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* The op follows the name. */
static bool find_op(struct library *library, const void *kernel)
{
    const void *node = probe_word(probe_word(kernel, 1), 1);
    const char *name = string_in(node, NAME_IN_NODE);
    size_t name_bytes = 0;
    if (!name ||
        !API_CALL(library->api, API_NODE_NAME, layout_info_of(kernel), NULL, &name_bytes) ||
        name_bytes != strlen(name) + 1)
        return false;
    int op = NAME_IN_NODE +
             ((size_t)probe_word(node, NAME_IN_NODE + 1) == strlen(name) ? STRING_WORDS : 1);
    atomic_store(&library->op_in_node, op);
    return string_in(node, op) && *string_in(node, op);
}

bool layout_knows_context(struct library *library, const void *kernel, const void *context)
{
    const void *known = atomic_load(&library->context_vtable);
    if (known || atomic_load(&library->is_unreadable))
        return object_word(context, 0) == known;
    const char *name = class_name_of(context);
    if (name && strcmp(name, "N11onnxruntime15OpKernelContextE") == 0)
        return false;
    if (name && find_indexes(library, kernel, context) && find_session(library, kernel, context) &&
        find_op(library, kernel)) {
        atomic_store(&library->context_vtable, object_word(context, 0));
        return true;
    }
    atomic_store(&library->is_unreadable, true);
    library_report_unseen("the objects of this build are not laid out as expected");
    return false;
}

const void *layout_session_in(const struct library *library, const void *context)
{
    return object_word(context, atomic_load(&library->session_in_context));
}

void *const *layout_kernels_in(const struct library *library, const void *session, size_t *count)
{
    int place = atomic_load(&library->kernels_in_session);
    void *const *begin = object_word(session, place), *const *end = object_word(session, place + 1);
    *count = (size_t)(end - begin);
    return begin;
}

const char *layout_op_of(const struct library *library, const void *kernel)
{
    return object_word(layout_node_of(kernel), atomic_load(&library->op_in_node));
}

/* Unused room in one node can look like the provider, so the place is checked in each. */
const char *layout_provider_of(struct library *library, const void *kernel)
{
    for (int i = 0, last = atomic_load(&library->provider_in_node); i < NODE_WORDS; i++) {
        int place = !i ? last : i;
        const char *text = place > atomic_load(&library->op_in_node)
                               ? string_in(layout_node_of(kernel), place)
                               : NULL;
        if (!ends_with(text, "ExecutionProvider"))
            continue;
        atomic_store(&library->provider_in_node, place);
        return text;
    }
    return NULL;
}

/* A model has its path, and some way behind it a pointer to its graph. */
static const char *path_in(const void *model, const void *graph)
{
    const char *path = NULL;
    int end = 0;
    while (end < MODEL_WORDS && probe_is_readable(model, 1) && probe_word(model, end) != graph)
        end++;
    for (int place = 0; end < MODEL_WORDS && place < end; place++) {
        const char *text = string_in(model, place);
        if (text && strcmp(text, "ai.onnx") != 0 &&
            (ends_with(text, ".onnx") || ends_with(text, ".ort")))
            path = text;
    }
    return path;
}

/* A node points to its graph, which points to its model. */
const char *layout_find_model_path(const void *kernel)
{
    for (int place = 0; place < NODE_WORDS; place++) {
        const void *graph = probe_word(layout_node_of(kernel), place);
        const char *name = class_name_of(graph), *path = NULL;
        if (!name || strcmp(name, "N11onnxruntime5GraphE") != 0)
            continue;
        for (int word = 1; !path && word <= GRAPH_WORDS; word++)
            path = path_in(probe_word(graph, word), graph);
        return path;
    }
    return NULL;
}

void layout_find_dimensions(struct library *library, const void *tensor, const int64_t *dimensions,
                            size_t rank)
{
    for (int place = 2; place < TENSOR_WORDS; place++) {
        const int64_t *own = probe_word(tensor, place);
        size_t same = 0;
        while (same < rank && probe_is_readable(own, 1) &&
               (int64_t)probe_word(own, (ptrdiff_t)same) == dimensions[same])
            same++;
        int rank_place = (size_t)probe_word(tensor, place - 1) == rank ? place - 1 : place + 1;
        if (same < rank || (size_t)probe_word(tensor, rank_place) != rank)
            continue;
        atomic_store(&library->rank_in_tensor, rank_place);
        atomic_store(&library->dimensions_in_tensor, place);
        return;
    }
}
