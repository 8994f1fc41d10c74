/* Runs that do like work grow slower, or a few are far slower than the rest. */
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

/* docs/questions/time.md repeats these. */
enum { COST_PERCENT = 10, FEW_COST_MIN_NS = 200000000 };

static const char *const advice[] = {
    [SLOWING_WITH_CACHE] =
        "Attention runs over the whole cache. Turn flash attention on, keep contexts shorter, or "
        "give each sequence a cache of its own (llama.cpp: -fa on, -c, --no-kv-unified).",
    [SLOWING_WITH_TIME] = "`graphtap report --from TIME` and `--to TIME` show which ops changed. "
                          "If all did, look at the machine's clock rate, heat and other load.",
    [SLOWING_IN_A_FEW] =
        "`graphtap dump -f trace --from TIME --to TIME` shows where such a run stood still."};

static void say(char **text, const struct model *model, const struct slowing *slowing)
{
    const struct course *course = slowing->course;
    struct shown since = show_time(model_since_start(model, slowing->slow.order_ns));
    heap_append(text, "%s%s%s", course->phase, course->model ? " of " : "",
                course->model ? course->model : "");
    if (slowing->kind == SLOWING_IN_A_FEW)
        heap_append(text, " had %s far slower than the usual %s; the worst began at %s and took %s",
                    show_count(slowing->runs, "run").text, show_time(slowing->fast_ns).text,
                    since.text, show_time(slowing->slow_ns).text);
    else
        heap_append(text, " went from %s to %s a run ", show_time(slowing->fast_ns).text,
                    show_time(slowing->slow_ns).text);
    if (slowing->kind == SLOWING_WITH_CACHE && slowing->fast.kv_length >= slowing->slow.kv_length)
        heap_append(text, "as attention took longer over a cache that filled up");
    else if (slowing->kind == SLOWING_WITH_CACHE)
        heap_append(text, "as the length of the cache grew from %" PRIu64 " to %" PRIu64,
                    slowing->fast.kv_length, slowing->slow.kv_length);
    if (slowing->kind == SLOWING_WITH_TIME)
        heap_append(text, "by %s after the start, for the same work", since.text);
    heap_append(text, ", which cost %s", show_time(slowing->cost_ns).text);
}

static void find(struct findings *findings, const struct report *report)
{
    static const char *const causes[] = {[SLOWING_WITH_CACHE] = "kv_length",
                                         [SLOWING_WITH_TIME] = "unknown",
                                         [SLOWING_IN_A_FEW] = "stalls"};
    EACH_ITEM (slowing, report->trends.slowings) {
        if ((slowing->kind != SLOWING_WITH_CACHE &&
             findings_explain(findings, slowing->course->phase)) ||
            slowing->cost_ns < (slowing->kind == SLOWING_IN_A_FEW ? (uint64_t)FEW_COST_MIN_NS
                                                                  : FINDING_TIME_MIN_NS) ||
            percent_of(slowing->cost_ns, slowing->course->time_ns) < COST_PERCENT)
            continue;
        struct finding *finding = findings_add(findings, slowing->cost_ns, report->totals->time_ns,
                                               advice[slowing->kind]);
        struct row *row = &finding->evidence;
        say(&finding->message, report->model, slowing);
        row_put(row, "phase", value_text(slowing->course->phase));
        row_put(row, "model", value_text(slowing->course->model));
        row_put(row, "graph", value_number(slowing->slow.graph));
        row_put(row, "cause", value_text(causes[slowing->kind]));
        row_put(row, "runs", value_number(slowing->runs));
        row_put(row, "fast_ns", value_ns(slowing->fast_ns));
        row_put(row, "slow_ns", value_ns(slowing->slow_ns));
        row_put(row, "fast_kv_length", value_number(slowing->fast.kv_length));
        row_put(row, "slow_kv_length", value_number(slowing->slow.kv_length));
        row_put(row, "start_ns",
                value_ns(model_since_start(report->model, slowing->slow.order_ns)));
    }
}

const struct finding_type finding_slows_down = {
    .kind = "slows_down", .needs_true_times = true, .find = find};
