/* The fills of a picture. Black text stays readable on all of them. */
#pragma once

#include "engine/analysis/graph_totals.h"
#include "engine/model/model.h"

/* White if the device is ABSENT. */
const char *colour_of_device(uint64_t device);

/* From white at 0, through yellow, to orange-red at 1. It only gets darker, so it needs no sense of
 * hue. */
struct shown colour_of_heat(double heat);

/* Where the node's work is done: its kernels' device, if it has some and ggml calls it the CPU. */
uint64_t colour_device_of(const struct model *model, const struct graph_totals *sums, size_t node);
