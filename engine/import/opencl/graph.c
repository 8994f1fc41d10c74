/* Makes a run of some commands, and defines its graph at the first run of that outline. A step can
 * lack some of its graph's commands, which are then NULL. */
#include "engine/import/opencl/kernels.h"
#include "engine/import/opencl/outline.h"
#include "engine/import/opencl/pattern.h"
#include "engine/import/opencl/run_span.h"

enum { KNOWN_SHAPES = 64 };

struct step_graph {
    struct outline outline; /* That of the pattern's examples. */
    struct graph_entry *entry;
    struct shapes *shapes; /* Those of the last step, which the next mostly has too. */
};

struct graphs {
    struct import *import;
    struct outline outline;
    struct graph_entry *latest;
    struct known_shapes {
        uint64_t graph_id;
        struct shapes *shapes;
    } known[KNOWN_SHAPES];
};

/* A run on its way. */
struct draft {
    const struct outline *outline;
    struct opencl_command *const *commands, *const *examples;
    size_t count;
    enum run_kind kind;
};

struct graphs *graphs_new(struct import *import)
{
    struct graphs *graphs = heap_new(1, sizeof *graphs);
    graphs->import = import;
    return graphs;
}

void graphs_finish(struct graphs *graphs)
{
    for (size_t i = 0; i < KNOWN_SHAPES; i++)
        shapes_release(graphs->known[i].shapes);
    graph_entry_release(graphs->latest);
    outline_fini(&graphs->outline);
    free(graphs);
}

void step_graph_free(struct step_graph *graph)
{
    if (!graph)
        return;
    outline_fini(&graph->outline);
    graph_entry_release(graph->entry);
    shapes_release(graph->shapes);
    free(graph);
}

void graphs_expect_late_runs(struct graphs *graphs, bool expects)
{
    run_assembler_expect_late_runs(graphs->import->assembler, expects);
}

/* Only a forged collision of tokens has other uses than its example. */
static const struct use *use_behind(const struct draft *draft,
                                    const struct outline_operand *operand)
{
    const struct opencl_command *command = draft->commands[operand->node];
    return command && operand->use_index < command->uses.count
               ? &command->uses.items[operand->use_index]
               : operand->use;
}

static const struct work_size *work_size_of(const struct draft *draft, size_t node)
{
    return &(draft->commands[node] ? draft->commands : draft->examples)[node]->work_size;
}

static uint64_t size_of(const struct draft *draft)
{
    uint64_t size = 0;
    EACH_ITEM (operand, draft->outline->operands)
        size += draft->commands[operand->node] ? use_behind(draft, operand)->bytes : 0;
    for (size_t i = 0; i < draft->count; i++)
        if (draft->commands[i])
            size += numbers_product(draft->commands[i]->work_size.global,
                                    draft->commands[i]->work_size.dimensions);
    return size;
}

static bool are_shapes_of(const struct shapes *shapes, const struct draft *draft)
{
    if (shapes->work_sizes.count != draft->count || shapes->size != size_of(draft))
        return false;
    for (size_t i = 0; i < draft->outline->operands.count; i++) {
        const struct outline_operand *operand = &draft->outline->operands.items[i];
        const struct use *use = use_behind(draft, operand);
        const struct extent *extent = &shapes->extents.items[i];
        if (extent->bytes != use->bytes || extent->offset != use->offset ||
            extent->buffer != use->allocation->buffer ||
            extent->written_by != operand->written_by || extent->is_carried != operand->carried)
            return false;
    }
    for (size_t i = 0; i < draft->count; i++)
        if (memcmp(&shapes->work_sizes.items[i], work_size_of(draft, i),
                   sizeof(struct work_size)) != 0)
            return false;
    return true;
}

static void set_shapes(struct shapes *shapes, const struct draft *draft)
{
    EACH_ITEM (buffer, shapes->buffers)
        buffer_release(*buffer);
    shapes->buffers.count = shapes->work_sizes.count = 0;
    shapes->size = size_of(draft);
    for (size_t i = 0; i < draft->outline->operands.count; i++) {
        const struct outline_operand *operand = &draft->outline->operands.items[i];
        const struct use *use = use_behind(draft, operand);
        struct extent *extent = &shapes->extents.items[i];
        shapes_set(shapes, i, &use->bytes, 1, NULL, 0);
        extent->bytes = use->bytes;
        extent->offset = use->offset;
        extent->written_by = operand->written_by;
        extent->is_carried = operand->carried;
        extent->buffer = buffer_keep(use->allocation->buffer);
        LIST_APPEND(shapes->buffers, extent->buffer);
    }
    for (size_t i = 0; i < draft->count; i++)
        LIST_APPEND(shapes->work_sizes, *work_size_of(draft, i));
}

