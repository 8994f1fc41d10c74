#include "daemon/series.h"

#include "engine/base/clocks.h"
#include "engine/base/escape.h"
#include "engine/base/hash_table.h"
#include "engine/base/heap.h"
#include "engine/base/numbers.h"
#include "engine/base/scope.h"

#include <inttypes.h>

enum { LABEL_BYTES_MAX = 64 };
#define UNCOLLECTED_NS (300 * SECOND_NS)

static const struct {
    const char *name, *type, *help, *labels[LABELS_MAX];
} kinds[METRIC_COUNT] = {
    {"graphtap_run_seconds",
     "histogram",
     "Length of the recorded runs.",
     {"program", "runtime", "batch", "phase"}},
    {"graphtap_tokens_total",
     "counter",
     "Tokens that the recorded runs took in.",
     {"program", "phase", "model"}},
    {"graphtap_op_seconds_total",
     "counter",
     "Time of the recorded runs by operation and device.",
     {"program", "op", "device"}},
    {"graphtap_fallback_seconds_total",
     "counter",
     "Time of nodes left on the CPU while another device is in use.",
     {"program", "op", "reason"}},
    {"graphtap_copied_bytes_total",
     "counter",
     "Bytes copied to or from a device in the recorded runs.",
     {"program", "device"}},
    {"graphtap_device_busy_seconds_total",
     "counter",
     "Time in which a device computed or transferred for the recorded runs.",
     {"program", "device"}},
    {"graphtap_lost_total",
     "counter",
     "Runs and commands that were dropped.",
     {"program", "cause"}},
    {"graphtap_buffer_bytes",
     "gauge",
     "Memory in the buffers that processes use now.",
     {"program", "device"}},
    {"graphtap_processes", "gauge", "Processes being captured.", {"program"}},
};

static const double bucket_seconds[RUN_BUCKETS] = {0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03,
                                                   0.1,    0.3,    1,     3,     10,   30};

struct series {
    UT_hash_handle hh;
    struct series_change sums;
    uint64_t program; /* A hash of its name. */
    uint64_t made_ns;
    uint64_t ended_ns; /* ABSENT while that is running. */
    char labels[];     /* as they are written */
};

size_t series_bucket_of(uint64_t time_ns)
{
    size_t bucket = 0;
    while (bucket < RUN_BUCKETS && (double)time_ns / 1e9 > bucket_seconds[bucket])
        bucket++;
    return bucket;
}

static char *labels_text(enum metric metric, const char *const labels[LABELS_MAX])
{
    char *text;
    size_t size;
    FILE *out = heap_stream(&text, &size);
    for (size_t i = 0; i < LABELS_MAX && kinds[metric].labels[i]; i++) {
        AUTO_FREE char *value = heap_format("%.*s", LABEL_BYTES_MAX,
                                            !labels     ? "other"
                                            : labels[i] ? labels[i]
                                                        : "unknown");
        fprintf(out, "%s%s=\"", i ? "," : "", kinds[metric].labels[i]);
        escape_write(out, value, ESCAPE_QUOTED);
        fputc('"', out);
    }
    fclose(out);
    return text;
}

static struct series *find(const struct series *table, const char *labels)
{
    struct series *series;
    HASH_FIND_STR((struct series *)table, labels, series);
    return series;
}

static uint64_t hash_of(const char *program)
{
    return XXH3_64bits(program, strnlen(program, LABEL_BYTES_MAX));
}

static struct series *find_or_add(struct series **table, const char *labels, const char *program)
{
    struct series *series = find(*table, labels);
    if (!series) {
        series = heap_new(1, sizeof *series + strlen(labels) + 1);
        series->program = hash_of(program);
        series->made_ns = monotonic_ns();
        series->ended_ns = ABSENT;
        memcpy(series->labels, labels, strlen(labels));
        HASH_ADD_KEYPTR(hh, *table, series->labels, strlen(labels), series);
    }
    return series;
}

