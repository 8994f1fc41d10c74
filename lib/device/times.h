/* Reads the times of finished commands from their events, and publishes them. */
#pragma once

#include "lib/device/command.h"
#include "schemas/records.h"

enum { TIMES_BUNCH = 32, TIMES_ROWS_BYTES = WIRE_RECORD_MAX / 2 };

/* One opencl_times record in the making. It is too large for a stack. */
struct times {
    const struct device_api *api;
    struct device_clock *clock;
    uint32_t epoch;
    uint64_t sequence, start_ns; /* of the last row */
    uint8_t *end;
    struct stamps stamps[TIMES_BUNCH];
    uint8_t rows[TIMES_ROWS_BYTES], record[TIMES_ROWS_BYTES + 64];
};

void times_init(struct times *times, const struct device_api *api);
/* Takes commands up to the first that has not ended, releases their events, and returns how many.
 */
size_t times_collect(struct times *times, const struct pending *pending, size_t count);
void times_flush(struct times *times);
