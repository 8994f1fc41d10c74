/* A capture in memory that a test writes record by record. */
#pragma once

#include "engine/analysis/analysis.h"
#include "engine/capture/writer.h"

struct sample {
    int fd;
    char path[32];
    struct capture_writer *writer;
};

void sample_init(struct sample *sample);
void sample_commit(struct sample *sample, const uint8_t *end);
/* Writes the end marker. The file stays until the test's process ends. */
void sample_end(struct sample *sample);
/* Ends it and replays it. */
struct analysis *sample_analysis(struct sample *sample);
/* Replays it as it is. */
struct analysis *sample_replay(const struct sample *sample);

/* Makes every dump of the totals, for tests that only ask that this can be done. Returns the bytes.
 */
size_t sample_dump_all(const struct analysis *analysis);

#define SAMPLE_ADD(sample, name, ...)                                                \
    sample_commit(sample, record_##name##_put(capture_writer_room((sample)->writer), \
                                              &(struct record_##name){__VA_ARGS__}))

#define TEXT(literal) span_of_text(literal, SIZE_MAX)

struct rows {
    uint8_t bytes[1024];
    size_t size;
};

#define ROWS_ADD(rows, name, ...)                                                 \
    ((rows).size = (size_t)(row_##name##_put((rows).bytes + (rows).size,          \
                                             &(struct row_##name){__VA_ARGS__}) - \
                            (rows).bytes))
#define ROWS(rows) ((struct span){(rows).bytes, (rows).size})
