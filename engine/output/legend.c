#include "engine/output/legend.h"

#include "engine/base/scope.h"
#include "engine/output/colours.h"
#include "engine/output/heading.h"
#include "engine/output/phrase.h"

#include <inttypes.h>

#define ROW "    <tr><td align=\"left\">"
#define ROW_END "</td></tr>\n"

static void write_devices(const struct picture *picture)
{
    const struct model *model = picture->job->totals->model;
    AUTO_FREE bool *is_used = heap_new(model->devices.count, sizeof *is_used);
    for (size_t i = 0; i < picture->graph->nodes.count; i++) {
        uint64_t device = colour_device_of(model, picture->sums, i);
        if (device != ABSENT && folding_draws(&picture->folding, i))
            is_used[device] = true;
    }
    for (size_t i = 0; i < model->devices.count; i++) {
        if (!is_used[i])
            continue;
        fprintf(picture->out, "    <tr><td align=\"left\" bgcolor=\"%s\">[", colour_of_device(i));
        escape_write(picture->out, model->devices.items[i].name, ESCAPE_DOT_MARKUP);
        fputs("]" ROW_END, picture->out);
    }
}

static void write_marks(const struct picture *picture)
{
    bool may_write = false, copies = false, waits = false;
    EACH_ITEM (node, picture->graph->nodes) {
        EACH_ITEM (output, node->may_write)
            may_write |= picture->dependencies.is_guess[*output];
        copies |= node->inserted && picture->job->dump->stage == STAGE_PLACED;
        waits |= node->after.count != 0;
    }
    const struct {
        bool applies;
        const char *text;
    } marks[] = {
        {true, "a node's time is for one run on average"},
        {picture->job->dump->color == COLOR_TIME, "the darker a node, the longer it takes"},
        {picture->folding.blocks.count != 0, "a block marked xN stands for N that are alike: its "
                                             "times are their sums, its names the first one's"},
        {picture->folding.folded_views != 0, "views are folded into the edges"},
        {picture->state_left_out, "state, such as a KV cache, is not drawn"},
        {copies, "a thick edge is a copy between devices"},
        {may_write, "a dashed edge is a guess: the kernel may write that buffer, or only read it"},
        {picture->dependencies.is_implied, "edges that follow from others are left out"},
        {waits, "a dotted edge is an event that the node waits for"},
    };
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (marks[i].applies)
            fprintf(picture->out, ROW "<font point-size=\"11\">%s</font>" ROW_END, marks[i].text);
}

/* A split whose nodes have no times can hide a slower one. */
static void write_slowest_split(const struct picture *picture, uint64_t most_ns)
{
    const struct graph *graph = picture->graph;
    uint64_t slowest = ABSENT;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];
        if (node_shares_split(&picture->sums->nodes[i]) && folding_draws(&picture->folding, i) &&
            picture->sums->splits[node->split].time.time_ns > most_ns) {
            slowest = node->split;
            most_ns = picture->sums->splits[slowest].time.time_ns;
        }
    }
    if (slowest != ABSENT)
        fprintf(picture->out,
                ROW "<font color=\"#b00000\">split %" PRIu64
                    " takes %s, and its nodes were timed only together</font>" ROW_END,
                slowest, show_time(most_ns / picture->sums->splits[slowest].time.runs).text);
}

void legend_write(const struct picture *picture, uint64_t slowest)
{
    FILE *out = picture->out;
    const struct profile_dump *dump = picture->job->dump;
    fputs("  label=<<table border=\"0\" cellspacing=\"2\">\n", out);
    heading_write(out, picture->job, &picture->selected, ESCAPE_DOT_MARKUP, ROW, ROW_END);
    if (slowest != ABSENT) {
        struct subject node = picture_subject(picture, SCOPE_NODE, slowest);
        AUTO_FREE char *time = phrase_field(node, FIELD_MEAN_NS, ""),
                       *share = phrase_field(node, FIELD_SHARE, "");
        fprintf(out, ROW "<font color=\"#b00000\">slowest, in a red frame: @%" PRIu64 " ", slowest);
        escape_write(out, picture->graph->nodes.items[slowest].op, ESCAPE_DOT_MARKUP);
        fprintf(out, ", %s %s</font>" ROW_END, time, share ? share : "");
    }
    if (dump->stage == STAGE_PLACED)
        write_slowest_split(picture,
                            slowest == ABSENT ? 0 : picture->sums->nodes[slowest].time.time_ns);
    if (dump->stage == STAGE_PLACED && dump->color == COLOR_DEVICE)
        write_devices(picture);
    write_marks(picture);
    fputs("  </table>>;\n", out);
}
