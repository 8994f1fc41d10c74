/* Owns the graphs of a replay, gives them their ids, and keeps them within a budget of memory.
 *
 * A graph is known by a key, which its importer hashes from all that tells it from others. Beyond
 * the budget, graphs that nobody holds are retired: first those that ran once, and of each kind the
 * one that has been unused for longest. A retired graph that comes back has its old id. */
#pragma once

#include "engine/base/hash_table.h"
#include "engine/model/run_sink.h"

/* No more than this is ever held, and the runs of further graphs count as lost. */
enum { GRAPH_STORE_BYTES_MAX = 512 << 20 };

struct graph_entry {
    UT_hash_handle hh;
    struct graph_entry *prev, *next;
    struct graph_entry **list; /* The list that it waits in while nobody holds it. */
    struct graph_store *store;
    uint64_t key, id;
    struct graph *graph; /* NULL until it is defined, and after it is retired. */
    size_t holders, bytes;
    uint64_t runs; /* Its importer counts them. */
};

struct graph_store {
    struct graph_entry *entries;
    struct graph_entry *used_once, *used_often, *without_graph;
    size_t without_graph_count;
    size_t bytes, budget_bytes;
    uint64_t next_id;
    size_t slot_count;
    struct numbers free_slots;
    struct run_sink *sink; /* It is told of each graph that is defined or retired. */
};

void graph_store_fini(struct graph_store *store);

/* The entry with this key, which is added with the next id if it is new. The caller holds it. */
struct graph_entry *graph_store_hold(struct graph_store *store, uint64_t key);
void graph_entry_hold(struct graph_entry *entry);
void graph_entry_release(struct graph_entry *entry);

/* Completes the graph and takes it over. False if there is no room; it is freed then. */
bool graph_store_define(struct graph_entry *entry, struct graph *graph);

/* Gives a key the id that it had in earlier files. Ids must come in rising order. */
void graph_store_reserve(struct graph_store *store, uint64_t key, uint64_t id);
/* Encodes the latest ids from `first_id` on as graph_id records. The caller frees the bytes. */
struct span graph_store_encode_ids(const struct graph_store *store, uint64_t first_id);
