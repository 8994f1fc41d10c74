#include "drivers/onert/tensors.h"

#include "lib/cxx/classes.h"
#include "lib/cxx/probe.h"

enum {
    EXECUTOR_WORDS = 32,
    CONTEXT_WORDS = 96,
    BACKENDS_MAX = 16,
    KNOWN_SLOTS = 64,
    DIMENSIONS_IN_TENSOR = 1
};

/* The words of a node of a hash map from backends to their contexts. */
enum { MAP_NEXT, MAP_KEY, MAP_VALUE };

/* Looking a name up is slow, and tensors have few classes. */
static int slot_of(const void *object, const char *name)
{
    static struct lock lock;
    static struct {
        const void *vtable, *function;
        const char *name;
        int slot;
    } known[KNOWN_SLOTS];
    static size_t count;
    lock_take(&lock);
    int slot = -1;
    for (size_t i = 0; slot < 0 && i < count && i < KNOWN_SLOTS; i++)
        if (known[i].vtable == object_word(object, 0) && known[i].name == name &&
            known[i].function == object_method(object, known[i].slot))
            slot = known[i].slot;
    lock_release(&lock);
    if (slot >= 0 || (slot = class_find_slot(object, name)) < 0)
        return slot;
    lock_take(&lock);
    known[count++ % KNOWN_SLOTS] =
        (__typeof__(*known)){object_word(object, 0), object_method(object, slot), name, slot};
    lock_release(&lock);
    return slot;
}

static uintptr_t ask(const void *object, const char *name, const void *argument,
                     uintptr_t otherwise)
{
    int slot = slot_of(object, name);
    return slot < 0 ? otherwise
                    : ((uintptr_t(*)(const void *, const void *))object_method(object, slot))(
                          object, argument);
}

static const void *registry_in(const void *context)
{
    for (int word = 1; word < CONTEXT_WORDS; word++)
        if (class_is_of(probe_word(context, word), "N5onert7backend15ITensorRegistryE"))
            return probe_word(context, word);
    return NULL;
}

/* The first node of the map. */
static const void *find_backends(const void *executor)
{
    for (int word = 1; word < EXECUTOR_WORDS; word++) {
        const void *node = probe_word(executor, word);
        if (class_is_of(probe_word(node, MAP_VALUE), "N5onert7backend14BackendContextE") &&
            class_is_of(probe_word(node, MAP_KEY), "N5onert7backend7BackendE"))
            return node;
    }
    return NULL;
}

/* A tensor that the CPU can read begins with the vector of its dimensions. */
static bool has_dimensions(const void *object)
{
    static _Atomic(const void *) checked;
    struct probed_vector dimensions;
    if (object_word(object, 0) != atomic_load(&checked) &&
        !class_is_of(object, "N5onert7backend15IPortableTensorE"))
        return false;
    atomic_store(&checked, object_word(object, 0));
    return object_word(object, DIMENSIONS_IN_TENSOR) ==
               object_word(object, DIMENSIONS_IN_TENSOR + 1) ||
           probe_vector((void *const *)object + DIMENSIONS_IN_TENSOR, sizeof(int32_t), &dimensions);
}

/* The builtin backend has such a tensor for each input and output. It does not follow the changes
 * of the tensor that it stands for. */
static bool stands_for_another(const void *object)
{
    return class_is_of(object, "N5onert7backend7builtin8IOTensorE");
}

void tensors_find(const void *executor, const uint32_t *numbers, size_t count,
                  struct tensor *tensors)
{
    const void *node = find_backends(executor);
    for (int backends = 0; node && backends < BACKENDS_MAX;
         backends++, node = probe_word(node, MAP_NEXT)) {
        const void *registry = registry_in(probe_word(node, MAP_VALUE));
        const char *backend = class_name_of(probe_word(node, MAP_KEY));
        for (size_t i = 0; registry && i < count; i++) {
            const void *object = (const void *)ask(registry, "16getNativeITensorE", &numbers[i], 0);
            if (!object || (tensors[i].object && stands_for_another(object)) ||
                !has_dimensions(object) || slot_of(object, "10total_sizeE") < 0)
                continue;
            tensors[i] =
                (struct tensor){.object = object,
                                .backend = backend,
                                .size_slot = slot_of(object, "10total_sizeE"),
                                .is_constant = (uint8_t)ask(object, "11is_constantE", NULL, 0)};
        }
    }
}

/* Asking for the size of a tensor with an unknown dimension would throw. */
void tensor_read_shape(const struct tensor *tensor, struct recording *run, size_t operand)
{
    if (!tensor->object)
        return;
    const int32_t *begin = object_word(tensor->object, DIMENSIONS_IN_TENSOR),
                  *end = object_word(tensor->object, DIMENSIONS_IN_TENSOR + 1);
    const struct graphtap_shape *known = &run->shapes[operand];
    size_t rank = (size_t)(end - begin);
    bool is_same = known->operand >= 0 && known->dimensions == rank;
    for (size_t i = 0; i < rank; i++) {
        if (begin[i] < 0)
            return;
        is_same = is_same && known->shape[rank - 1 - i] == (uint64_t)begin[i];
    }
    if (!is_same)
        recording_change_shape(run, operand, begin, sizeof *begin, rank,
                               ((size_t(*)(const void *))object_method(
                                   tensor->object, tensor->size_slot))(tensor->object));
}

/* Later numbers have changed their meaning between releases. */
const char *tensor_type(const struct tensor *tensor)
{
    static const char names[][sizeof "bool"] = {"f32", "i32", "u32", "u8",  "bool",
                                                "u8",  "i8",  "f16", "i64", "i8"};
    uint32_t type = tensor->object ? (uint32_t)ask(tensor->object, "9data_typeE", NULL, UINT32_MAX)
                                   : UINT32_MAX;
    return type < sizeof names / sizeof *names ? names[type] : NULL;
}

const char *tensor_planned_address(const struct tensor *tensor)
{
    const char *name =
        tensor->object && !tensor->is_constant ? class_name_of(tensor->object) : NULL;
    if (!name || strcmp(name, "N5onert7backend5basic6TensorE") != 0 ||
        (uint8_t)ask(tensor->object, "10is_dynamicE", NULL, 1))
        return NULL;
    return (const char *)ask(tensor->object, "6bufferE", NULL, 0);
}
