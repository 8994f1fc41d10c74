/* A graph as the host has described it so far. */
#pragma once

#include "engine/model/build.h"

struct description {
    UT_hash_handle hh;
    uint64_t number;
    uint64_t content; /* a hash */
    bool broken;
    struct graph *draft; /* until the description ends */
    size_t size;
    LIST_OF(struct buffer) buffers;
    LIST_OF(bool) touched;    /* by operand */
    struct numbers omissions; /* nodes with an omitted input */
    struct graph *graph;

    /* The latest run. */
    bool in_run;
    struct record_api_run run;
    struct numbers times;
};

void description_begin(struct model *model, struct description *description,
                       const struct record_api_graph *record);
/* Takes a buffer, an operand or a node. */
void description_take(struct model *model, struct description *description,
                      const struct record *record);
/* `subgraph` is the graph that the record refers to, if it does. */
void description_take_detail(struct model *model, struct description *description,
                             const struct record_api_detail *detail, const struct graph *subgraph);
/* False if it is not what the record says. */
bool description_end(struct description *description, const struct record_api_end *record);
void description_fini(struct description *description);
