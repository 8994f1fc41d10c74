/* Operations are read from the text that onert's own dumper makes of each, such as
 * "%4 = @1_FullyConnected(%0,%1,%?)". */
#include "drivers/onert/graph.h"

#include "lib/cxx/classes.h"
#include "lib/cxx/probe.h"
#include "lib/cxx/results.h"

#include <fnmatch.h>
#include <stdio.h>

enum { NUMBER_MAX = 1 << 22, BACKEND_BYTES_MAX = 32 };

#define FORMAT_OPERATION                                                                \
    "_ZN5onert6dumper4text15formatOperationB5cxx11ERKNS_2ir5GraphENS_4util5IndexIjNS2_" \
    "17OperationIndexTagEEE"
#define SORT_OPERATIONS "_ZNK5onert2ir5Graph19topolSortOperationsEv"

struct reader {
    struct graph *graph;
    void *format, *sort;
    void (*delete)(void *);
    ARRAY_OF(int) operands; /* By their numbers, plus one. */
};

static void graph_free(struct recorded_graph *recorded)
{
    struct graph *graph = (struct graph *)recorded;
    for (size_t i = 0; i < graph->operations.count; i++)
        free(graph->operations.items[i].op);
    free(graph->operations.items);
    free(graph->arguments.items);
    free(graph->numbers.items);
    free(graph->tensors);
    free(graph->leaves.items);
    free(graph);
}

static bool add_argument(struct reader *reader, const char *digits)
{
    struct graph *graph = reader->graph;
    unsigned long number = strtoul(digits, NULL, 10);
    if (*digits == '?' || number >= NUMBER_MAX)
        return ARRAY_PUSH(graph->arguments, GRAPHTAP_OMITTED);
    while (reader->operands.count <= number)
        if (!ARRAY_PUSH(reader->operands, 0))
            return false;
    if (!reader->operands.items[number] && ARRAY_PUSH(graph->numbers, (uint32_t)number))
        reader->operands.items[number] = (int)graph->numbers.count;
    return reader->operands.items[number] &&
           ARRAY_PUSH(graph->arguments, reader->operands.items[number] - 1);
}

static bool parse(struct reader *reader, const char *text, struct operation *operation)
{
    const char *call = strchr(text, '@'), *op = call ? strchr(call, '_') : NULL,
               *inputs = op ? strchr(op, '(') : NULL;
    if (!inputs || !(operation->op = strndup(op + 1, (size_t)(inputs - op - 1))))
        return false;
    operation->holds_graphs = fnmatch("@(While|If|Call)", operation->op, FNM_EXTMATCH) == 0;
    operation->first_operand = reader->graph->arguments.count;
    for (const char *mark = strchr(text, '%'); mark; mark = strchr(mark + 1, '%')) {
        if (mark < call && mark[1] == '?')
            continue;
        if (!add_argument(reader, mark + 1))
            return false;
        ++*(mark < call ? &operation->output_count : &operation->input_count);
    }
    return true;
}

static bool read_operation(struct reader *reader, uint32_t number)
{
    struct graph *graph = reader->graph;
    struct {
        char *text;
        size_t size;
        char short_text[16];
    } string;
    while (number < NUMBER_MAX && graph->operations.count <= number &&
           ARRAY_PUSH(graph->operations, (struct operation){0}))
        continue;
    if (graph->operations.count <= number || graph->operations.items[number].op)
        return false;
    result_call(&string, graph->object, (const void *)(uintptr_t)number, reader->format);
    bool is_read = parse(reader, string.text, &graph->operations.items[number]);
    if (string.text != string.short_text)
        reader->delete (string.text);
    graph->recorded.steps_in_run++;
    return is_read;
}

static bool read_operations(struct reader *reader)
{
    struct {
        uint32_t *begin, *end, *room_end;
    } numbers;
    result_call(&numbers, reader->graph->object, NULL, reader->sort);
    bool is_whole = true;
    for (const uint32_t *number = numbers.begin; is_whole && number < numbers.end; number++)
        is_whole = read_operation(reader, *number);
    reader->delete (numbers.begin);
    return is_whole;
}

static bool list_leaves(struct graph *graph)
{
    bool *is_written = calloc(graph->numbers.count + 1, sizeof *is_written), is_whole = is_written;
    for (size_t i = 0; is_whole && i < graph->operations.count; i++)
        for (size_t k = 0; k < graph->operations.items[i].output_count; k++)
            is_written[graph->arguments.items[graph->operations.items[i].first_operand + k]] = true;
    for (size_t i = 0; is_whole && i < graph->numbers.count; i++)
        is_whole = is_written[i] || graph->tensors[i].is_constant || ARRAY_PUSH(graph->leaves, i);
    free(is_written);
    return is_whole;
}

/* The name of a backend is that of its namespace, as in "N5onert7backend3cpu7BackendE". */
static const char *backend_in(const char *class_name, char name[BACKEND_BYTES_MAX])
{
    static const char prefix[] = "N5onert7backend";
    char *rest = NULL;
    unsigned long size = class_name && strncmp(class_name, prefix, strlen(prefix)) == 0
                             ? strtoul(class_name + strlen(prefix), &rest, 10)
                             : 0;
    snprintf(name, BACKEND_BYTES_MAX, "%.*s",
             size && size < BACKEND_BYTES_MAX ? (int)size : BACKEND_BYTES_MAX,
             size ? rest : "unknown");
    return name;
}

