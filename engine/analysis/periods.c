#include "engine/analysis/periods.h"

#include "engine/base/hash_table.h"

/* A server has rows of shapes without end, so those stop first. */
enum { SERIES_MAX = 2048, SHAPE_SERIES_MAX = 1024, FIRST_LENGTH_NS = 1000 };

struct period_series {
    struct period_sums sums;
    UT_hash_handle hh;
    uint64_t key;
    struct timed earlier, now; /* The sums at the start of the last period, and at its end. */
};

static uint64_t key_of_device(size_t device)
{
    return hash_step(ABSENT, device);
}

static struct period_series *find(const struct periods *periods, uint64_t key)
{
    struct period_series *series;
    HASH_FIND(hh, periods->series, &key, sizeof key, series);
    return series;
}

static struct period_series *series_for(struct periods *periods, uint64_t key, size_t limit)
{
    struct period_series *series = find(periods, key);
    if (!series && HASH_COUNT(periods->series) < limit) {
        series = heap_new(1, sizeof *series);
        series->key = key;
        HASH_ADD(hh, periods->series, key, sizeof key, series);
    }
    return series;
}

static void take_sum(void *context, uint64_t key, bool is_shape, uint64_t count, uint64_t time_ns)
{
    struct period_series *series =
        time_ns ? series_for(context, key, is_shape ? SHAPE_SERIES_MAX : SERIES_MAX) : NULL;
    if (series)
        series->now = (struct timed){.runs = series->now.runs + count,
                                     .time_ns = series->now.time_ns + time_ns};
}

static void close_period(struct periods *periods)
{
    for (size_t i = 0; i < periods->totals->devices.count; i++) {
        const struct device_totals *device = &periods->totals->devices.items[i];
        take_sum(periods, key_of_device(i), false, 0, device->compute_ns + device->transfer_ns);
    }
    times_visit_sums(periods->times, take_sum, periods);
    for (struct period_series *series = periods->series; series; series = series->hh.next) {
        series->sums.count[periods->count - 1] += excess_of(series->now.runs, series->earlier.runs);
        series->sums.time_ns[periods->count - 1] +=
            excess_of(series->now.time_ns, series->earlier.time_ns);
        series->earlier = series->now;
        series->now = (struct timed){0};
    }
}

static void join_pairs(struct periods *periods)
{
    for (struct period_series *series = periods->series; series; series = series->hh.next) {
        struct period_sums joined = {0};
        for (size_t i = 0; i < PERIODS_MAX; i++) {
            joined.count[i / 2] += series->sums.count[i];
            joined.time_ns[i / 2] += series->sums.time_ns[i];
            joined.longest_ns[i / 2] =
                greatest_of(joined.longest_ns[i / 2], series->sums.longest_ns[i]);
        }
        series->sums = joined;
    }
    periods->length_ns *= 2;
}

static void on_run(struct run_sink *sink, const struct run *run)
{
    struct periods *periods = (struct periods *)sink;
    if (!periods->count) {
        periods->start_ns = zero_if_absent(run->order_ns);
        periods->count = 1;
    }
    uint64_t since_ns = excess_of(zero_if_absent(run->order_ns), periods->start_ns);
    if (since_ns / periods->length_ns >= periods->count) {
        close_period(periods);
        while (since_ns / periods->length_ns >= PERIODS_MAX)
            join_pairs(periods);
        periods->count = since_ns / periods->length_ns + 1;
    }
    struct period_series *phase =
        series_for(periods, times_key_of_phase(run->graph->phase, run->graph->model), SERIES_MAX);
    if (phase)
        phase->sums.longest_ns[periods->count - 1] = greatest_of(
            phase->sums.longest_ns[periods->count - 1], zero_if_absent(run->at.time_ns));
}

static void on_end(struct run_sink *sink)
{
    if (((struct periods *)sink)->count)
        close_period((struct periods *)sink);
}

static void on_free(struct run_sink *sink)
{
    HASH_TABLE_FREE(((struct periods *)sink)->series, NO_FINI);
    free(sink);
}

struct periods *periods_new(const struct times *times, const struct totals *totals)
{
    struct periods *periods = heap_new(1, sizeof *periods);
    *periods = (struct periods){.sink = {.run = on_run, .end = on_end, .free = on_free},
                                .length_ns = FIRST_LENGTH_NS,
                                .times = times,
                                .totals = totals};
    return periods;
}

const struct period_sums *periods_of_row(const struct periods *periods, uint64_t key)
{
    const struct period_series *series = find(periods, key);
    return series ? &series->sums : NULL;
}

const struct period_sums *periods_of_device(const struct periods *periods, size_t device)
{
    return periods_of_row(periods, key_of_device(device));
}