static void add_change(struct series *series, const struct series_change *change)
{
    series->sums.amount += change->amount;
    for (size_t i = 0; i <= RUN_BUCKETS; i++)
        series->sums.buckets[i] += change->buckets[i];
}

static struct series *other_in(struct series **table, enum metric metric)
{
    AUTO_FREE char *labels = labels_text(metric, NULL);
    return find_or_add(table, labels, "");
}

/* A series that is so young that no collector may have had it is added to "other". */
static bool make_room(struct series **table, enum metric metric)
{
    AUTO_FREE char *other = labels_text(metric, NULL);
    struct series *oldest = *table;
    if (HASH_COUNT(*table) - (find(*table, other) != NULL) < SERIES_OF_A_METRIC_MAX - 1)
        return true;
    for (struct series *series = *table; series; series = series->hh.next)
        oldest = series->ended_ns < oldest->ended_ns ? series : oldest;
    if (oldest->ended_ns == ABSENT)
        return false;
    if (monotonic_ns() - oldest->made_ns < UNCOLLECTED_NS)
        add_change(other_in(table, metric), &oldest->sums);
    HASH_DEL(*table, oldest);
    free(oldest);
    return true;
}

void series_add(struct series_set *set, struct series_set *kept, enum metric metric,
                const char *const labels[LABELS_MAX], const struct series_change *change)
{
    struct series **table = &set->by_metric[metric], **kept_table = &kept->by_metric[metric];
    AUTO_FREE char *own = labels_text(metric, labels);
    if (find(*kept_table, own) || make_room(kept_table, metric)) {
        find_or_add(kept_table, own, labels[0]);
        add_change(find_or_add(table, own, labels[0]), change);
    } else {
        other_in(kept_table, metric);
        add_change(other_in(table, metric), change);
    }
}

void series_note_end(struct series_set *kept, const char *program, uint64_t ended_ns)
{
    uint64_t hash = hash_of(program);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        for (struct series *series = kept->by_metric[metric]; series; series = series->hh.next)
            series->ended_ns = series->program == hash ? ended_ns : series->ended_ns;
}

void series_expire(struct series_set *kept, uint64_t before_ns)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        for (struct series *series = kept->by_metric[metric], *next; series; series = next) {
            next = series->hh.next;
            if (series->ended_ns >= before_ns)
                continue;
            HASH_DEL(kept->by_metric[metric], series);
            free(series);
        }
    }
}

static void write_histogram(FILE *out, const char *name, const struct series *series)
{
    uint64_t count = 0;
    for (size_t i = 0; i < RUN_BUCKETS; i++)
        fprintf(out, "%s_bucket{%s,le=\"%g\"} %" PRIu64 "\n", name, series->labels,
                bucket_seconds[i], count += series->sums.buckets[i]);
    count += series->sums.buckets[RUN_BUCKETS];
    fprintf(out, "%s_bucket{%s,le=\"+Inf\"} %" PRIu64 "\n", name, series->labels, count);
    fprintf(out, "%s_sum{%s} %.9f\n%s_count{%s} %" PRIu64 "\n", name, series->labels,
            (double)series->sums.amount / 1e9, name, series->labels, count);
}

void series_write(FILE *out, const struct series_set *kept, const struct series_set *more)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        const char *name = kinds[metric].name;
        fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, kinds[metric].help, name,
                kinds[metric].type);
        for (const struct series *series = kept->by_metric[metric]; series;
             series = series->hh.next) {
            const struct series *added = find(more->by_metric[metric], series->labels);
            uint64_t amount = series->sums.amount + (added ? added->sums.amount : 0);
            if (metric == METRIC_RUN_SECONDS)
                write_histogram(out, name, series);
            else if (strstr(name, "seconds"))
                fprintf(out, "%s{%s} %.9f\n", name, series->labels, (double)amount / 1e9);
            else
                fprintf(out, "%s{%s} %" PRIu64 "\n", name, series->labels, amount);
        }
    }
}

void series_set_fini(struct series_set *set)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        HASH_TABLE_FREE(set->by_metric[metric], NO_FINI);
}
