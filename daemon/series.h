/* Prometheus series by name and labels, bounded in number. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum metric {
    METRIC_RUN_SECONDS,
    METRIC_TOKENS,
    METRIC_OP_SECONDS,
    METRIC_FALLBACK_SECONDS,
    METRIC_COPIED_BYTES,
    METRIC_DEVICE_BUSY_SECONDS,
    METRIC_LOST,
    METRIC_BUFFER_BYTES,
    METRIC_PROCESSES,
    METRIC_COUNT
};

enum { LABELS_MAX = 4, RUN_BUCKETS = 12, SERIES_OF_A_METRIC_MAX = 256 };

struct series_set {
    struct series *by_metric[METRIC_COUNT];
};

/* The amount is in nanoseconds, bytes or things. A histogram's last bucket has no upper bound. */
struct series_change {
    uint64_t amount, buckets[RUN_BUCKETS + 1];
};

size_t series_bucket_of(uint64_t time_ns);

/* The first label is the program. At the limit, a new series takes the place of the one whose
 * program ended longest ago. If all are running, it counts under labels that all say "other".
 * `kept` decides which are within the limit. */
void series_add(struct series_set *set, struct series_set *kept, enum metric metric,
                const char *const labels[LABELS_MAX], const struct series_change *change);
/* Writes the sums of two sets. Every series of `more` is in `kept`. */
void series_write(FILE *out, const struct series_set *kept, const struct series_set *more);
/* The last process of this program has ended now; or with ABSENT, one has begun. */
void series_note_end(struct series_set *kept, const char *program, uint64_t ended_ns);
/* Removes those whose programs ended before this time. */
void series_expire(struct series_set *kept, uint64_t before_ns);
void series_set_fini(struct series_set *set);