static void fill_run(struct run *run, const struct draft *draft)
{
    const struct graph *graph = run->graph;
    LIST_RESERVE(run->commands, graph->nodes.count);
    for (size_t index = 0; index < graph->splits.count; index++) {
        const struct split *split = &graph->splits.items[index];
        struct split_run *own = &run->splits[index];
        own->at = graph->splits.count == 1 ? run->at
                                           : run_span_of(draft->commands + split->first,
                                                         split->count, draft->kind, NULL);
        own->wait_ns = 0;
        for (size_t i = split->first; i < split->first + split->count; i++) {
            const struct opencl_command *command = draft->commands[i];
            if (!command)
                continue;
            run->thread = run->commands.count ? run->thread : command->thread;
            struct command *kept = &run->commands.items[run->commands.count++];
            command_for_run(command, i, kept);
            if (command->kernel)
                kernel_add_arguments(run, kept, command);
            run->nodes[i].at = kept->at;
            run->nodes[i].copied_bytes = kept->bytes;
            run->nodes[i].timing = kept->at.time_ns == ABSENT ? TIMING_NONE : TIMING_DEVICE;
            own->wait_ns += kept->blocked_ns;
        }
    }
    run->work = run->commands.count;
}

/* Only a forged collision of hashes differs in size. */
static bool define(struct graph_entry *entry, const struct draft *draft, const char *name)
{
    if (!entry->graph) {
        struct graph *graph =
            outline_build_graph(draft->outline, draft->examples, draft->count, name);
        set_shapes(graph->shapes, draft);
        graph->is_between_loops = draft->kind == RUN_LOOSE;
        graph_store_define(entry, graph);
    }
    return entry->graph && entry->graph->traits == &runtime_opencl &&
           entry->graph->nodes.count == draft->count &&
           entry->graph->operands.count == draft->outline->operands.count;
}

/* `shapes` is NULL if the graph could not be defined. */
static void hand_on(struct import *import, struct graph_entry *entry, struct shapes **shapes,
                    const struct draft *draft)
{
    if (shapes) {
        if (!*shapes || !are_shapes_of(*shapes, draft)) {
            *shapes = *shapes ? *shapes : shapes_new(entry->graph->operands.count);
            set_shapes(shapes_edit(shapes), draft);
        }
        struct run *run = run_assembler_begin(import->assembler, entry, *shapes);
        run->at = run_span_of(draft->commands, draft->count, draft->kind, run);
        if (import_admits_run(import, entry, run->at.start_ns)) {
            fill_run(run, draft);
            run_assembler_add(import->assembler, run, 0, (struct run_parts){0});
        } else {
            run_assembler_discard(import->assembler, run);
        }
    }
    for (size_t i = 0; i < draft->count; i++) {
        if (draft->commands[i] && !shapes)
            import_lose(import, LOSS_MODEL_LIMIT, 1);
        if (draft->commands[i])
            command_free(draft->commands[i]);
    }
}

void graphs_add_step(struct graphs *graphs, struct pattern *pattern,
                     struct opencl_command *const *nodes)
{
    struct step_graph *own = pattern->graph;
    if (!own) {
        own = pattern->graph = heap_new(1, sizeof *own);
        outline_describe(&own->outline, pattern->examples.items, pattern->examples.count, true);
        own->entry = graph_store_hold(&graphs->import->model->graphs, own->outline.signature);
    }
    struct draft draft = {.outline = &own->outline,
                          .commands = nodes,
                          .examples = pattern->examples.items,
                          .count = pattern->examples.count,
                          .kind = RUN_STEP};
    hand_on(graphs->import, own->entry, define(own->entry, &draft, NULL) ? &own->shapes : NULL,
            &draft);
}

static struct shapes **known_shapes_of(struct graphs *graphs, const struct graph *graph)
{
    struct known_shapes *known = &graphs->known[graph->id % KNOWN_SHAPES];
    if (known->shapes &&
        (known->graph_id != graph->id || known->shapes->extents.count != graph->operands.count)) {
        shapes_release(known->shapes);
        known->shapes = NULL;
    }
    known->graph_id = graph->id;
    return &known->shapes;
}

/* Commands of inner steps can have lain between these. */
static void count_distances_anew(struct opencl_command *const *commands, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        EACH_ITEM (link, commands[i]->links) {
            size_t writer = commands_find(commands, i, link->sequence);
            link->distance = writer < i ? i - writer : ABSENT;
        }
    }
}

void graphs_add_run(struct graphs *graphs, struct opencl_command *const *commands, size_t count,
                    enum run_kind kind, const char *name)
{
    if (kind == RUN_LOOSE)
        count_distances_anew(commands, count);
    outline_describe(&graphs->outline, commands, count, kind == RUN_MARKED_AGAIN);
    uint64_t key = name ? hash_text(graphs->outline.signature, name) : graphs->outline.signature;
    if (!graphs->latest || graphs->latest->key != key) {
        graph_entry_release(graphs->latest);
        graphs->latest = graph_store_hold(&graphs->import->model->graphs, key);
    }
    struct draft draft = {.outline = &graphs->outline,
                          .commands = commands,
                          .examples = commands,
                          .count = count,
                          .kind = kind};
    hand_on(graphs->import, graphs->latest,
            define(graphs->latest, &draft, name) ? known_shapes_of(graphs, graphs->latest->graph)
                                                 : NULL,
            &draft);
}
