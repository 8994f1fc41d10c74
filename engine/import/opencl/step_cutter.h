/* Finds the steps in a window of commands: first those of the patterns that are known, and then
 * those of new ones. */
#pragma once

#include "engine/import/opencl/pattern.h"

/* The latest comes last. All zeroes is an empty list. */
struct known_patterns {
    struct pattern **items;
    size_t count, capacity;
    size_t slots;
};

void known_patterns_fini(struct known_patterns *known);

/* How readily the commands at the end of a window are taken for a new loop. More may come, and show
 * that loop to be a part of a longer step. */
enum patience {
    PATIENCE_ALL,    /* Never. */
    PATIENCE_MUCH,   /* If it has many steps, and is still going on. */
    PATIENCE_LITTLE, /* If it is most of them. */
    PATIENCE_NONE,   /* No more will come. */
};

/* Gives the steps in their order. `continued` is the pattern of the step just before the window, or
 * NULL. The steps' patterns last until known_patterns_trim(). */
void steps_cut(struct known_patterns *known, struct stretch window, struct pattern *continued,
               enum patience patience, struct steps *steps);
void known_patterns_trim(struct known_patterns *known);
