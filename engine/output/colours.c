#include "engine/output/colours.h"

const char *colour_of_device(uint64_t device)
{
    /* Tints of Okabe and Ito's palette, which colour-blind readers can tell apart. */
    static const char *const fills[] = {"#bbe1f6", "#f7d999", "#99d8c7", "#ebc9dc",
                                        "#f9f4b3", "#eebf99", "#99c7e0", "#d9d9d9"};
    return device == ABSENT ? "white" : fills[device % COUNT_OF(fills)];
}

struct shown colour_of_heat(double heat)
{
    struct shown colour;
    heat = heat < 1 ? heat : 1;
    double blue = heat < 0.3 ? 255 - heat / 0.3 * 135 : 120 - (heat - 0.3) / 0.7 * 40;
    snprintf(colour.text, sizeof colour.text, "#ff%02x%02x", (unsigned)(255 - heat * 140),
             (unsigned)blue);
    return colour;
}

uint64_t colour_device_of(const struct model *model, const struct graph_totals *sums, size_t node)
{
    uint64_t device = sums->graph->nodes.items[node].device;
    const struct launch_sums *kernels = &node_details_of(sums, node)->kernels;
    bool on_cpu = device != ABSENT && model->devices.items[device].kind == DEVICE_KIND_CPU;
    return on_cpu && kernels->count ? kernels->items[0].device : device;
}
