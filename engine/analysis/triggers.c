/* A healthy server's runs differ a hundredfold with the size of the batch, and it moves large
 * batches to other devices than small ones. So a run is only ever compared with runs of about its
 * size. */
#include "engine/analysis/triggers.h"

#include "engine/base/clocks.h"

enum { SAMPLES = 32, SAMPLES_MIN = 16, KINDS_MAX = 4096, DRIFT_TIMES = 3 };
/* A wait that ends sooner is judged with its run. */
#define HANG_MIN_NS (3 * SECOND_NS)

/* Runs that can be compared. */
struct kind {
    UT_hash_handle hh;
    uint64_t key;
    uint64_t count, times_ns[SAMPLES]; /* the latest */
    uint64_t placement;
    uint64_t usual_ns; /* The least median so far, or since it last grew too far; 0 for none. */
};

struct triggers {
    const struct profile_triggers *settings;
    struct kind *by_time, *by_placement;
    uint64_t runs, longest_ns, judged_wait_ns;
};

struct triggers *triggers_new(const struct profile_triggers *settings)
{
    struct triggers *triggers = heap_new(1, sizeof *triggers);
    triggers->settings = settings;
    return triggers;
}

void triggers_free(struct triggers *triggers)
{
    if (!triggers)
        return;
    HASH_TABLE_FREE(triggers->by_time, NO_FINI);
    HASH_TABLE_FREE(triggers->by_placement, NO_FINI);
    free(triggers);
}

/* The one that has been there longest makes room. */
static struct kind *kind_for(struct kind **kinds, uint64_t key)
{
    struct kind *kind;
    HASH_FIND(hh, *kinds, &key, sizeof key, kind);
    if (kind)
        return kind;
    if (HASH_COUNT(*kinds) == KINDS_MAX) {
        kind = *kinds;
        HASH_DEL(*kinds, kind);
        free(kind);
    }
    kind = heap_new(1, sizeof *kind);
    kind->key = key;
    HASH_ADD(hh, *kinds, key, sizeof key, kind);
    return kind;
}

/* ABSENT while there are too few. Then it notes the run. */
static uint64_t median_before(struct kind *kind, const struct run *run)
{
    uint64_t sorted[SAMPLES], count = kind->count < SAMPLES ? kind->count : SAMPLES;
    memcpy(sorted, kind->times_ns, sizeof sorted);
    qsort(sorted, count, sizeof *sorted, numbers_compare);
    kind->times_ns[kind->count++ % SAMPLES] = run->at.time_ns;
    return count < SAMPLES_MIN ? ABSENT : sorted[count / 2];
}

static bool has_moved(struct triggers *triggers, const struct run *run)
{
    const struct graph *graph = run->graph;
    uint64_t placement = graph->placement;
    uint64_t key =
        hash_text(graph->batch == BATCH_SINGLE ? 0 : run->shapes->size + 1, graph->topology);
    struct kind *kind = kind_for(&triggers->by_placement, key);
    bool moved = kind->placement && kind->placement != placement;
    kind->placement = placement;
    return moved;
}

/* A slow rise never sets one run apart from the latest. The margin is for all of those together. */
static char *judge_drift(struct kind *kind, const struct run *run, uint64_t median_ns,
                         uint64_t margin_ns)
{
    uint64_t usual_ns = kind->usual_ns =
        kind->usual_ns ? least_of(kind->usual_ns, median_ns) : median_ns;
    if (median_ns / DRIFT_TIMES <= usual_ns || (median_ns - usual_ns) * SAMPLES <= margin_ns)
        return NULL;
    kind->usual_ns = median_ns;
    return heap_format("the runs of graph %zu have slowed down from a median of %.3f ms to %.3f ms",
                       run->graph->id, (double)usual_ns / 1e6, (double)median_ns / 1e6);
}

char *triggers_judge(struct triggers *triggers, const struct run *run)
{
    const struct profile_triggers *settings = triggers->settings;
    uint64_t time_ns = run->at.time_ns;
    triggers->runs++;
    struct kind *kind = settings->times_median && time_ns != ABSENT
                            ? kind_for(&triggers->by_time,
                                       hash_step(run->graph->id, shapes_size_class(run->shapes)))
                            : NULL;
    uint64_t median_ns = kind ? median_before(kind, run) : ABSENT;
    if (time_ns != ABSENT)
        triggers->longest_ns =
            greatest_of(triggers->longest_ns, median_ns == ABSENT ? time_ns : median_ns);
    if (settings->events & 1U << EVENTS_PLACEMENT && !run->graph->traits->replicates_graphs &&
        has_moved(triggers, run))
        return heap_format("graph %zu ran on other devices than its topology did before",
                           run->graph->id);
    if (settings->slower_than && time_ns != ABSENT && time_ns > settings->slower_than)
        return heap_format("a run of graph %zu took %.3f ms, more than the limit of %.3f ms",
                           run->graph->id, (double)time_ns / 1e6,
                           (double)settings->slower_than / 1e6);
    if (median_ns != ABSENT && time_ns / settings->times_median > median_ns &&
        time_ns - median_ns > settings->margin)
        return heap_format("a run of graph %zu took %.3f ms, against a median of %.3f ms",
                           run->graph->id, (double)time_ns / 1e6, (double)median_ns / 1e6);
    return kind && kind->count > SAMPLES ? judge_drift(kind, run, median_ns, settings->margin)
                                         : NULL;
}

/* Which graph is running is not known yet, so the wait is compared with the slowest kind of run. */
char *triggers_judge_wait(struct triggers *triggers, struct interval wait)
{
    const struct profile_triggers *settings = triggers->settings;
    bool is_too_long = (settings->slower_than && wait.time_ns > settings->slower_than) ||
                       (settings->times_median && triggers->runs >= SAMPLES_MIN &&
                        wait.time_ns / settings->times_median > triggers->longest_ns &&
                        wait.time_ns - triggers->longest_ns > settings->margin);
    if (!is_too_long || wait.time_ns < HANG_MIN_NS || wait.start_ns == triggers->judged_wait_ns)
        return NULL;
    triggers->judged_wait_ns = wait.start_ns;
    return heap_format("the program has been waiting for a device for %.1f s",
                       (double)wait.time_ns / 1e9);
}
