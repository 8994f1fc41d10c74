/* Dot, style `placement`: nodes as boxes in their device's colour, operands as ellipses, and a
 * cluster for each split. Node N is "nN" and operand N is "dN". */
#include "engine/base/escape.h"
#include "engine/base/scope.h"
#include "engine/output/colours.h"
#include "engine/output/legend.h"
#include "engine/output/phrase.h"

#include <inttypes.h>

struct drawing {
    struct picture picture;
    uint64_t slowest;
    size_t clusters;
    bool *split_was_drawn;
    bool *is_read; /* By operand. */
};

/* From the outside in. A block lies in its split if it can; else its splits lie in it. */
enum { OUTER_SPLIT, BLOCK, INNER_SPLIT, DEPTHS };

static bool is_placed(const struct drawing *drawing)
{
    return drawing->picture.job->dump->stage == STAGE_PLACED;
}

static struct shown fill_of(const struct drawing *drawing, uint64_t index)
{
    const struct picture *picture = &drawing->picture;
    const struct node_totals *node = index == ABSENT ? NULL : &picture->sums->nodes[index];
    struct shown fill = {"white"};
    if (node && picture->job->dump->color == COLOR_TIME && drawing->slowest != ABSENT &&
        node->time.runs)
        return colour_of_heat((double)node->time.time_ns /
                              (double)picture->sums->nodes[drawing->slowest].time.time_ns);
    if (node && picture->job->dump->color == COLOR_DEVICE && is_placed(drawing))
        snprintf(
            fill.text, sizeof fill.text, "%s",
            colour_of_device(colour_device_of(picture->job->totals->model, picture->sums, index)));
    return fill;
}

static void write_operand(const struct drawing *drawing, uint64_t index)
{
    static enum field fields[] = {FIELD_NUMBER, FIELD_NAME,  FIELD_TYPE,     FIELD_SHAPE,
                                  FIELD_BYTES,  FIELD_VALUE, FIELD_SUBGRAPH, FIELD_WRITTEN_BY};
    const struct picture *picture = &drawing->picture;
    const struct operand *operand = &picture->graph->operands.items[index];
    bool at_edge =
        picture_role(picture, index) == ROLE_INPUT || picture_role(picture, index) == ROLE_OUTPUT;
    fprintf(picture->out, "    d%" PRIu64 " [shape=%s, fillcolor=\"%s\", label=\"", index,
            at_edge ? "ellipse, peripheries=2" : "ellipse",
            fill_of(drawing, picture->job->dump->color == COLOR_DEVICE ? operand->producer : ABSENT)
                .text);
    picture_write_fields(picture, picture_subject(picture, SCOPE_OPERAND, index),
                         (struct field_list){fields, COUNT_OF(fields)}, "");
    fputs("\"];\n", picture->out);
}

/* An output that a node reads must stay in its cluster. Graphviz ranks a cluster as one, so an edge
 * that left it and came back would turn the rest of it upside down. */
static bool is_inner(const struct drawing *drawing, size_t operand)
{
    return picture_role(&drawing->picture, operand) != ROLE_OUTPUT || drawing->is_read[operand];
}

static void write_node(const struct drawing *drawing, uint64_t index)
{
    static const char *const looks[] = {[NODE_COMPUTE] = "",
                                        [NODE_VIEW] = "style=\"filled,dotted\", ",
                                        [NODE_COPY] = "style=\"filled,rounded\", ",
                                        [NODE_SYNC] = "style=\"filled,diagonals\", "};
    const struct picture *picture = &drawing->picture;
    const struct node *node = &picture->graph->nodes.items[index];
    fprintf(picture->out, "    n%" PRIu64 " [%s%sfillcolor=\"%s\", label=\"", index,
            looks[node->kind],
            index == drawing->slowest ? "color=\"#d00000\", penwidth=6, fontsize=14, " : "",
            fill_of(drawing, index).text);
    picture_write_fields(picture, picture_subject(picture, SCOPE_NODE, index),
                         picture->job->dump->label, "");
    struct value runs = field_value(picture_subject(picture, SCOPE_NODE, index), FIELD_RUNS);
    if (value_exists(runs))
        fprintf(picture->out, "\\nin %" PRIu64 " of %s", runs.number,
                show_count(picture->sums->runs, "run").text);
    fputs("\"];\n", picture->out);
    EACH_ITEM (output, node->outputs)
        if (picture->operands[*output] && is_inner(drawing, *output))
            write_operand(drawing, *output);
}

static void open_split(struct drawing *drawing, uint64_t index)
{
    const struct picture *picture = &drawing->picture;
    struct subject split = picture_subject(picture, SCOPE_SPLIT, index);
    struct value device = field_value(split, FIELD_DEVICE),
                 time = field_value(split, FIELD_MEAN_NS);
    bool has_time = value_exists(time) && picture->folding.split_is_whole[index] &&
                    !drawing->split_was_drawn[index];
    fprintf(picture->out, "  subgraph cluster_%" PRIu64, index);
    if (drawing->split_was_drawn[index])
        fprintf(picture->out, "_%zu", ++drawing->clusters);
    drawing->split_was_drawn[index] = true;
    fprintf(picture->out, " {\n  label=\"%" PRIu64 " [", index);
    escape_write(picture->out, value_exists(device) ? device.text : "unknown", ESCAPE_DOT);
    fprintf(picture->out,
            "]%s%s\"; labeljust=l; fontsize=14; style=solid; color=gray50; penwidth=1;\n",
            has_time ? "  " : "", has_time ? show_time(time.number).text : "");
}

