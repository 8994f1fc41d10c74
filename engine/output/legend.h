/* A placement picture's title and legend, as the graph's label. */
#pragma once

#include "engine/output/picture.h"

/* `slowest` is a node, or ABSENT. */
void legend_write(const struct picture *picture, uint64_t slowest);
