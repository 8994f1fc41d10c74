/* Text, style `folded`: a graph on a few screens. Repeats that are alike are listed once, views are
 * left out, and long names are cut. */
#include "engine/analysis/folding.h"
#include "engine/output/heading.h"
#include "engine/output/phrase.h"
#include "engine/output/render/grid.h"
#include "engine/output/render/terminal_text.h"

#include <inttypes.h>

/* docs/dumps.md repeats the first two. The widths leave room for the other columns. */
enum { LINE_WIDTH = 120, LINES_MAX = 200, OTHER_LINES = 7 };
enum { OP_WIDTH = 17, NAME_WIDTH = 20, READS_WIDTH = 13, RESULT_WIDTH = 19, DEVICE_WIDTH = 10 };

struct listing {
    const struct dump_job *job;
    struct folding folding;
    struct grid grid;
    bool offloads, has_fallback, has_shared_time, has_serialized;
    uint64_t last_shared; /* The node that shows the time of the last split that was timed whole. */
};

static struct subject subject_in(const struct listing *listing, enum scope scope, size_t index)
{
    return subject_of(listing->job->totals, &listing->folding.sums, scope, index);
}

static void add_cut(struct grid *grid, char *text, int width)
{
    grid_add(grid, text ? text_cut(text, width) : NULL);
    free(text);
}

static uint64_t shown_number(const struct listing *listing, size_t node)
{
    return graph_shown_number(&listing->folding.graph->node_numbers, node);
}

static char *reads_of(const struct listing *listing, const struct node *node)
{
    const struct folding *folding = &listing->folding;
    char *text = NULL;
    EACH_ITEM (input, node->inputs) {
        uint64_t producer = folding->graph->operands.items[folding->sources[*input]].producer;
        if (producer != ABSENT && !folding->nodes[producer].hidden &&
            &folding->graph->nodes.items[producer] != node)
            heap_append(&text, "%s@%" PRIu64, text ? " " : "",
                        shown_number(listing, folding->nodes[producer].stands_as));
    }
    return text;
}

static void add_time(struct listing *listing, size_t index)
{
    const struct graph_totals *sums = &listing->folding.sums;
    const struct node *nodes = sums->graph->nodes.items;
    const struct node_totals *own = &sums->nodes[index];
    bool is_shared = node_shares_split(own);
    struct timed time = is_shared ? sums->splits[nodes[index].split].time : own->time;
    uint64_t owner = own->timing == TIMING_FUSED ? own->fused_into
                     : is_shared && listing->last_shared != ABSENT &&
                             nodes[listing->last_shared].split == nodes[index].split
                         ? listing->last_shared
                         : ABSENT;
    if (is_shared && owner == ABSENT)
        listing->last_shared = index;
    listing->has_shared_time |= owner != ABSENT;
    listing->has_serialized |= own->timing == TIMING_SERIALIZED;
    bool has_time = owner == ABSENT && time.runs;
    grid_add_right(&listing->grid, owner != ABSENT
                                       ? heap_format("in @%" PRIu64, shown_number(listing, owner))
                                   : has_time ? heap_text(show_time(time.time_ns / time.runs).text)
                                              : NULL);
    grid_add_right(&listing->grid,
                   has_time && sums->time.time_ns
                       ? heap_format("%.1f%%", percent_of(time.time_ns, sums->time.time_ns))
                       : NULL);
}

static void add_node(struct listing *listing, size_t index)
{
    const struct node *node = &listing->folding.graph->nodes.items[index];
    struct subject subject = subject_in(listing, SCOPE_NODE, index);
    struct grid *grid = &listing->grid;
    AUTO_FREE char *type = phrase_field(subject, FIELD_TYPE, ""),
                   *shape = phrase_field(subject, FIELD_SHAPE, ""),
                   *device = phrase_field(subject, FIELD_DEVICE, "");
    bool is_fallback = listing->offloads && value_exists(field_value(subject, FIELD_FALLBACK));
    listing->has_fallback |= is_fallback;
    grid_add(grid,
             heap_format("%s@%" PRIu64, listing->folding.nodes[index].block == ABSENT ? "" : "| ",
                         shown_number(listing, index)));
    add_cut(grid, heap_text(node->op), OP_WIDTH);
    add_cut(grid, phrase_field(subject, FIELD_NAME, ""), NAME_WIDTH);
    add_cut(grid, reads_of(listing, node), READS_WIDTH);
    add_cut(grid, type || shape ? heap_format("%s%s", type ? type : "", shape ? shape : "") : NULL,
            RESULT_WIDTH);
    add_cut(grid, device ? heap_format("%s%s", is_fallback ? "!" : "", device) : NULL,
            DEVICE_WIDTH);
    add_time(listing, index);
    grid_end_row(grid);
}

