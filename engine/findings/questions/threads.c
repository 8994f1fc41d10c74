/* Do the CPU threads work or wait? */
#include "engine/findings/questions/questions.h"

void put_pool(struct row *row, const struct report *report, const struct pool *pool)
{
    const struct pool_use *use = &pool->use;
    (void)report;
    row_put(row, "phase", value_text(pool->phase));
    row_put(row, "threads", value_number(use->threads));
    row_put(row, "usable_cpus", value_number(pool->usable_cpus));
    row_put(row, "allowed_cpus", value_number(use->cpus));
    row_put(
        row, "cpu_quota",
        value_if(use->cpu_quota != ABSENT, value_real(UNIT_NONE, (double)use->cpu_quota / 1000)));
    row_put(row, "time_ns", value_ns(use->time_ns));
    row_put(row, "busy_ns", value_if(use->busy_ns, value_ns(use->busy_ns)));
    row_put(row, "wait_ns", value_if(use->busy_ns, value_ns(use->wait_ns)));
    row_put(row, "descheduled_ns", value_ns(absent_if_zero(use->descheduled_ns)));
}

static void put_costly_node(struct row *row, const char *key, const struct report *report,
                            const struct costly_node *costly)
{
    if (!costly->sums)
        return;
    row = row_put_row(row, key);
    row_put(row, "graph", value_number(costly->sums->graph->id));
    row_put(row, "time_ns", value_ns(costly->time_ns));
    put_node(row, "node", report->model, costly->sums, costly->node);
}

void put_balance(struct row *row, const struct report *report, const struct balance *balance)
{
    const struct numbers *threads = &balance->thread_busy_ns;
    row_put(row, "phase", value_text(balance->phase));
    row_put(row, "time_ns", value_ns(balance->time_ns));
    row_put(row, "serial_nodes", value_number(balance->serial_nodes));
    row_put(row, "serial_ns", value_ns(balance->serial_ns));
    row_put(row, "imbalance_ns", value_if(balance->busy_ns, value_ns(balance->lost_ns)));
    row_put(row, "thread_busy_ns",
            value_if(threads->count, value_numbers(threads->items, threads->count)));
    put_costly_node(row, "slowest_serial", report, &balance->slowest_serial);
    put_costly_node(row, "most_waiting", report, &balance->most_waiting);
}

FILLER(fill_pool, struct pool, put_pool)
FILLER(fill_balance, struct balance, put_balance)

static void put(struct row *answers, const struct report *report)
{
    row_put_table(answers, "threads", TABLE_OF(report->threads.pools, fill_pool, report));
    row_put_table(answers, "balance", TABLE_OF(report->threads.balances, fill_balance, report));
}

static char *pool_sentence(const struct pool *pool)
{
    const struct pool_use *use = &pool->use;
    char *text = heap_format("%s: %s", pool->phase, show_count(use->threads, "thread").text);
    if (pool->usable_cpus != ABSENT)
        heap_append(&text, " on %s", words_for_cpus(pool).text);
    if (use->busy_ns)
        heap_append(&text, ", %s working and %s at barriers",
                    SHARE_TEXT(use->busy_ns, use->busy_ns + use->wait_ns),
                    SHARE_TEXT(use->wait_ns, use->busy_ns + use->wait_ns));
    else
        heap_append(&text, ", whose waiting is not seen");
    if (percent_of(use->descheduled_ns, use->time_ns) >= 1)
        heap_append(&text, "; kept off a CPU for %s of the time",
                    SHARE_TEXT(use->descheduled_ns, use->time_ns));
    return text;
}

static void say_balance(struct texts *lines, const struct balance *balance, bool in_full)
{
    const struct costly_node *serial = &balance->slowest_serial, *waiting = &balance->most_waiting;
    if (serial->sums && (in_full || balance->serial_ns * 10 > balance->time_ns))
        TEXTS_ADD(lines, "%s: %s of the time is on one thread, most in %s", balance->phase,
                  SHARE_TEXT(balance->serial_ns, balance->time_ns),
                  words_for_node(serial->sums->graph, serial->node).text);
    if (waiting->sums && (in_full || balance->lost_ns * 5 > balance->time_ns))
        TEXTS_ADD(lines, "%s: %s is spent waiting for the slowest thread, most in %s",
                  balance->phase, SHARE_TEXT(balance->lost_ns, balance->time_ns),
                  words_for_node(waiting->sums->graph, waiting->node).text);
}

static void say(struct texts *lines, const struct report *report, bool in_full)
{
    const struct thread_use *threads = &report->threads;
    EACH_ITEM (phase, threads->phases) {
        size_t said = 0;
        EACH_ITEM (pool, threads->pools)
            if (pool->phase == *phase && said++ < (in_full ? FULL_ITEMS : BRIEF_ITEMS))
                LIST_APPEND(*lines, pool_sentence(pool));
        EACH_ITEM (balance, threads->balances)
            if (balance->phase == *phase)
                say_balance(lines, balance, in_full);
    }
}

const struct question question_threads = {.topic = "threads", .put = put, .say = say};
