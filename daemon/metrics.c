#include "daemon/metrics.h"

#include "daemon/series.h"
#include "engine/base/clocks.h"
#include "engine/base/log.h"
#include "engine/base/numbers.h"
#include "engine/base/scope.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <utlist.h>

enum { DEVICES_MAX = 16 /* of one process */ };
/* So long after a program has ended, any collector has had its last figures. */
#define SERIES_LIFE_NS (3600 * SECOND_NS)
#define LAST_WRITE "graphtap_last_write_timestamp_seconds"

struct metrics {
    char *path;
    bool failed;
    struct series_set
        kept; /* The counters and histograms. Gauges are summed when the file is written. */
    struct metrics_source *sources;
};

struct metrics *metrics_new(const char *path)
{
    struct metrics *metrics = heap_new(1, sizeof *metrics);
    metrics->path = heap_text(path);
    return metrics;
}

void metrics_free(struct metrics *metrics)
{
    if (!metrics)
        return;
    series_set_fini(&metrics->kept);
    free(metrics->path);
    free(metrics);
}

bool metrics_have_sources(const struct metrics *metrics)
{
    return metrics && metrics->sources;
}

void metrics_source_init(struct metrics_source *source, struct metrics *metrics,
                         const char *program)
{
    *source = (struct metrics_source){.metrics = metrics, .program = program};
    if (!metrics)
        return;
    DL_APPEND(metrics->sources, source);
    series_note_end(&metrics->kept, program, ABSENT);
}

static void remove_source(struct metrics *metrics, struct metrics_source *source)
{
    DL_DELETE(metrics->sources, source);
    for (const struct metrics_source *other = metrics->sources; other; other = other->next)
        if (strcmp(other->program, source->program) == 0)
            return;
    series_note_end(&metrics->kept, source->program, monotonic_ns());
}

void metrics_source_fini(struct metrics_source *source)
{
    if (source->metrics)
        remove_source(source->metrics, source);
    EACH_ITEM (memory, source->memory)
        free(memory->device);
    free(source->memory.items);
}

static void set_memory(struct metrics_source *source, const char *device, uint64_t bytes)
{
    EACH_ITEM (known, source->memory) {
        if (strcmp(known->device, device) == 0) {
            known->bytes = bytes;
            return;
        }
    }
    if (source->memory.count < DEVICES_MAX)
        LIST_APPEND(source->memory,
                    (struct device_memory){.device = heap_text(device), .bytes = bytes});
}

static char *label_from(struct span text)
{
    return text.size ? heap_format("%.*s", (int)text.size, (const char *)text.data)
                     : heap_text("unknown");
}

void metrics_apply(struct metrics_source *source, const struct record_metric_change *change)
{
    if (!source->metrics || change->metric >= METRIC_COUNT)
        return;
    AUTO_FREE char *first = label_from(change->first_label),
                   *second = label_from(change->second_label),
                   *third = label_from(change->third_label);
    struct series_change sums = {.amount = change->amount};
    struct span rows = change->buckets;
    for (size_t i = 0; i <= RUN_BUCKETS && wire_get_uint(&rows, &sums.buckets[i]); i++)
        continue;
    struct series_set *kept = &source->metrics->kept;
    if (change->metric == METRIC_BUFFER_BYTES)
        set_memory(source, first, change->amount);
    else
        series_add(kept, kept, (enum metric)change->metric,
                   (const char *const[LABELS_MAX]){source->program, first, second, third}, &sums);
}

static void add_gauge(struct series_set *gauges, const struct metrics_source *source,
                      enum metric metric, const char *label, uint64_t amount)
{
    series_add(gauges, &source->metrics->kept, metric,
               (const char *const[LABELS_MAX]){source->program, label},
               &(struct series_change){.amount = amount});
}

static int write_file(const struct metrics *metrics, const struct series_set *running)
{
    AUTO_FREE char *aside = heap_format("%s.part", metrics->path);
    unlink(aside);
    int fd = open(aside, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    FILE *out = fd < 0 ? NULL : fdopen(fd, "w");
    if (!out)
        return -errno;
    fchmod(fd, 0640); /* the exporter is another user, in the daemon's group */
    series_write(out, &metrics->kept, running);
    fprintf(out,
            "# HELP " LAST_WRITE " When the daemon wrote this file.\n# TYPE " LAST_WRITE
            " gauge\n" LAST_WRITE " %.3f\n",
            (double)clock_read_ns(CLOCK_REALTIME) / 1e9);
    int result = fclose(out) != 0 || rename(aside, metrics->path) < 0 ? -errno : 0;
    if (result < 0)
        unlink(aside);
    return result;
}

void metrics_write(struct metrics *metrics)
{
    struct series_set running = {0};
    series_expire(&metrics->kept, excess_of(monotonic_ns(), SERIES_LIFE_NS));
    for (const struct metrics_source *source = metrics->sources; source; source = source->next) {
        add_gauge(&running, source, METRIC_PROCESSES, NULL, 1);
        EACH_ITEM (memory, source->memory)
            add_gauge(&running, source, METRIC_BUFFER_BYTES, memory->device, memory->bytes);
    }
    int result = write_file(metrics, &running);
    if (result < 0 && !metrics->failed)
        log_line("cannot write the metrics to %s: %s", metrics->path, strerror(-result));
    metrics->failed = result < 0;
    series_set_fini(&running);
}
