#include "drivers/onnxruntime/values.h"

/* By ONNX's numbers. */
static const struct {
    const char *name;
    unsigned bits;
} types[] = {{NULL},
             {"f32", 32},
             {"u8", 8},
             {"i8", 8},
             {"u16", 16},
             {"i16", 16},
             {"i32", 32},
             {"i64", 64},
             {"string"},
             {"bool", 8},
             {"f16", 16},
             {"f64", 64},
             {"u32", 32},
             {"u64", 64},
             {"c64", 64},
             {"c128", 128},
             {"bf16", 16},
             {"f8e4m3fn", 8},
             {"f8e4m3fnuz", 8},
             {"f8e5m2", 8},
             {"f8e5m2fnuz", 8},
             {"u4", 4},
             {"i4", 4},
             {"f4e2m1", 4},
             {"u2", 2},
             {"i2", 2}};

/* What a run keeps until its graph has been described. Equal operands have one address in it. */
struct first_run {
    size_t implicit_count;
    struct {
        size_t step;
        const void *value;
    } implicit[IMPLICIT_INPUTS_MAX];
    const void *values[]; /* By operand; NULL if it had none. */
};

size_t values_extra_bytes(size_t steps, size_t operands)
{
    return (steps + 1) * sizeof(struct last_step) + sizeof(struct first_run) +
           operands * sizeof(void *);
}

static struct first_run *first_run_of(const struct recording *run)
{
    return (struct first_run *)((struct last_step *)run->extra + run->graph->step_count + 1);
}

const char *values_type_name(int element_type)
{
    return types[element_type].name;
}

static inline void set_shape(struct recording *run, size_t operand, const int64_t *dimensions,
                             size_t rank)
{
    uint64_t bits = types[session_of_run(run)->operands.items[operand].element_type].bits,
             all_bits = bits;
    for (size_t i = 0; i < rank; i++)
        all_bits *= (uint64_t)dimensions[i];
    recording_set_shape(run, operand, dimensions, sizeof *dimensions, rank,
                        bits ? (all_bits + 7) / 8 : ABSENT);
}

/* False if a dimension is not known. */
static bool read_dimensions(void *const *api, const void *type,
                            int64_t dimensions[GRAPHTAP_DIMENSIONS_MAX], size_t *rank)
{
    bool is_known = API_CALL(api, API_RANK, type, rank) && *rank <= GRAPHTAP_DIMENSIONS_MAX &&
                    API_CALL(api, API_DIMENSIONS, type, dimensions, *rank);
    for (size_t i = 0; is_known && i < *rank; i++)
        is_known = dimensions[i] >= 0;
    return is_known;
}

int values_declared_type(void *const *api, const void *info, size_t position, bool is_output)
{
    void *type = NULL, *tensor = NULL;
    int element_type = 0;
    if (!API_CALL(api, is_output ? API_OUTPUT_TYPE : API_INPUT_TYPE, info, position, &type))
        return 0;
    if (API_CALL(api, API_TYPE_AS_TENSOR, type, &tensor) && tensor)
        API_CALL(api, API_ELEMENT_TYPE, tensor, &element_type);
    api_release(api, API_RELEASE_TYPE, type);
    return (size_t)element_type < sizeof types / sizeof *types ? element_type : 0;
}

/* The API allocates for this, so it serves only until the dimensions have been found in a tensor.
 */
static __attribute__((noinline, cold)) void ask_for_shape(struct recording *run, size_t operand,
                                                          const void *value)
{
    struct library *library = session_of_run(run)->library;
    int64_t dimensions[GRAPHTAP_DIMENSIONS_MAX];
    size_t rank;
    void *type = NULL;
    int kept_errno = errno;
    if (API_CALL(library->api, API_TYPE_OF_TENSOR, value, &type) &&
        read_dimensions(library->api, type, dimensions, &rank)) {
        set_shape(run, operand, dimensions, rank);
        if (rank > 1 && !recorded_graph_is_described(run->graph))
            layout_find_dimensions(library, object_word(value, 0), dimensions, rank);
    }
    api_release(library->api, API_RELEASE_TENSOR_TYPE, type);
    errno = kept_errno;
}

/* A value begins with a pointer to what it holds. True if that is a tensor of a known layout. */
static inline bool read_value(struct recording *run, int operand, const void *context,
                              size_t position, bool is_first)
{
    const struct session *session = session_of_run(run);
    const struct library *library = session->library;
    const void *value = NULL;
    int is_tensor = 0;
    API_CALL(library->api, API_CONTEXT_INPUT, context, position, &value);
    const void *tensor = value ? object_word(value, 0) : NULL;
    if (is_first)
        first_run_of(run)->values[operand] = tensor ? value : NULL;
    if (!tensor || !API_CALL(library->api, API_IS_TENSOR, value, &is_tensor) || !is_tensor)
        return false;
    /* Pairs with the stores in layout_find_dimensions(). */
    int place = atomic_load_explicit(&library->dimensions_in_tensor, memory_order_acquire);
    if (LIKELY(place))
        set_shape(run, (size_t)operand, object_word(tensor, place),
                  (size_t)object_word(tensor, atomic_load_explicit(&library->rank_in_tensor,
                                                                   memory_order_relaxed)));
    else
        ask_for_shape(run, (size_t)operand, value);
    return place;
}

