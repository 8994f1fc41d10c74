/* Rewrites a block of records so that it compresses better, and back. Nothing is lost. A compressor
 * finds no repeats in measured times, but each is near the same node's time in the run before. */
#pragma once

#include "schemas/wire.h"

/* The result lasts until the next call, and is empty if packing would gain nothing. */
struct span pack_records(struct span records);

struct unpacker;
struct unpacker *unpacker_new(void);
void unpacker_free(struct unpacker *unpacker);
/* The records last until the next call. False if the block is malformed. */
bool unpack_records(struct unpacker *unpacker, struct span packed, struct span *records);
