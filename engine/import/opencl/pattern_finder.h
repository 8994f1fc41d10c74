/* Chooses the loop of a stretch of commands whose steps are most likely the programmer's. */
#pragma once

#include "engine/import/opencl/pattern.h"

struct loop {
    struct pattern *pattern; /* NULL if there is none. It has no examples yet. */
    size_t steps, covered;   /* The second counts commands. */
    size_t end;              /* That of its last step. */
    bool may_be_layers;      /* Each step has memory of its own, as the layers of one network do. */
};

/* With `is_open`, more commands may follow. The caller releases the pattern. */
struct loop pattern_find(struct stretch stretch, bool is_open);
