/* Makes a pattern out of the stretches between the places at which steps seem to start. */
#pragma once

#include "engine/import/opencl/pattern.h"

struct lesson {
    struct pattern *pattern; /* NULL if there is none. */
    bool has_outer_step;     /* Work around its bursts has been left out of it. */
    bool hides_inner_loop;   /* Its optional slots repeat its core. */
};

/* The anchors are indices into the stretch, in rising order. `usual` runs from one of them to the
 * next, and is what they most often have between them. */
struct lesson pattern_learn(struct stretch stretch, struct numbers anchors, struct stretch usual);
