/* The flight recorder's memory: the last runs' records, and the definitions from before them. */
#pragma once

#include "engine/capture/preamble.h"

enum { FLIGHT_BYTES_MAX = 64 << 20 };

struct flight *flight_new(void);
void flight_free(struct flight *flight);

/* Adds a batch, and lets go of what lies before the last `keep` records of work. */
void flight_add(struct flight *flight, struct span batch, uint64_t work, uint64_t keep);

int flight_write(const struct flight *flight, struct capture_writer *writer);
