/* The flight recorder's memory: the last runs' records, and the definitions from before them. */
#pragma once

#include "engine/capture/preamble.h"

enum { FLIGHT_BYTES_MAX = 64 << 20 };

struct recent_records *recent_records_new(void);
void recent_records_free(struct recent_records *recent);

/* Adds a record, and lets go of what lies before the last `keep` records of work. */
void recent_records_add(struct recent_records *recent, struct span record, uint64_t work,
                        uint64_t keep);

int recent_records_write(const struct recent_records *recent, struct capture_writer *writer);