static void move_to(struct drawing *drawing, uint64_t open[DEPTHS], const uint64_t wanted[DEPTHS])
{
    size_t same = 0;
    while (same < DEPTHS && open[same] == wanted[same])
        same++;
    for (size_t depth = same; depth < DEPTHS; depth++)
        fputs(open[depth] == ABSENT ? "" : "  }\n", drawing->picture.out);
    for (size_t depth = same; depth < DEPTHS; depth++) {
        open[depth] = wanted[depth];
        if (open[depth] != ABSENT && depth == BLOCK)
            picture_open_block(&drawing->picture, open[depth]);
        else if (open[depth] != ABSENT)
            open_split(drawing, open[depth]);
    }
}

static void write_nodes(struct drawing *drawing)
{
    const struct picture *picture = &drawing->picture;
    const struct folding *folding = &picture->folding;
    const struct graph *graph = picture->graph;
    uint64_t open[DEPTHS] = {ABSENT, ABSENT, ABSENT};
    EACH_ITEM (index, graph->order) {
        if (!folding_draws(folding, *index))
            continue;
        uint64_t split = is_placed(drawing) ? graph->nodes.items[*index].split : ABSENT,
                 block = folding->nodes[*index].block;
        bool is_outer = block == ABSENT || folding->blocks.items[block].split != ABSENT;
        move_to(drawing, open,
                (uint64_t[]){is_outer ? split : ABSENT, block, is_outer ? ABSENT : split});
        write_node(drawing, *index);
    }
    move_to(drawing, open, (uint64_t[]){ABSENT, ABSENT, ABSENT});
    for (size_t i = 0; i < graph->operands.count; i++) {
        const struct operand *operand = &graph->operands.items[i];
        if (picture->operands[i] &&
            (operand->producer == ABSENT || !folding_draws(folding, operand->producer) ||
             !is_inner(drawing, i)))
            write_operand(drawing, i);
    }
}

static void write_edge(const struct picture *picture, const struct picture_edge *edge)
{
    const struct operand *operand = &picture->graph->operands.items[edge->operand];
    const struct node *writer =
        operand->producer == ABSENT ? NULL : &picture->graph->nodes.items[operand->producer];
    bool is_direct = !picture->operands[edge->operand];
    if (is_direct && (!writer || !folding_draws(&picture->folding, operand->producer)))
        return;
    picture_write_edge_ends(picture, edge);
    if (is_direct && picture->dependencies.is_guess[edge->operand])
        fputs(" [style=dashed]", picture->out);
    if (edge->leads_back)
        fputs(" [constraint=false, color=gray60]", picture->out);
    uint64_t bytes = graph_extent(picture->sums, edge->operand)->bytes;
    if (picture->graph->nodes.items[edge->node].inserted && bytes != ABSENT)
        fprintf(picture->out, " [penwidth=4, color=\"#7030a0\", fontsize=14, label=\" %s\"]",
                show_bytes(bytes).text);
    fputs(";\n", picture->out);
}

static uint64_t find_slowest(const struct picture *picture)
{
    uint64_t slowest = ABSENT, most_ns = 0;
    for (size_t i = 0; i < picture->graph->nodes.count; i++) {
        if (folding_draws(&picture->folding, i) && picture->sums->nodes[i].time.time_ns > most_ns) {
            most_ns = picture->sums->nodes[i].time.time_ns;
            slowest = i;
        }
    }
    return slowest;
}

int placement_write(FILE *out, const struct dump_job *job)
{
    AUTO_FREE bool *split_was_drawn =
        heap_new(job->sums->graph->splits.count, sizeof *split_was_drawn);
    struct drawing drawing = {.split_was_drawn = split_was_drawn};
    struct picture *picture = &drawing.picture;
    picture_init(picture, out, job, job->sums, "");
    AUTO_FREE bool *is_read = heap_new(job->sums->graph->operands.count, sizeof *is_read);
    drawing.is_read = is_read;
    EACH_ITEM (edge, picture->edges)
        is_read[edge->operand] = true;
    drawing.slowest = find_slowest(picture);
    picture_open(picture);
    legend_write(picture, drawing.slowest);
    write_nodes(&drawing);
    EACH_ITEM (edge, picture->edges)
        write_edge(picture, edge);
    for (size_t i = 0; i < job->sums->graph->nodes.count; i++) {
        const struct node *node = &job->sums->graph->nodes.items[i];
        EACH_ITEM (output, node->outputs)
            if (folding_draws(&picture->folding, i) && picture->operands[*output])
                fprintf(out, "  n%zu -> d%" PRIu64 "%s;\n", i, *output,
                        picture->dependencies.is_guess[*output] ? " [style=dashed]" : "");
    }
    picture_write_orderings(picture);
    fputs("}\n", out);
    picture_fini(picture);
    return 0;
}