static bool is_listed(const struct graph *graph, const char *function, size_t operand)
{
    int slot = class_find_slot(graph->object, function);
    const void *list =
        slot < 0
            ? NULL
            : ((const void *(*)(const void *))object_method(graph->object, slot))(graph->object);
    for (const uint32_t *number = list ? object_word(list, 0) : NULL;
         list && number < (const uint32_t *)object_word(list, 1); number++)
        if (*number == graph->numbers.items[operand])
            return true;
    return false;
}

/* A backend plans its tensors in one arena, of which the first starts at its beginning. */
static void describe_arena(const struct recording *run, struct description *description,
                           const char **addresses, size_t first)
{
    const struct graph *graph = (const struct graph *)run->graph;
    const char *backend = graph->tensors[first].backend, *begin = addresses[first], *end = begin;
    for (size_t i = first; i < graph->numbers.count; i++) {
        if (!addresses[i] || graph->tensors[i].backend != backend)
            continue;
        begin = addresses[i] < begin ? addresses[i] : begin;
        end = addresses[i] + run->shapes[i].bytes > end ? addresses[i] + run->shapes[i].bytes : end;
    }
    char device[BACKEND_BYTES_MAX], name[BACKEND_BYTES_MAX + sizeof " arena"];
    snprintf(name, sizeof name, "%s arena", backend_in(backend, device));
    int buffer = description_add_buffer(description, name, device, (uint64_t)(end - begin));
    for (size_t i = first; i < graph->numbers.count; i++) {
        if (!addresses[i] || graph->tensors[i].backend != backend)
            continue;
        description_set_buffer(description, (int)i, buffer, (uint64_t)(addresses[i] - begin));
        addresses[i] = NULL;
    }
}

static bool describe_operands(struct recording *run, struct description *description)
{
    const struct graph *graph = (const struct graph *)run->graph;
    const char **addresses = calloc(graph->numbers.count + 1, sizeof *addresses);
    bool is_whole = addresses;
    for (size_t i = 0; is_whole && i < graph->numbers.count; i++) {
        const struct tensor *tensor = &graph->tensors[i];
        tensor_read_shape(tensor, run, i);
        addresses[i] = run->shapes[i].bytes == ABSENT ? NULL : tensor_planned_address(tensor);
        enum graphtap_role role = tensor->is_constant                    ? GRAPHTAP_CONSTANT
                                  : addresses[i]                         ? GRAPHTAP_TEMPORARY
                                  : is_listed(graph, "9getInputsE", i)   ? GRAPHTAP_INPUT
                                  : is_listed(graph, "10getOutputsE", i) ? GRAPHTAP_OUTPUT
                                                                         : GRAPHTAP_TEMPORARY;
        is_whole = recording_add_operand(
            run, description, i,
            (struct described_operand){
                .type = tensor_type(tensor), .role = role, .number = graph->numbers.items[i]});
    }
    for (size_t i = 0; is_whole && i < graph->numbers.count; i++)
        if (addresses[i])
            describe_arena(run, description, addresses, i);
    free(addresses);
    return is_whole;
}

static bool describe(struct recording *run, struct description *description)
{
    const struct graph *graph = (const struct graph *)run->graph;
    bool is_whole = describe_operands(run, description);
    for (size_t i = 0; is_whole && i < run->done; i++) {
        const struct operation *operation = &graph->operations.items[run->order[i]];
        const int *outputs = graph->arguments.items + operation->first_operand;
        char backend[BACKEND_BYTES_MAX];
        is_whole =
            recording_add_node(run, description, run->order[i], true,
                               (struct described_node){
                                   .op = operation->op,
                                   .device = backend_in(class_name_of(operation->backend), backend),
                                   .outputs = outputs,
                                   .output_count = operation->output_count,
                                   .inputs = outputs + operation->output_count,
                                   .input_count = operation->input_count,
                                   .number = run->order[i]});
    }
    return is_whole;
}

static const struct recorded_runtime runtime = {
    .runtime = RUNTIME_ONERT, .name = "onert", .describe = describe, .free = graph_free};

struct graph *graph_new(const void *executor)
{
    const char *path;
    void *library = symbols_open_object(object_word(executor, 0), &path);
    struct reader reader = {.format = symbols_find(library, FORMAT_OPERATION),
                            .sort = symbols_find(library, SORT_OPERATIONS),
                            .delete = symbols_find_for(object_word(executor, 0), "_ZdlPv")};
    int slot = class_find_slot(executor, "5graphEv");
    struct graph *graph = reader.graph =
        reader.format && reader.sort && reader.delete &&slot >= 0 ? calloc(1, sizeof *graph) : NULL;
    if (!graph)
        return NULL;
    graph->recorded.runtime = &runtime;
    graph->object = ((const void *(*)(const void *))object_method(executor, slot))(executor);
    bool is_whole = class_is_of(graph->object, "N5onert2ir5GraphE") && read_operations(&reader) &&
                    (graph->tensors = calloc(graph->numbers.count + 1, sizeof *graph->tensors));
    free(reader.operands.items);
    if (is_whole)
        tensors_find(executor, graph->numbers.items, graph->numbers.count, graph->tensors);
    if (!is_whole || !list_leaves(graph)) {
        graph_free(&graph->recorded);
        return NULL;
    }
    graph->recorded.step_count = graph->operations.count;
    graph->recorded.operand_count = graph->numbers.count;
    recorded_graph_init(&graph->recorded);
    return graph;
}
