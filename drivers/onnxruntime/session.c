#include "drivers/onnxruntime/session.h"

#include "drivers/onnxruntime/kernels.h"
#include "drivers/onnxruntime/values.h"
#include "lib/graph/model_name.h"
#include "lib/notice.h"

#include <fnmatch.h>
#include <xxhash.h>

/* It is keyed by the session's first kernel, whose end is the session's. */
struct known_session {
    struct handle handle;
    struct session *session; /* NULL if it cannot be recorded. */
};

static struct handle_table known_sessions;
static struct lock making;

/* Finds operands by their names while a session is read. Each place has an operand plus one. */
struct name_table {
    int *places;
    size_t mask;
};

static void session_free(struct recorded_graph *graph)
{
    struct session *session = (struct session *)graph;
    for (size_t i = 0; i < session->operands.count; i++)
        free(session->operands.items[i].name);
    free(session->operands.items);
    free(session->arguments.items);
    free(session->kernels);
    free(session);
}

/* Takes over the name. */
static bool add_argument(struct session *session, struct name_table names, char *name)
{
    size_t place = XXH3_64bits(name, strlen(name)) & names.mask;
    while (*name && names.places[place] &&
           strcmp(session->operands.items[names.places[place] - 1].name, name) != 0)
        place = (place + 1) & names.mask;
    bool is_omitted = !*name, is_new = !is_omitted && !names.places[place];
    if (is_new && ARRAY_PUSH(session->operands, (struct operand){.name = name}))
        names.places[place] = (int)session->operands.count;
    else
        free(name);
    return (is_omitted || names.places[place]) &&
           ARRAY_PUSH(session->arguments, is_omitted ? GRAPHTAP_OMITTED : names.places[place] - 1);
}

static bool read_argument(struct session *session, struct name_table names,
                          const struct kernel *kernel, size_t position, bool is_output)
{
    void *const *api = session->library->api;
    const void *info = layout_info_of(kernel->object), *value;
    enum api_function ask = is_output ? API_OUTPUT_NAME : API_INPUT_NAME;
    size_t bytes = 0;
    char *name = API_CALL(api, ask, info, position, NULL, &bytes) ? calloc(1, bytes + 1) : NULL;
    if (name)
        API_CALL(api, ask, info, position, name, &bytes);
    if (!name || !add_argument(session, names, name))
        return false;
    int index = session->arguments.items[session->arguments.count - 1], is_constant = 0;
    if (index == GRAPHTAP_OMITTED)
        return true;
    struct operand *operand = &session->operands.items[index];
    if (!operand->is_read && !operand->is_written)
        operand->element_type = values_declared_type(api, info, position, is_output);
    if (!is_output && !operand->is_read) {
        operand->first_reader = info;
        operand->first_position = position;
        operand->is_constant =
            API_CALL(api, API_CONSTANT_INPUT, info, position, &is_constant, &value) && is_constant;
    }
    operand->is_read |= !is_output;
    operand->is_written |= is_output;
    operand->is_seen_by_writer |= is_output && kernel->input_count;
    return true;
}

static bool read_arguments(struct session *session, size_t count)
{
    struct name_table names = {.mask = 1};
    while (names.mask < 2 * count)
        names.mask = 2 * names.mask + 1;
    bool is_whole = (names.places = calloc(names.mask + 1, sizeof *names.places));
    struct kernel *end = session->kernels + session->graph.step_count;
    for (struct kernel *kernel = session->kernels; kernel < end; kernel++) {
        kernel->first_operand = session->arguments.count;
        for (size_t i = 0; is_whole && i < kernel->input_count + kernel->output_count; i++)
            is_whole = read_argument(session, names, kernel,
                                     i < kernel->input_count ? i : i - kernel->input_count,
                                     i >= kernel->input_count);
    }
    free(names.places);
    for (struct kernel *kernel = session->kernels; is_whole && kernel < end; kernel++) {
        for (size_t i = 0; session->arguments.items && i < kernel->input_count; i++) {
            int input = session->arguments.items[kernel->first_operand + i];
            kernel->reads_leaves |= input >= 0 && !session->operands.items[input].is_seen_by_writer;
        }
    }
    return is_whole;
}

static bool only_queues(const char *provider)
{
    if (fnmatch("@(CUDA|Tensorrt|Nv*|ROCM|MIGraphX|CANN|Dml|WebGpu)ExecutionProvider", provider,
                FNM_EXTMATCH) != 0)
        return false;
    notice_add_unseen("Time them with the device's own profiler.",
                      "the nodes of %s have no times, since its kernels only queue their work",
                      provider);
    return true;
}

