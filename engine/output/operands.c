/* Dot, style `operands`: every operand as an ellipse with its lifetime, type and shape, and edges
 * that carry their positions. A graph that an operand refers to is drawn in a cluster, with "gN_"
 * before its ids. */
#include "engine/base/scope.h"
#include "engine/output/heading.h"
#include "engine/output/picture.h"

#include <ctype.h>
#include <inttypes.h>

static const char *lifetime_of(const struct graph_totals *sums, size_t index)
{
    const struct operand *operand = &sums->graph->operands.items[index];
    if (operand->role == ROLE_OMITTED)
        return "NO";
    if (operand->subgraph)
        return "SUBGRAPH";
    if (operand->role != ROLE_CONSTANT)
        return NULL;
    return graph_extent(sums, index)->buffer ? "REF" : operand->value ? "COPY" : "POINTER";
}

static void write_type(FILE *out, const struct graph_totals *sums, size_t index)
{
    const struct operand *operand = &sums->graph->operands.items[index];
    size_t rank = graph_extent(sums, index)->rank;
    AUTO_FREE char *type = heap_text(operand->type ? operand->type : "");
    for (char *at = type; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    fputs(*type || rank || operand->value ? "\\n" : "", out);
    escape_write(out, type, ESCAPE_DOT);
    for (size_t i = 0; i < rank; i++)
        fprintf(out, "%c%" PRIu64, i ? 'x' : '(', shapes_dimensions(sums->shapes, index)[i]);
    fputs(rank ? ")" : "", out);
    if (operand->value) {
        fputs(" = ", out);
        escape_write(out, operand->value, ESCAPE_DOT);
    }
}

static void write_operands(const struct picture *picture)
{
    FILE *out = picture->out;
    size_t inputs = 0, outputs = 0;
    for (size_t i = 0; i < picture->graph->operands.count; i++) {
        bool is_input = picture_role(picture, i) == ROLE_INPUT,
             at_edge = is_input || picture_role(picture, i) == ROLE_OUTPUT;
        size_t number = !at_edge ? 0 : is_input ? inputs++ : outputs++;
        if (!picture->operands[i])
            continue;
        fprintf(out, "  %sd%zu [shape=ellipse, %slabel=\"%" PRIu64, picture->prefix, i,
                at_edge ? "fillcolor=black, fontcolor=white, " : "",
                graph_shown_number(&picture->graph->operand_numbers, i));
        if (at_edge)
            fprintf(out, " = %s[%zu]", is_input ? "input" : "output", number);
        if (lifetime_of(picture->sums, i))
            fprintf(out, ": %s", lifetime_of(picture->sums, i));
        write_type(out, picture->sums, i);
        fputs("\"];\n", out);
    }
}

static void write_nodes(const struct picture *picture)
{
    FILE *out = picture->out;
    uint64_t open = ABSENT;
    EACH_ITEM (index, picture->graph->order) {
        const struct node *node = &picture->graph->nodes.items[*index];
        uint64_t block = picture->folding.nodes[*index].block;
        if (!folding_draws(&picture->folding, *index))
            continue;
        fputs(block != open && open != ABSENT ? "  }\n" : "", out);
        if (block != open && block != ABSENT)
            picture_open_block(picture, block);
        open = block;
        const char *ordering =
            node->outputs.count > node->inputs.count ? "ordering=out, " : "ordering=in, ";
        fprintf(out, "  %sn%" PRIu64 " [%slabel=\"%" PRIu64 ": ", picture->prefix, *index,
                node->inputs.count > 1 || node->outputs.count > 1 ? ordering : "",
                graph_shown_number(&picture->graph->node_numbers, *index));
        escape_write(out, node->op, ESCAPE_DOT);
        picture_write_fields(picture, picture_subject(picture, SCOPE_NODE, *index),
                             picture->job->dump->label, "\\n");
        fputs("\"];\n", out);
    }
    fputs(open == ABSENT ? "" : "  }\n", out);
}

static void end_edge(FILE *out, size_t position, size_t count, bool is_uncertain)
{
    if (count > 1)
        fprintf(out, " [label=%zu]", position);
    fputs(is_uncertain ? " [style=dashed];\n" : ";\n", out);
}

static void write_edges(const struct picture *picture)
{
    const struct graph *graph = picture->graph;
    EACH_ITEM (edge, picture->edges) {
        uint64_t producer = graph->operands.items[edge->operand].producer;
        if (!picture->operands[edge->operand] &&
            (producer == ABSENT || !folding_draws(&picture->folding, producer)))
            continue;
        picture_write_edge_ends(picture, edge);
        fputs(edge->leads_back ? " [constraint=false]" : "", picture->out);
        end_edge(picture->out, edge->position, graph->nodes.items[edge->node].inputs.count, false);
    }
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];
        for (size_t k = 0; k < node->outputs.count && folding_draws(&picture->folding, i); k++) {
            if (!picture->operands[node->outputs.items[k]])
                continue;
            fprintf(picture->out, "  %sn%zu -> %sd%" PRIu64, picture->prefix, i, picture->prefix,
                    node->outputs.items[k]);
            end_edge(picture->out, k, node->outputs.count,
                     picture->dependencies.is_guess[node->outputs.items[k]]);
        }
    }
    picture_write_orderings(picture);
}

/* Writes the edges to the graphs that it refers to into `references`, and queues those that are
 * new. */
static void write_graph(const struct picture *picture, FILE *references, bool *is_queued,
                        struct numbers *queue)
{
    write_operands(picture);
    write_nodes(picture);
    write_edges(picture);
    for (size_t i = 0; i < picture->graph->operands.count; i++) {
        const struct graph *subgraph = picture->graph->operands.items[i].subgraph;
        if (!subgraph || !picture->operands[i])
            continue;
        uint64_t id = subgraph->id;
        fprintf(references,
                "  %sd%zu -> g%" PRIu64 "_top [lhead=cluster_g%" PRIu64 ", style=dotted];\n",
                picture->prefix, i, id, id);
        if (!is_queued[subgraph->slot])
            LIST_APPEND(*queue, id);
        is_queued[subgraph->slot] = true;
    }
}

int operands_write(FILE *out, const struct dump_job *job)
{
    AUTO_FREE bool *is_queued = heap_new(job->totals->model->graphs.slot_count, sizeof *is_queued);
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *references = heap_stream(&text, &size);
    struct numbers queue = {0};
    struct picture picture;
    picture_init(&picture, out, job, job->sums, "");
    picture_open(&picture);
    fputs("  label=\"", out);
    heading_write(out, job, &picture.selected, ESCAPE_DOT, "", "\\n");
    fputs("\";\n", out);
    write_graph(&picture, references, is_queued, &queue);
    picture_fini(&picture);

    for (size_t i = 0; i < queue.count; i++) {
        const struct graph_totals *sums = totals_graph(job->totals, queue.items[i]);
        const struct graph *graph = sums->graph;
        AUTO_FREE char *prefix = heap_format("g%zu_", graph->id);
        fprintf(out, "  subgraph cluster_g%zu {\n  label=\"graph %zu ", graph->id, graph->id);
        escape_write(out, graph->name ? graph->name : "", ESCAPE_DOT);
        fprintf(out, "\";\n  %stop [shape=point, style=invis];\n", prefix);
        picture_init(&picture, out, job, sums, prefix);
        write_graph(&picture, references, is_queued, &queue);
        picture_fini(&picture);
        fputs("  }\n", out);
    }
    fclose(references);
    fprintf(out, "%s}\n", text);
    free(queue.items);
    return 0;
}
