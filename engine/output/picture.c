#include "engine/output/picture.h"

#include "engine/base/hash_table.h"
#include "engine/base/scope.h"
#include "engine/base/units.h"
#include "engine/output/heading.h"
#include "engine/output/phrase.h"

#include <inttypes.h>

enum {
    SHAPES_WANTED_MAX = 150,
    /* Graphviz polishes the layout of a large graph for minutes, so it is told to do less, or none.
     */
    LARGE_SHAPES = 300,
    HUGE_SHAPES = 1000,
};

struct known_edge {
    UT_hash_handle hh;
    uint64_t ends[2];
};

/* Nodes that the first repeat stands for add only the edges between repeats. */
static void list_edges(struct picture *picture, size_t index, struct known_edge **known)
{
    const struct folding *folding = &picture->folding;
    const struct folded_node *reader = &folding->nodes[index];
    const struct index_list *inputs = &picture->graph->nodes.items[index].inputs;
    for (size_t i = 0; i < inputs->count; i++) {
        uint64_t producer =
            picture->graph->operands.items[folding->sources[inputs->items[i]]].producer;
        bool is_made = producer != ABSENT && !folding->nodes[producer].hidden;
        bool crosses = is_made && folding->nodes[producer].repeat != reader->repeat;
        struct picture_edge edge = {folding_operand(folding, inputs->items[i]), reader->stands_as,
                                    i};
        if ((reader->stands_as != index && !crosses) ||
            dependency_is_implied(&picture->dependencies, index, i))
            continue;
        struct known_edge *found, wanted = {.ends = {edge.operand, edge.node}};
        if (crosses && reader->block != ABSENT) {
            HASH_FIND(hh, *known, wanted.ends, sizeof wanted.ends, found);
            if (found && reader->stands_as != index)
                continue;
            if (!found) {
                *(found = heap_new(1, sizeof *found)) = wanted;
                HASH_ADD(hh, *known, ends, sizeof wanted.ends, found);
            }
        }
        edge.leads_back = is_made && folding->nodes[folding->nodes[producer].stands_as].place >=
                                         folding->nodes[edge.node].place;
        LIST_APPEND(picture->edges, edge);
    }
}

static bool is_wanted(const struct picture *picture, size_t index)
{
    const struct operand *operand = &picture->graph->operands.items[index];
    enum role role = picture_role(picture, index);
    const struct profile_dump *dump = picture->job->dump;
    if (role == ROLE_OMITTED)
        return dump->style == STYLE_OPERANDS && dump->level != LEVEL_OFF;
    if (picture->operands_in_edges && operand->producer != ABSENT &&
        !picture->folding.nodes[operand->producer].hidden &&
        (role != ROLE_OUTPUT ||
         (picture->dependencies.is_implied && picture->dependencies.is_guess[index])))
        return false;
    if (picture->state_left_out && role == ROLE_STATE)
        return false;
    return dump->level == LEVEL_ALL || (dump->level == LEVEL_NON_CONSTANT && role != ROLE_CONSTANT);
}

static void choose_operands(struct picture *picture)
{
    const struct graph *graph = picture->graph;
    memset(picture->operands, 0, graph->operands.count * sizeof *picture->operands);
    EACH_ITEM (edge, picture->edges)
        picture->operands[edge->operand] = is_wanted(picture, edge->operand);
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (folding_draws(&picture->folding, i))
            EACH_ITEM (output, graph->nodes.items[i].outputs)
                picture->operands[*output] = is_wanted(picture, *output);
    picture->shapes = picture->folding.drawn;
    for (size_t i = 0; i < graph->operands.count; i++)
        picture->shapes += picture->operands[i];
}

/* Who selects by these may well be after the views. */
static bool names_views(const struct selection *selection)
{
    EACH_ITEM (condition, *selection)
        if (condition->field == FIELD_OP || condition->field == FIELD_KIND ||
            condition->field == FIELD_INDEX)
            return true;
    return false;
}

void picture_init(struct picture *picture, FILE *out, const struct dump_job *job,
                  const struct graph_totals *sums, const char *prefix)
{
    const struct graph *graph = sums->graph;
    const struct profile_dump *dump = job->dump;
    *picture = (struct picture){
        .out = out,
        .job = job,
        .prefix = prefix,
        .graph = graph,
        .selected = select_nodes(job->totals, sums, sums == job->sums ? dump : NULL)};
    struct fold_options options = {dump->fold == FOLD_AUTO,
                                   dump->fold != FOLD_NONE && !names_views(&dump->select),
                                   dump->stage == STAGE_PLACED};
    picture->folding = folding_new(sums, &picture->selected, options);
    picture->sums = &picture->folding.sums;
    picture->operands = heap_new(graph->operands.count, sizeof *picture->operands);

    bool may_leave_out = dump->fold == FOLD_AUTO && dump->level == LEVEL_NON_CONSTANT;
    picture->dependencies = dependencies_of(
        graph, sums->shapes, may_leave_out && dump->style != STYLE_OPERANDS && !dump->select.count);

    struct known_edge *known = NULL;
    EACH_ITEM (index, graph->order)
        if (!picture->folding.nodes[*index].hidden)
            list_edges(picture, *index, &known);
    HASH_TABLE_FREE(known, NO_FINI);
    choose_operands(picture);
    picture->operands_in_edges =
        may_leave_out && (picture->dependencies.is_implied || picture->shapes > SHAPES_WANTED_MAX ||
                          picture->folding.blocks.count);
    if (picture->operands_in_edges)
        choose_operands(picture);
    picture->state_left_out = picture->operands_in_edges && picture->shapes > SHAPES_WANTED_MAX;
    if (picture->state_left_out)
        choose_operands(picture);
}