static void add_block(struct listing *listing, const struct block *block)
{
    const struct timed *all = &listing->folding.sums.time;
    char *text = phrase_block(block);
    if (block->time_ns && all->time_ns)
        heap_append(&text, "; %s together, %.1f%%", show_time(block->time_ns / all->runs).text,
                    percent_of(block->time_ns, all->time_ns));
    grid_add_line(&listing->grid, text);
}

static uint64_t cost_of(const struct folding *folding, size_t node)
{
    const struct node_totals *own = &folding->sums.nodes[node];
    return node_shares_split(own)
               ? folding->sums.splits[folding->graph->nodes.items[node].split].time.time_ns
               : own->time.time_ns;
}

/* The nodes that are listed cost at least this much. */
static uint64_t least_cost(const struct folding *folding, size_t nodes_max)
{
    struct numbers costs = {0};
    for (size_t i = 0; i < folding->graph->nodes.count; i++)
        if (folding_draws(folding, i))
            LIST_APPEND(costs, cost_of(folding, i));
    LIST_SORT(costs, numbers_compare);
    uint64_t least_ns =
        nodes_max && costs.count > nodes_max ? costs.items[costs.count - nodes_max] : 0;
    free(costs.items);
    return least_ns;
}

/* Returns how many nodes it has listed. */
static size_t add_nodes(struct listing *listing, size_t lines)
{
    const struct folding *folding = &listing->folding;
    size_t nodes_max = lines - least_of(folding->blocks.count, lines / 2), listed = 0;
    uint64_t least_ns = least_cost(folding, nodes_max), block = ABSENT;
    size_t ties = nodes_max; /* Of the nodes that cost just that, only so many fit. */
    for (size_t i = 0; i < folding->graph->nodes.count; i++)
        ties -= folding_draws(folding, i) && cost_of(folding, i) > least_ns;
    EACH_ITEM (index, folding->graph->order) {
        if (!folding_draws(folding, *index) || cost_of(folding, *index) < least_ns ||
            (cost_of(folding, *index) == least_ns && !ties))
            continue;
        ties -= cost_of(folding, *index) == least_ns;
        if (folding->nodes[*index].block != block &&
            (block = folding->nodes[*index].block) != ABSENT)
            add_block(listing, &folding->blocks.items[block]);
        add_node(listing, *index);
        listed++;
    }
    return listed;
}

static void write_remarks(FILE *out, const struct listing *listing, size_t listed)
{
    if (listing->folding.blocks.count)
        fputs(
            "; Nodes behind | stand for each of their repeats, and have the summed times of all.\n",
            out);
    if (listing->has_shared_time)
        fputs("; \"in @N\" marks a node that was timed together with node N.\n", out);
    if (listing->has_serialized)
        fputs("; Nodes were serialized to be timed, so they are slower than without graphtap.\n",
              out);
    if (listing->has_fallback)
        fputs("; ! marks a node that fell back to the CPU.\n", out);
    if (listed < listing->folding.drawn)
        fprintf(out, "; The %zu nodes that took the least time are left out.\n",
                listing->folding.drawn - listed);
    fputs("; Times are for one run on average. `graphtap dump --style ssa` lists every node and "
          "operand in full.\n",
          out);
}

int folded_write(FILE *out, const struct dump_job *job)
{
    static const struct column columns[] = {{"node"},
                                            {"op"},
                                            {"name"},
                                            {"reads"},
                                            {"result"},
                                            {"device"},
                                            {"time", NULL, true},
                                            {"share", NULL, true},
                                            {0}};
    AUTO(selected_fini) struct selected selected = select_nodes(job->totals, job->sums, job->dump);
    struct listing listing = {
        .job = job,
        .folding =
            folding_new(job->sums, &selected,
                        (struct fold_options){.repeats = true, .views = true, .placement = true}),
        .last_shared = ABSENT};
    EACH_ITEM (split, job->sums->graph->splits)
        listing.offloads |= model_is_offload_device(job->totals->model, split->device);
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *draft = heap_stream(&text, &size);
    heading_write(draft, job, &selected, ESCAPE_PLAIN, "; ", "\n");
    fflush(draft);
    size_t heading_lines = least_of(text_count_lines(text, LINE_WIDTH), LINES_MAX / 2);
    grid_add_titles(&listing.grid, columns);
    size_t listed = add_nodes(&listing, LINES_MAX - OTHER_LINES - heading_lines);
    grid_write(&listing.grid, draft, "");
    write_remarks(draft, &listing, listed);
    fclose(draft);
    text_write_wrapped(out, text, LINE_WIDTH);
    folding_fini(&listing.folding);
    return 0;
}
