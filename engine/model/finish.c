/* The last step of a replay: what can only be known once every run is in. */
#include "engine/model/build.h"

#include <inttypes.h>

struct known_buffer {
    UT_hash_handle hh;
    struct buffer_identity {
        uint64_t runtime, key;
    } identity;
    size_t id;
    bool holds_state, holds_other;
};

/* OpenCL's buffers have no names, so they go by the order of their creation. */
static struct buffer completed(struct model *model, struct buffer buffer)
{
    char name[32];
    if (strcmp(buffer.runtime, "opencl") == 0) {
        snprintf(name, sizeof name, "%s%" PRIu64, buffer.kind == MEMORY_KIND_SVM ? "svm" : "mem",
                 buffer.key);
        buffer.name = model_text(model, span_of_text(name, sizeof name));
    }

    if (buffer.device_name) {
        enum device_kind kind =
            strcmp(buffer.device_name, "CPU") == 0 ? DEVICE_KIND_CPU : DEVICE_KIND_UNKNOWN;
        buffer.device = model_device_named(
            model, (struct device){buffer.runtime, buffer.device_name, NULL, kind});
    }
    return buffer;
}

static struct known_buffer *entry_for(struct model *model, struct known_buffer **known,
                                      const struct buffer *buffer)
{
    struct buffer_identity identity = {XXH3_64bits(buffer->runtime, strlen(buffer->runtime)),
                                       buffer->key};
    struct known_buffer *found;
    HASH_FIND(hh, *known, &identity, sizeof identity, found);
    if (!found) {
        found = heap_new(1, sizeof *found);
        found->identity = identity;
        found->id = model->buffers.count;
        HASH_ADD(hh, *known, identity, sizeof identity, found);
        LIST_APPEND(model->buffers, completed(model, *buffer));
    }
    return found;
}

static void number_buffer(struct model *model, struct known_buffer **known,
                          const struct graph *graph, struct operand *operand)
{
    struct known_buffer *found = entry_for(model, known, &operand->home);
    operand->buffer = found->id;

    /* ggml gives a KV cache no use of its own. It is a buffer all of whose tensors are state. */
    struct buffer *buffer = &model->buffers.items[found->id];
    if (strcmp(graph->runtime, "ggml") == 0 && operand->home.use == BUFFER_USE_UNKNOWN &&
        operand->producer == ABSENT) {
        *(operand->role == ROLE_STATE ? &found->holds_state : &found->holds_other) = true;
        buffer->use =
            found->holds_state && !found->holds_other ? BUFFER_USE_STATE : BUFFER_USE_UNKNOWN;
    }
}

static int compare_ids(const void *left, const void *right)
{
    size_t a = (*(struct graph *const *)left)->id, b = (*(struct graph *const *)right)->id;
    return order_of(a, b);
}

void model_finish(struct model *model)
{
    struct known_buffer *known = NULL;
    if (model->graphs.count)
        qsort(model->graphs.items, model->graphs.count, sizeof(struct graph *), compare_ids);
    EACH_ITEM (graph, model->graphs) {
        topology_hash(*graph);
        layers_find(*graph);
        EACH_ITEM (operand, (*graph)->operands)
            if (operand->home.key)
                number_buffer(model, &known, *graph, operand);
    }
    EACH_ITEM (buffer, model->other_buffers)
        entry_for(model, &known, buffer);
    TABLE_FREE(known, NO_FINI);
}