void picture_fini(struct picture *picture)
{
    selected_fini(&picture->selected);
    folding_fini(&picture->folding);
    dependencies_fini(&picture->dependencies);
    free(picture->operands);
    free(picture->edges.items);
}

void picture_open(const struct picture *picture)
{
    FILE *out = picture->out;
    heading_write(out, picture->job, &picture->selected, ESCAPE_PLAIN, "// ", "\n");
    fprintf(out,
            "digraph graph_%zu {\n  labelloc=t; fontname=Helvetica; ranksep=0.25; compound=true;\n",
            picture->graph->id);
    if (picture->shapes > LARGE_SHAPES)
        fprintf(out, "  nslimit=%d; mclimit=0.2; splines=line;\n", picture->shapes <= HUGE_SHAPES);
    fputs("  node [shape=box, style=filled, fillcolor=white, fontname=Helvetica, fontsize=10];\n"
          "  edge [fontname=Helvetica, fontsize=10];\n",
          out);
}

static bool is_left_out(const struct picture *picture, struct subject subject,
                        struct field_list fields, size_t i)
{
    enum field field = fields.items[i];
    if (subject.scope != SCOPE_NODE)
        return false;
    const struct node *node = &subject.sums->graph->nodes.items[subject.index];
    if (field == FIELD_NAME && i && fields.items[i - 1] == FIELD_OP)
        return node->name == node->op || (node->name && strcmp(node->name, node->op) == 0);
    return picture->job->dump->stage == STAGE_LOGICAL &&
           (field == FIELD_DEVICE || field == FIELD_FALLBACK || field == FIELD_SPLIT);
}

/* Wide boxes make a picture that is less tall. */
static bool shares_line(enum field previous, enum field field)
{
    return field == FIELD_SHARE || (field == FIELD_BYTES && previous == FIELD_SHAPE) ||
           (field == FIELD_NAME && previous == FIELD_OP) ||
           (field == FIELD_FALLBACK && previous == FIELD_DEVICE) ||
           (field == FIELD_TASKS && previous == FIELD_DEVICE) ||
           (field == FIELD_MEAN_NS && previous == FIELD_TASKS);
}

void picture_write_fields(const struct picture *picture, struct subject subject,
                          struct field_list fields, const char *separator)
{
    /* Stands for the line breaks within a field until its text has been escaped. */
    static const char line_break[] = "\x1e";
    bool follows = false;
    enum field previous = FIELD_TOTAL;
    for (size_t i = 0; i < fields.count; i++) {
        enum field field = fields.items[i];
        AUTO_FREE char *text = is_left_out(picture, subject, fields, i)
                                   ? NULL
                                   : phrase_field(subject, field, line_break);
        if (!text)
            continue;
        const char *glue = follows ? phrase_glue(previous, field) : NULL;
        bool same_line = follows && shares_line(previous, field);
        fputs(glue ? glue : same_line ? "  " : separator, picture->out);
        fputs(field == FIELD_DEVICE ? "[" : "", picture->out);
        for (char *rest = text, *line;
             (line = strsep(&rest, field_is_for_display(field) ? line_break : ""));) {
            escape_write(picture->out, line, ESCAPE_DOT);
            fputs(rest ? "\\n" : "", picture->out);
        }
        fputs(field == FIELD_DEVICE ? "]" : "", picture->out);
        separator = "\\n";
        follows = true;
        previous = field;
    }
}

void picture_open_block(const struct picture *picture, uint64_t number)
{
    const struct block *block = &picture->folding.blocks.items[number];
    AUTO_FREE char *title = phrase_block(block);
    const struct timed *all = &picture->sums->time;
    fprintf(picture->out, "  subgraph cluster_%sblock%" PRIu64 " {\n  label=\"%s", picture->prefix,
            number, title);
    if (block->time_ns && all->time_ns)
        fprintf(picture->out, "\\l%s together, %.1f%%", show_time(block->time_ns / all->runs).text,
                100.0 * (double)block->time_ns / (double)all->time_ns);
    fputs("\\l\"; labeljust=l; fontsize=20; style=\"filled,rounded\"; fillcolor=gray96; "
          "color=black; penwidth=2;\n",
          picture->out);
}

void picture_write_edge_ends(const struct picture *picture, const struct picture_edge *edge)
{
    bool is_drawn = picture->operands[edge->operand];
    fprintf(picture->out, "  %s%c%" PRIu64 " -> %sn%" PRIu64, picture->prefix, is_drawn ? 'd' : 'n',
            is_drawn ? edge->operand : picture->graph->operands.items[edge->operand].producer,
            picture->prefix, edge->node);
}

void picture_write_orderings(const struct picture *picture)
{
    const struct folding *folding = &picture->folding;
    for (size_t i = 0; i < picture->graph->nodes.count; i++) {
        const struct node *node = &picture->graph->nodes.items[i];
        for (size_t k = 0; k < node->after.count && folding_draws(folding, i); k++)
            if (!folding->nodes[node->after.items[k]].hidden &&
                !dependency_is_implied(&picture->dependencies, i, node->inputs.count + k))
                fprintf(picture->out, "  %sn%zu -> %sn%zu [style=dotted];\n", picture->prefix,
                        folding->nodes[node->after.items[k]].stands_as, picture->prefix, i);
    }
}
