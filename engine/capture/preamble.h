/* The definitions that are live at one point of a record stream. A file that begins with them, and
 * goes on from that point, stands alone. */
#pragma once

#include "engine/capture/writer.h"
#include "schemas/records.h"

struct preamble *preamble_new(void);
void preamble_free(struct preamble *preamble);

/* Moves the point past whole, valid records. */
void preamble_take(struct preamble *preamble, struct span records);

int preamble_write(const struct preamble *preamble, struct capture_writer *writer);
