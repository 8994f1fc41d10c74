/* Dot, style `placement`: nodes as boxes in their device's colour, operands as ellipses, and a
 * cluster for each split. Node N is "nN" and operand N is "dN". */
#include "daemon/formats/heading.h"
#include "daemon/formats/phrase.h"
#include "daemon/formats/units.h"
#include "daemon/scope.h"

#include <inttypes.h>

/* Tints of Okabe and Ito's palette, which colour-blind readers can tell apart. */
static const char *const fills[] = {"#bbe1f6", "#f7d999", "#99d8c7", "#ebc9dc",
                                    "#f9f4b3", "#eebf99", "#99c7e0", "#d9d9d9"};

/* Graphviz polishes the layout of a large graph for minutes, so it is told to do less, or none. */
enum { LARGE_GRAPH_NODES = 200, HUGE_GRAPH_NODES = 500 };

struct picture {
    FILE *out;
    const struct dump_job *job;
    const struct graph *graph;
    struct selected selected;
};

static const char *fill_of(uint64_t device)
{
    return device == ABSENT ? "white" : fills[device % COUNT_OF(fills)];
}

static void write_label(const struct picture *picture, struct subject subject,
                        struct field_list fields)
{
    /* Stands for the line breaks within `sizes` until its text has been escaped. */
    static const char line_break[] = "\x1e";
    const char *separator = "";
    fputs("label=\"", picture->out);
    for (size_t i = 0; i < fields.count; i++) {
        enum field field = fields.items[i];
        AUTO_FREE char *text = phrase_field(subject, field, line_break);
        if (!text || (field == FIELD_NAME && subject.scope == SCOPE_NODE && i &&
                      fields.items[i - 1] == FIELD_OP &&
                      strcmp(text, picture->graph->nodes.items[subject.index].op) == 0))
            continue;
        const char *glue = i && *separator ? phrase_glue(fields.items[i - 1], field) : NULL;
        bool same_line =
            *separator &&
            (field == FIELD_SHARE || (field == FIELD_BYTES && fields.items[i - 1] == FIELD_SHAPE));
        fputs(glue ? glue : same_line ? "  " : separator, picture->out);
        fputs(field == FIELD_DEVICE ? "[" : "", picture->out);
        for (char *rest = text, *line;
             (line = strsep(&rest, field_is_for_display(field) ? line_break : ""));) {
            escape_write(picture->out, line, ESCAPE_DOT);
            fputs(rest ? "\\n" : "", picture->out);
        }
        fputs(field == FIELD_DEVICE ? "]" : "", picture->out);
        separator = "\\n";
    }
    fputc('"', picture->out);
}

static bool is_drawn(const struct picture *picture, uint64_t index)
{
    enum role role = picture->graph->operands.items[index].role;
    enum level level = picture->job->dump->level;
    return picture->selected.operands[index] && role != ROLE_OMITTED &&
           (level == LEVEL_ALL || (level == LEVEL_NON_CONSTANT && role != ROLE_CONSTANT));
}

static void write_operand(const struct picture *picture, uint64_t index, const char *indent)
{
    static enum field fields[] = {FIELD_NAME, FIELD_TYPE, FIELD_SHAPE, FIELD_BYTES};
    const struct graph *graph = picture->graph;
    const struct operand *operand = &graph->operands.items[index];
    bool at_edge = operand->role == ROLE_INPUT || operand->role == ROLE_OUTPUT;
    fprintf(picture->out, "%sd%" PRIu64 " [shape=ellipse, %sfillcolor=\"%s\", ", indent, index,
            at_edge ? "peripheries=2, " : "",
            fill_of(operand->producer == ABSENT ? ABSENT
                                                : graph->nodes.items[operand->producer].device));
    write_label(picture, (struct subject){picture->job->model, graph, SCOPE_OPERAND, index},
                (struct field_list){fields, COUNT_OF(fields)});
    fputs("];\n", picture->out);
}

static void write_node(const struct picture *picture, uint64_t index, const char *indent)
{
    static const char *const looks[] = {[NODE_COMPUTE] = "",
                                        [NODE_VIEW] = "style=\"filled,dotted\", ",
                                        [NODE_COPY] = "style=\"filled,rounded\", ",
                                        [NODE_SYNC] = "style=\"filled,diagonals\", "};
    const struct node *node = &picture->graph->nodes.items[index];
    fprintf(picture->out, "%sn%" PRIu64 " [%sfillcolor=\"%s\", ", indent, index, looks[node->kind],
            fill_of(node->device));
    write_label(picture, (struct subject){picture->job->model, picture->graph, SCOPE_NODE, index},
                picture->job->dump->label);
    fputs("];\n", picture->out);
    EACH_ITEM (output, node->outputs)
        if (is_drawn(picture, *output))
            write_operand(picture, *output, indent);
}

