/* Where does the time go within a split that a delegate runs as a whole? */
#include "engine/findings/questions/questions.h"

enum { BRIEF_KERNELS = 4 };

struct kernel_share {
    const struct graph_totals *sums;
    size_t split;
    const struct launch_sum *kernel;
    double time_ns; /* In all runs, by those that had it timed. */
};

static int compare_times(const void *left, const void *right)
{
    const struct kernel_share *a = left, *b = right;
    return (a->time_ns < b->time_ns) - (a->time_ns > b->time_ns);
}

static void say(struct texts *lines, const struct report *report, bool in_full)
{
    LIST_OF(struct kernel_share) shares = {0};
    EACH_ITEM (sums, report->totals->graphs)
        for (size_t i = 0; i < (*sums)->graph->splits.count; i++)
            EACH_ITEM (kernel, (*sums)->splits[i].kernels)
                if (kernel->time.time_ns)
                    LIST_APPEND(shares, (struct kernel_share){*sums, i, kernel,
                                                              (double)kernel->time.time_ns *
                                                                  (double)kernel->launches /
                                                                  (double)kernel->time.runs});
    LIST_SORT(shares, compare_times);
    for (size_t i = 0; i < shares.count && i < (in_full ? FULL_ITEMS : BRIEF_KERNELS); i++) {
        const struct kernel_share *share = &shares.items[i];
        uint64_t runs = greatest_of(share->sums->splits[share->split].time.runs, 1);
        TEXTS_ADD(lines, "%s: %s a run, in split %zu of graph %zu", share->kernel->name,
                  show_time((uint64_t)(share->time_ns / (double)runs)).text, share->split,
                  share->sums->graph->id);
    }
    free(shares.items);
}

const struct question question_kernels = {.topic = "kernels", .say = say};
