#include "engine/analysis/diff/samples.h"

#include "engine/analysis/runs.h"
#include "engine/base/hash_table.h"

enum { RUNS_MIN = 16, RUNS_MAX = 1024, TIMES_MAX = 1 << 20 /* for one graph */ };

static const double SHARE_THAT_MATTERS = 0.2;

struct samples *samples_new(const struct model *model)
{
    return heap_new(model->graphs.count, sizeof(struct samples));
}

void samples_free(struct samples *all, const struct model *model)
{
    for (size_t i = 0; i < model->graphs.count; i++) {
        EACH_ITEM (run, all[i])
            free(run->nodes_ns);
        free(all[i].items);
    }
    free(all);
}

struct samples *samples_want(struct samples *all, const struct model *model,
                             const struct graph *graph)
{
    struct samples *samples = &all[model_graph_place(model, graph->id)];
    size_t limit = TIMES_MAX / (graph->nodes.count + 1);
    samples->limit = limit < RUNS_MIN ? RUNS_MIN : limit > RUNS_MAX ? RUNS_MAX : limit;
    return samples;
}

/* A reservoir: every run is as likely to be kept. */
static void take_run(void *all, const struct settled_run *run)
{
    struct samples *samples = (struct samples *)all + run->place;
    size_t nodes = run->graph->nodes.count,
           slot = run->number < samples->limit ? samples->count
                                               : hash_step(1, run->number) % (run->number + 1);
    if (slot >= samples->limit || slot > samples->count)
        return;
    if (slot == samples->count)
        LIST_APPEND(*samples, (struct sampled_run){.nodes_ns = heap_new(nodes, sizeof(float))});
    struct sampled_run *kept = &samples->items[slot];
    *kept = (struct sampled_run){run->number, runs_size_class(run->size), 0, kept->nodes_ns};
    for (size_t i = 0; i < nodes; i++) {
        uint64_t time_ns = run->nodes[i].at.time_ns;
        kept->time_ns += kept->nodes_ns[i] = time_ns == ABSENT ? 0 : (float)time_ns;
    }
    if (run->at.time_ns != ABSENT)
        kept->time_ns = (float)run->at.time_ns;
}

static int compare_numbers(const void *left, const void *right)
{
    return order_of(((const struct sampled_run *)left)->number,
                    ((const struct sampled_run *)right)->number);
}

int samples_take(struct samples *all, const struct model *model)
{
    int result = runs_each(model, take_run, all);
    for (size_t i = 0; i < model->graphs.count; i++)
        LIST_SORT(all[i], compare_numbers);
    return result;
}

static double share_of(const struct samples *samples, uint64_t size_class)
{
    double own = 0, all = 0;
    EACH_ITEM (run, *samples) {
        all += run->time_ns + 1;
        own += run->size_class == size_class ? run->time_ns + 1 : 0;
    }
    return all > 0 ? own / all : 0;
}

/* The class whose lesser share is greatest. */
static uint64_t best_class(const struct samples *a, const struct samples *b, double *share)
{
    uint64_t best = 0;
    *share = 0;
    EACH_ITEM (run, *a) {
        if (*share > 0 && run->size_class == best)
            continue;
        double in_a = share_of(a, run->size_class), in_b = share_of(b, run->size_class);
        if (in_a > *share && in_b > *share) {
            best = run->size_class;
            *share = in_a < in_b ? in_a : in_b;
        }
    }
    return best;
}

static void keep(struct samples *samples, uint64_t size_class)
{
    size_t count = 0;
    EACH_ITEM (run, *samples) {
        if (run->size_class == size_class)
            samples->items[count++] = *run;
        else
            free(run->nodes_ns);
    }
    samples->count = count;
}

void samples_keep_alike(struct samples *a, struct samples *b)
{
    double common_share, own_shares[2];
    uint64_t common = best_class(a, b, &common_share), own_a = best_class(a, a, &own_shares[0]),
             own_b = best_class(b, b, &own_shares[1]);
    bool matters = common_share >= SHARE_THAT_MATTERS * own_shares[0] &&
                   common_share >= SHARE_THAT_MATTERS * own_shares[1];
    keep(a, matters ? common : own_a);
    keep(b, matters ? common : own_b);
}