static void open_cluster(const struct picture *picture, uint64_t index)
{
    struct subject split = {picture->job->model, picture->graph, SCOPE_SPLIT, index};
    struct value device = field_value(split, FIELD_DEVICE),
                 time = field_value(split, FIELD_MEAN_NS);
    fprintf(picture->out, "  subgraph cluster_%" PRIu64 " {\n    label=\"%" PRIu64 " [", index,
            index);
    escape_write(picture->out, device.present ? device.text : "unknown", ESCAPE_DOT);
    fprintf(picture->out, "]%s%s\"; labeljust=l; color=gray50;\n", time.present ? "  " : "",
            time.present ? show_time(time.number).text : "");
}

static void write_nodes(const struct picture *picture)
{
    const struct graph *graph = picture->graph;
    uint64_t open = ABSENT;
    EACH_ITEM (index, graph->order) {
        uint64_t split = graph->nodes.items[*index].split;
        if (!picture->selected.nodes[*index])
            continue;
        if (split != open && open != ABSENT)
            fputs("  }\n", picture->out);
        if (split != open && split != ABSENT)
            open_cluster(picture, split);
        open = split;
        write_node(picture, *index, open == ABSENT ? "  " : "    ");
    }
    fputs(open == ABSENT ? "" : "  }\n", picture->out);
    for (size_t i = 0; i < graph->operands.count; i++) {
        uint64_t producer = graph->operands.items[i].producer;
        if (is_drawn(picture, i) && (producer == ABSENT || !picture->selected.nodes[producer]))
            write_operand(picture, i, "  ");
    }
}

static bool is_uncertain(const struct node *writer, uint64_t operand)
{
    EACH_ITEM (output, writer->may_write)
        if (*output == operand)
            return true;
    return false;
}

static void write_input_edge(const struct picture *picture, size_t index, uint64_t input)
{
    const struct node *node = &picture->graph->nodes.items[index];
    const struct operand *operand = &picture->graph->operands.items[input];
    if (is_drawn(picture, input))
        fprintf(picture->out, "  d%" PRIu64 " -> n%zu", input, index);
    else if (operand->producer != ABSENT && picture->selected.nodes[operand->producer])
        fprintf(picture->out, "  n%" PRIu64 " -> n%zu%s", operand->producer, index,
                is_uncertain(&picture->graph->nodes.items[operand->producer], input)
                    ? " [style=dashed]"
                    : "");
    else
        return;
    if (node->inserted && operand->bytes != ABSENT)
        fprintf(picture->out, " [penwidth=3, xlabel=\"%s\"]", show_bytes(operand->bytes).text);
    fputs(";\n", picture->out);
}

static void write_edges(const struct picture *picture)
{
    for (size_t i = 0; i < picture->graph->nodes.count; i++) {
        const struct node *node = &picture->graph->nodes.items[i];
        if (!picture->selected.nodes[i])
            continue;
        EACH_ITEM (input, node->inputs)
            write_input_edge(picture, i, *input);
        EACH_ITEM (earlier, node->after)
            if (picture->selected.nodes[*earlier])
                fprintf(picture->out, "  n%" PRIu64 " -> n%zu [style=dotted];\n", *earlier, i);
        EACH_ITEM (output, node->outputs)
            if (is_drawn(picture, *output))
                fprintf(picture->out, "  n%zu -> d%" PRIu64 "%s;\n", i, *output,
                        is_uncertain(node, *output) ? " [style=dashed]" : "");
    }
}

static bool has_uncertain_writes(const struct graph *graph)
{
    EACH_ITEM (node, graph->nodes)
        if (node->may_write.count)
            return true;
    return false;
}

void dot_write(FILE *out, const struct dump_job *job)
{
    struct picture picture = {out, job, job->graph,
                              select_nodes(job->model, job->graph, &job->dump->select)};
    heading_write(out, job, &picture.selected, ESCAPE_PLAIN, "// ", "\n");
    fprintf(out, "digraph graph_%zu {\n  label=\"", job->graph->id);
    heading_write(out, job, &picture.selected, ESCAPE_DOT, "", "\\n");
    fprintf(out, "a node's time is for one run on average%s\";\n",
            has_uncertain_writes(job->graph) ? "; a dashed edge means \\\"may write\\\"" : "");
    fputs("  labelloc=t; fontname=Helvetica; ranksep=0.25;\n", out);
    if (picture.selected.count > LARGE_GRAPH_NODES)
        fprintf(out, "  nslimit=%d; mclimit=0.2; splines=line;\n",
                picture.selected.count <= HUGE_GRAPH_NODES);
    fputs("  node [shape=box, style=filled, fontname=Helvetica, fontsize=10];\n"
          "  edge [fontname=Helvetica, fontsize=10];\n",
          out);
    write_nodes(&picture);
    write_edges(&picture);
    fputs("}\n", out);
    selected_fini(&picture.selected);
}
