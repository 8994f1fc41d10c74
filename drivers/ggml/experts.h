/* Counts the experts that each layer chooses. Their numbers are read just before the product that
 * uses them, so the graph is run node by node (serialize.h). */
#pragma once

#include "lib/stage.h"

struct run;

struct experts {
    struct stage records;
    const void *last_choice; /* A layer's products share one. */
    ARRAY_OF(uint8_t) choice;
};

bool experts_are_wanted(void);
/* All nodes before this one have been computed. */
void experts_count(struct run *run, size_t node);
