/* A graph as the host has described it so far. */
#pragma once

#include "engine/import/importer.h"

struct description {
    UT_hash_handle hh;
    uint64_t number;
    bool broken;
    struct shapes *shapes;
    struct graph_entry *entry; /* NULL until the description ends. */

    /* These last until then. */
    struct graph *draft;
    uint64_t key; /* A hash of all but the sizes and places that can differ from run to run. */
    size_t draft_bytes;
    LIST_OF(bool) touched;    /* By operand: a node has read or written it. */
    struct numbers omissions; /* The nodes with an omitted input. */
    LIST_OF(const char *) buffer_devices;
    LIST_OF(struct graph_entry *) subgraphs;

    /* The latest run. */
    struct record_api_run record;
    struct run *run; /* NULL unless it is being put together. */
    uint64_t times_taken;
};

void description_begin(struct model *model, struct description *description,
                       const struct record_api_graph *record);
/* Takes a buffer, an operand, a node or a kernel. */
void description_take(struct import *import, struct description *description,
                      const struct record *record, struct span body);
/* `subgraph` is the graph that the record refers to, if it does. */
void description_take_detail(struct description *description,
                             const struct record_api_detail *detail, struct graph_entry *subgraph);
/* Finds or defines its graph. It is broken if it is not what the record says. */
void description_end(struct import *import, struct description *description,
                     const struct record_api_end *record);
void description_set_shape(struct description *description, const struct record_api_shape *record);
void description_fini(struct description *description);
