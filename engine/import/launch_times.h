/* What a run's Vulkan or CUDA commands tell of its splits, and of fusion and overlap. */
#pragma once

#include "engine/model/run.h"

/* A split whose launches all have times lasts from the first to the last of them. */
void launch_times_find_splits(struct run *run);
/* Once the nodes have their commands' times. */
void launch_times_mark_nodes(struct run *run);
