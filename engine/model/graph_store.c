#include "engine/model/graph_store.h"

#include <utlist.h>

/* So many keys are remembered after their graphs have gone. */
enum { REMEMBERED_MAX = 1 << 16, ID_RECORD_BYTES_MAX = WIRE_HEAD_BYTES + 2 * WIRE_NUMBER_MAX };

static void entry_fini(struct graph_entry *entry)
{
    graph_free(entry->graph);
}

void graph_store_fini(struct graph_store *store)
{
    HASH_TABLE_FREE(store->entries, entry_fini);
    free(store->free_slots.items);
}

void graph_entry_hold(struct graph_entry *entry)
{
    if (entry->holders++ || !entry->list)
        return;
    DL_DELETE(*entry->list, entry);
    entry->store->without_graph_count -= !entry->graph;
    entry->list = NULL;
}

void graph_entry_release(struct graph_entry *entry)
{
    if (!entry || --entry->holders)
        return;
    struct graph_store *store = entry->store;
    entry->list = !entry->graph     ? &store->without_graph
                  : entry->runs > 1 ? &store->used_often
                                    : &store->used_once;
    DL_APPEND(*entry->list, entry);
    if (!entry->graph && ++store->without_graph_count > REMEMBERED_MAX) {
        struct graph_entry *oldest = store->without_graph;
        graph_entry_hold(oldest);
        HASH_DEL(store->entries, oldest);
        free(oldest);
    }
}

static struct graph_entry *find(const struct graph_store *store, uint64_t key)
{
    struct graph_entry *entry;
    HASH_FIND(hh, store->entries, &key, sizeof key, entry);
    return entry;
}

struct graph_entry *graph_store_hold(struct graph_store *store, uint64_t key)
{
    struct graph_entry *entry = find(store, key);
    if (!entry) {
        entry = heap_new(1, sizeof *entry);
        *entry = (struct graph_entry){.store = store, .key = key, .id = store->next_id++};
        HASH_ADD(hh, store->entries, key, sizeof key, entry);
    }
    graph_entry_hold(entry);
    return entry;
}

static void retire(struct graph_store *store, struct graph_entry *entry)
{
    struct graph *graph = entry->graph;
    graph_entry_hold(entry);
    SINK_CALL(store->sink, retire, graph);
    EACH_ITEM (operand, graph->operands)
        if (operand->subgraph)
            graph_entry_release(operand->subgraph->entry);
    LIST_APPEND(store->free_slots, graph->slot);
    store->bytes -= entry->bytes;
    entry->graph = NULL;
    graph_free(graph);
    graph_entry_release(entry);
}

/* A quarter of the budget is freed at a time, since sinks may have work to do each time. */
static void make_room(struct graph_store *store, size_t bytes)
{
    if (store->bytes + bytes <= store->budget_bytes)
        return;
    while (store->bytes + bytes > store->budget_bytes / 4 * 3 &&
           (store->used_once || store->used_often))
        retire(store, store->used_once ? store->used_once : store->used_often);
}

bool graph_store_define(struct graph_entry *entry, struct graph *graph)
{
    struct graph_store *store = entry->store;
    graph_complete(graph);
    entry->bytes = graph_bytes(graph);
    make_room(store, entry->bytes);
    if (store->bytes + entry->bytes > GRAPH_STORE_BYTES_MAX) {
        graph_free(graph);
        return false;
    }
    EACH_ITEM (operand, graph->operands)
        if (operand->subgraph)
            graph_entry_hold(operand->subgraph->entry);
    store->bytes += entry->bytes;
    entry->graph = graph;
    graph->entry = entry;
    graph->id = entry->id;
    graph->slot = store->free_slots.count ? store->free_slots.items[--store->free_slots.count]
                                          : store->slot_count++;
    SINK_CALL(store->sink, graph, graph);
    return true;
}

void graph_store_reserve(struct graph_store *store, uint64_t key, uint64_t id)
{
    if (id < store->next_id || id > UINT32_MAX || find(store, key))
        return;
    store->next_id = id;
    graph_entry_release(graph_store_hold(store, key));
}

/* The table keeps the order in which the ids were given. */
struct span graph_store_encode_ids(const struct graph_store *store, uint64_t first_id)
{
    size_t count = HASH_COUNT(store->entries),
           left_out = excess_of(count, 2 * (size_t)REMEMBERED_MAX);
    uint8_t *bytes = heap_resize(NULL, count - left_out, ID_RECORD_BYTES_MAX), *end = bytes;
    size_t place = 0;
    for (const struct graph_entry *entry = store->entries; entry; entry = entry->hh.next)
        if (place++ >= left_out && entry->id >= first_id)
            end = record_graph_id_put(
                end, &(struct record_graph_id){.key = entry->key, .id = entry->id});
    return span_between(bytes, end);
}
