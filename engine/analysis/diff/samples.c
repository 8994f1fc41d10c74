#include "engine/analysis/diff/samples.h"

#include "engine/base/hash_table.h"

enum {
    RUNS_MIN = 16,
    RUNS_MAX = 1024,
    TIMES_MAX = 1 << 20 /* for one graph */,
    ALL_TIMES_MAX = 1 << 26
};

static const double SHARE_THAT_MATTERS = 0.2;

struct samples {
    struct run_sink sink;
    struct graph_slots by_graph;
    size_t times; /* How many are kept in all. */
};

static size_t limit_for(const struct samples *all, const struct graph *graph)
{
    size_t limit = all->times < ALL_TIMES_MAX ? TIMES_MAX / (graph->nodes.count + 1) : 0;
    return greatest_of(RUNS_MIN, least_of(limit, RUNS_MAX));
}

/* A reservoir: every run is as likely to be kept. */
static void on_run(struct run_sink *sink, const struct run *run)
{
    struct samples *all = (struct samples *)sink;
    void **own = graph_slot(&all->by_graph, run->graph);
    struct run_sample *sample = *own ? *own : (*own = heap_new(1, sizeof *sample));
    size_t nodes = run->graph->nodes.count, place = sample->count;
    uint64_t number = sample->seen++;
    if (number == sample->count && number < limit_for(all, run->graph)) {
        LIST_APPEND(*sample,
                    (struct sampled_run){
                        .nodes_ns = heap_new(nodes + run->graph->splits.count, sizeof(float))});
        all->times += nodes;
    } else if ((place = hash_step(1, number) % (number + 1)) >= sample->count) {
        return;
    }
    struct sampled_run *kept = &sample->items[place];
    kept->number = number;
    kept->tokens = run->tokens;
    kept->is_first = !run->number;
    kept->units = 1;
    kept->size_class = shapes_size_class(run->shapes);
    kept->time_ns = (float)run_time_ns(run);
    for (size_t i = 0; i < nodes; i++)
        kept->nodes_ns[i] = (float)zero_if_absent(run->nodes[i].at.time_ns);
    for (size_t i = 0; i < run->graph->splits.count; i++)
        kept->nodes_ns[nodes + i] = (float)zero_if_absent(run->splits[i].remainder_ns);
}

static void sample_free(struct run_sample *sample)
{
    if (!sample)
        return;
    EACH_ITEM (run, *sample)
        free(run->nodes_ns);
    free(sample->items);
    free(sample);
}

static void on_retire(struct run_sink *sink, const struct graph *graph)
{
    struct samples *all = (struct samples *)sink;
    struct run_sample *sample = graph_slot_take(&all->by_graph, graph);
    all->times -= sample ? sample->count * graph->nodes.count : 0;
    sample_free(sample);
}

static int compare_numbers(const void *left, const void *right)
{
    return order_of(((const struct sampled_run *)left)->number,
                    ((const struct sampled_run *)right)->number);
}

static void on_end(struct run_sink *sink)
{
    EACH_ITEM (sample, ((struct samples *)sink)->by_graph)
        if (*sample)
            LIST_SORT(*(struct run_sample *)*sample, compare_numbers);
}

static void on_free(struct run_sink *sink)
{
    struct samples *all = (struct samples *)sink;
    EACH_ITEM (sample, all->by_graph)
        sample_free(*sample);
    free(all->by_graph.items);
    free(all);
}

struct samples *samples_new(void)
{
    struct samples *all = heap_new(1, sizeof *all);
    all->sink =
        (struct run_sink){.run = on_run, .retire = on_retire, .end = on_end, .free = on_free};
    return all;
}

struct run_sample *samples_of(struct samples *all, const struct graph *graph)
{
    return graph_slot_get(&all->by_graph, graph);
}

static double share_of(const struct run_sample *samples, uint64_t size_class)
{
    double own = 0, all = 0;
    EACH_ITEM (run, *samples) {
        if (run->is_first && samples->count > 1)
            continue;
        all += run->time_ns + 1;
        own += run->size_class == size_class ? run->time_ns + 1 : 0;
    }
    return all > 0 ? own / all : 0;
}

/* The class whose lesser share is greatest. */
static uint64_t best_class(const struct run_sample *a, const struct run_sample *b, double *share)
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

static struct run_sample choose(const struct run_sample *samples, uint64_t size_class)
{
    struct run_sample choice = {0};
    EACH_ITEM (run, *samples)
        if (run->size_class == size_class && (!run->is_first || samples->count == 1))
            LIST_APPEND(choice, *run);
    return choice;
}

void samples_choose_alike(const struct run_sample *a, const struct run_sample *b,
                          struct run_sample choices[2])
{
    double common_share, own_shares[2];
    uint64_t common = best_class(a, b, &common_share), own_a = best_class(a, a, &own_shares[0]),
             own_b = best_class(b, b, &own_shares[1]);
    bool matters = common_share >= SHARE_THAT_MATTERS * own_shares[0] &&
                   common_share >= SHARE_THAT_MATTERS * own_shares[1];
    choices[0] = choose(a, matters ? common : own_a);
    choices[1] = choose(b, matters ? common : own_b);
    if (!choices[0].count || !choices[1].count)
        return;
    uint64_t tokens[] = {choices[0].items->tokens, choices[1].items->tokens};
    for (size_t i = 0;
         i < 2 && tokens[0] != tokens[1] && tokens[0] != ABSENT && tokens[1] != ABSENT; i++) {
        choices[i].is_per_token = true;
        EACH_ITEM (run, choices[i])
            run->units = (float)greatest_of(zero_if_absent(run->tokens), 1);
    }
}
