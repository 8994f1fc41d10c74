#include "drivers/litert/plan.h"

#include "lib/cxx/classes.h"
#include "lib/cxx/probe.h"

enum { CONTEXT_IN_PLANNER = 1, INFO_IN_PLANNER, SUBGRAPH_WORDS = 128, NODE_BYTES_MAX = 512 };

/* The virtual functions of tflite::GraphInfo, after its destructors. */
enum info_slot {
    INFO_TENSOR_COUNT = 2,
    INFO_TENSOR,
    INFO_TENSORS,
    INFO_STEP_COUNT,
    INFO_NODE_COUNT,
    INFO_NODE,
    INFO_REGISTRATION,
    INFO_NODE_INDEX,
    INFO_INPUTS,
    INFO_OUTPUTS,
    INFO_VARIABLES,
    INFO_SLOT_COUNT
};

static uintptr_t ask(const struct plan *plan, enum info_slot slot, size_t index)
{
    return ((uintptr_t(*)(void *, size_t))object_method(plan->info, slot))(plan->info, index);
}

/* Every function of another layout would also accept an index of 0, as long as it is a function. */
static bool has_functions(const void *info)
{
    static _Atomic(const void *) checked;
    const void *vtable = probe_word(info, 0);
    if (vtable && vtable == atomic_load(&checked))
        return true;
    struct relocated_data data;
    if (!class_is_of(info, "N6tflite9GraphInfoE") || !relocated_data_of(vtable, &data))
        return false;
    for (int slot = 0; slot < INFO_SLOT_COUNT; slot++) {
        void **function = probe_word(vtable, slot);
        if (!relocated_data_can_read(&data, function) ||
            (function >= data.begin && function < data.end))
            return false;
    }
    atomic_store(&checked, vtable);
    return true;
}

/* The subgraph holds them in a vector, of which one item is known. */
static bool find_nodes(struct plan *plan)
{
    static atomic_int last_place;
    uintptr_t node = ask(plan, INFO_NODE, 0), index = ask(plan, INFO_NODE_INDEX, 0);
    plan->registration_offset = ask(plan, INFO_REGISTRATION, 0) - node;
    for (int i = 0; i < SUBGRAPH_WORDS; i++) {
        int place = (atomic_load(&last_place) + i) % SUBGRAPH_WORDS;
        struct probed_vector nodes;
        if (!probe_vector((void **)plan->context->subgraph + place, plan->node_count, &nodes))
            continue;
        plan->nodes = nodes.begin;
        plan->node_bytes = (size_t)(nodes.end - nodes.begin) / plan->node_count;
        if ((uintptr_t)plan_node(plan, index) != node || plan->node_bytes > NODE_BYTES_MAX ||
            plan->registration_offset < sizeof(struct node) ||
            plan->registration_offset + sizeof(struct registration) > plan->node_bytes)
            continue;
        atomic_store(&last_place, place);
        return true;
    }
    return false;
}

bool plan_read(struct plan *plan, const void *planner)
{
    *plan = (struct plan){.context = probe_word(planner, CONTEXT_IN_PLANNER),
                          .info = probe_word(planner, INFO_IN_PLANNER)};
    const struct context *context = plan->context;
    if (!probe_is_readable(context, sizeof *context) || !has_functions(plan->info) ||
        ask(plan, INFO_TENSOR_COUNT, 0) != context->tensor_count ||
        ask(plan, INFO_TENSORS, 0) != (uintptr_t)context->tensors ||
        (context->tensor_count && ask(plan, INFO_TENSOR, context->tensor_count - 1) !=
                                      (uintptr_t)&context->tensors[context->tensor_count - 1]))
        return false;
    plan->step_count = ask(plan, INFO_STEP_COUNT, 0);
    plan->node_count = ask(plan, INFO_NODE_COUNT, 0);
    return plan->step_count <= plan->node_count && (!plan->step_count || find_nodes(plan));
}

size_t plan_node_of_step(const struct plan *plan, size_t step)
{
    return ask(plan, INFO_NODE_INDEX, step);
}

bool plan_has_output(const struct plan *plan, int tensor)
{
    const void *outputs = (const void *)ask(plan, INFO_OUTPUTS, 0);
    for (const int *output = object_word(outputs, 0); output < (const int *)object_word(outputs, 1);
         output++)
        if (*output == tensor)
            return true;
    return false;
}