/* The API reads only inputs, so the context is told for a moment that they begin elsewhere. */
static void note_implicit_inputs(struct recording *run, size_t step, void *context)
{
    const struct library *library = session_of_run(run)->library;
    struct value_indexes *indexes = layout_indexes_in(library, context), kept = *indexes;
    struct first_run *first = first_run_of(run);
    first->implicit_count = run->done ? first->implicit_count : 0;
    for (indexes->inputs = kept.implicit_inputs;
         indexes->inputs < kept.outputs && first->implicit_count < IMPLICIT_INPUTS_MAX;
         indexes->inputs++) {
        first->implicit[first->implicit_count].step = step;
        if (API_CALL(library->api, API_CONTEXT_INPUT, context, 0,
                     &first->implicit[first->implicit_count].value))
            first->implicit_count++;
    }
    *indexes = kept;
}

bool values_read_inputs(struct recording *run, size_t step, void *context)
{
    const struct session *session = session_of_run(run);
    const struct kernel *kernel = &session->kernels[step];
    bool is_first = !recorded_graph_is_described(run->graph), has_any = is_first;
    for (size_t i = 0; kernel->reads_leaves && i < kernel->input_count; i++) {
        int index = session->arguments.items[kernel->first_operand + i];
        const struct operand *operand = index < 0 ? NULL : &session->operands.items[index];
        if (!operand || operand->is_seen_by_writer || (!is_first && operand->is_constant))
            continue;
        read_value(run, index, context, i, is_first);
        has_any = true;
    }
    if (UNLIKELY(is_first))
        note_implicit_inputs(run, step, context);
    return has_any;
}

static void remember_result(struct last_step *last, const struct graphtap_shape *shape)
{
    last->has_result = shape->dimensions <= LAST_STEP_DIMENSIONS;
    last->rank = (uint8_t)shape->dimensions;
    for (size_t i = 0; last->has_result && i < shape->dimensions; i++)
        last->dimensions[i] = shape->shape[shape->dimensions - 1 - i];
}

static __attribute__((noinline)) void read_all_outputs(struct recording *run,
                                                       struct last_step *last, void *context)
{
    const struct session *session = session_of_run(run);
    const struct kernel *kernel = &session->kernels[last->step];
    const int *outputs = session->arguments.items + kernel->first_operand + kernel->input_count;
    struct value_indexes *indexes = layout_indexes_in(session->library, context);
    bool is_first = !recorded_graph_is_described(run->graph);
    last->has_result = false;
    for (size_t i = 0; i < kernel->output_count; i++) {
        indexes->inputs = indexes->outputs + (int)i;
        if (outputs[i] >= 0 && read_value(run, outputs[i], context, 0, is_first) &&
            kernel->output_count == 1 && kernel->input_count && !is_first)
            remember_result(last, &run->shapes[outputs[i]]);
    }
}

static bool has_same_result(const struct library *library, const struct last_step *last,
                            void *context)
{
    const void *value = NULL;
    API_CALL(library->api, API_CONTEXT_INPUT, context, 0, &value);
    const void *tensor = value ? object_word(value, 0) : NULL;
    if (!tensor ||
        (size_t)object_word(tensor, atomic_load_explicit(&library->rank_in_tensor,
                                                         memory_order_relaxed)) != last->rank)
        return false;
    const uint64_t *dimensions = object_word(
        tensor, atomic_load_explicit(&library->dimensions_in_tensor, memory_order_relaxed));
    for (size_t i = 0; i < last->rank; i++)
        if (dimensions[i] != last->dimensions[i])
            return false;
    return true;
}

void values_read_outputs(struct recording *run, const struct library *library,
                         struct last_step *last, void *context)
{
    struct value_indexes *indexes = layout_indexes_in(library, context);
    int kept = indexes->inputs;
    indexes->inputs = indexes->outputs;
    if (UNLIKELY(!last->has_result || !has_same_result(library, last, context)))
        read_all_outputs(run, last, context);
    indexes->inputs = kept;
}

bool values_settle_leaf(struct recording *run, size_t index)
{
    const struct session *session = session_of_run(run);
    struct operand *operand = &session->operands.items[index];
    void *const *api = session->library->api;
    void *type = NULL, *tensor = NULL;
    if (operand->is_written || first_run_of(run)->values[index] ||
        !API_CALL(api, API_INPUT_TYPE, operand->first_reader, operand->first_position, &type))
        return operand->is_constant;
    int64_t dimensions[GRAPHTAP_DIMENSIONS_MAX];
    size_t rank;
    if (API_CALL(api, API_TYPE_AS_TENSOR, type, &tensor) && tensor &&
        read_dimensions(api, tensor, dimensions, &rank)) {
        set_shape(run, index, dimensions, rank);
        operand->is_constant = true;
    }
    api_release(api, API_RELEASE_TYPE, type);
    return operand->is_constant;
}

size_t values_implicit_inputs(const struct recording *run, size_t step, int *operands)
{
    const struct first_run *first = first_run_of(run);
    size_t count = 0;
    for (size_t i = 0; i < first->implicit_count; i++) {
        size_t operand = first->implicit[i].step == step && first->implicit[i].value
                             ? 0
                             : run->graph->operand_count;
        while (operand < run->graph->operand_count &&
               first->values[operand] != first->implicit[i].value)
            operand++;
        if (operand < run->graph->operand_count)
            operands[count++] = (int)operand;
    }
    return count;
}

bool values_is_read_implicitly(const struct recording *run, size_t operand)
{
    const struct first_run *first = first_run_of(run);
    for (size_t i = 0; first->values[operand] && i < first->implicit_count; i++)
        if (first->implicit[i].value == first->values[operand])
            return true;
    return false;
}