/* False if a kernel is not hooked, since a run would then never be seen to end. */
static bool read_kernels(struct session *session, void *const *objects, size_t *arguments)
{
    void *const *api = session->library->api;
    for (size_t i = 0; i < session->graph.step_count; i++) {
        struct kernel *kernel = &session->kernels[i];
        if (!(kernel->object = objects[i]))
            continue;
        if ((!kernels_are_patched(objects[i]) && !kernels_patch_one(objects[i])) ||
            layout_index_of(objects[i]) != i ||
            !API_CALL(api, API_INPUT_COUNT, layout_info_of(objects[i]), &kernel->input_count) ||
            !API_CALL(api, API_OUTPUT_COUNT, layout_info_of(objects[i]), &kernel->output_count) ||
            !(kernel->provider = layout_provider_of(session->library, objects[i])))
            return false;
        kernel->only_queues = only_queues(kernel->provider);
        *arguments += kernel->input_count + kernel->output_count;
        session->graph.steps_in_run++;
    }
    return true;
}

static struct session *session_new(struct library *library, void *const *objects, size_t count,
                                   const void *first)
{
    struct session *session = calloc(1, sizeof *session);
    if (!session)
        return NULL;
    size_t arguments = 0;
    session->graph.runtime = &session_runtime;
    session->graph.step_count = count;
    session->library = library;
    session->kernels = calloc(count, sizeof *session->kernels);
    if (!session->kernels || !read_kernels(session, objects, &arguments) ||
        !read_arguments(session, arguments)) {
        session_free(&session->graph);
        library_report_unseen("the kernels of a session could not be read");
        return NULL;
    }
    const char *path = layout_find_model_path(first);
    session->graph.model = path ? model_name_of_path(path) : NULL;
    session->graph.operand_count = session->operands.count;
    session->graph.extra_bytes = values_extra_bytes(count, session->operands.count);
    recorded_graph_init(&session->graph);
    return session;
}

struct session *session_of(const void *kernel, const void *context, size_t *step)
{
    struct library *library = ort_library_at(object_word(context, 0));
    if (!library || !layout_knows_context(library, kernel, context))
        return NULL;
    size_t count;
    void *const *objects = layout_kernels_in(library, layout_session_in(library, context), &count),
                *const *first = objects;
    if ((*step = layout_index_of(kernel)) >= count || objects[*step] != kernel)
        return NULL;
    while (!*first)
        first++;
    struct known_session *known = handle_find(&known_sessions, *first);
    if (known)
        return known->session;
    lock_take(&making);
    if (!(known = handle_find(&known_sessions, *first)) &&
        (known = handle_claim(&known_sessions, *first, sizeof *known))) {
        known->session = session_new(library, objects, count, *first);
        handle_publish(&known->handle, *first);
    }
    lock_release(&making);
    return known ? known->session : NULL;
}

void session_forget_kernel(const void *kernel)
{
    struct known_session *known = handle_find(&known_sessions, kernel);
    if (!known)
        return;
    struct session *session = known->session;
    handle_drop(&known->handle);
    if (session)
        session->is_deleted = true;
    recorded_graph_release(session ? &session->graph : NULL);
}

static bool describe_node(struct recording *run, struct description *description, size_t step)
{
    const struct session *session = session_of_run(run);
    const struct kernel *kernel = &session->kernels[step];
    const int *arguments = session->arguments.items + kernel->first_operand;
    int *operands =
        calloc(kernel->input_count + kernel->output_count + IMPLICIT_INPUTS_MAX, sizeof *operands);
    if (!operands)
        return false;
    struct described_node node = {.op = layout_op_of(session->library, kernel->object),
                                  .name = layout_name_of(kernel->object),
                                  .device = kernel->provider,
                                  .outputs = operands,
                                  .number = ABSENT};
    for (size_t i = kernel->input_count; i < kernel->input_count + kernel->output_count; i++)
        if (arguments[i] != GRAPHTAP_OMITTED)
            operands[node.output_count++] = arguments[i];
    int *inputs = operands + node.output_count;
    for (; node.input_count < kernel->input_count; node.input_count++)
        inputs[node.input_count] = arguments[node.input_count];
    node.input_count += values_implicit_inputs(run, step, inputs + node.input_count);
    node.inputs = inputs;
    bool is_added = recording_add_node(run, description, step, true, node);
    free(operands);
    return is_added;
}

static bool describe(struct recording *run, struct description *description)
{
    const struct session *session = session_of_run(run);
    bool is_whole = true;
    for (size_t i = 0; is_whole && i < session->operands.count; i++) {
        const struct operand *operand = &session->operands.items[i];
        bool is_constant = values_settle_leaf(run, i);
        enum graphtap_role role = is_constant            ? GRAPHTAP_CONSTANT
                                  : !operand->is_written ? GRAPHTAP_INPUT
                                  : operand->is_read || values_is_read_implicitly(run, i)
                                      ? GRAPHTAP_TEMPORARY
                                      : GRAPHTAP_OUTPUT;
        is_whole = recording_add_operand(
            run, description, i,
            (struct described_operand){.name = operand->name,
                                       .role = role,
                                       .type = values_type_name(operand->element_type),
                                       .number = ABSENT});
    }
    for (size_t i = 0; is_whole && i < run->done; i++)
        is_whole = describe_node(run, description, run->order[i]);
    return is_whole;
}

const struct recorded_runtime session_runtime = {.runtime = RUNTIME_ONNXRUNTIME,
                                                 .name = "onnxruntime",
                                                 .describe = describe,
                                                 .free = session_free};
