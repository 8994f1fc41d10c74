/* Hands each record to the description that it names, and counts its runs. */
#include "engine/base/scope.h"
#include "engine/import/api/api.h"
#include "engine/import/api/description.h"

enum { DESCRIPTIONS_MAX = 1 << 17 /* beyond it, the oldest is forgotten */ };

struct known_graph {
    UT_hash_handle hh;
    uint64_t content;
    struct graph *graph;
};

struct api_replay {
    struct model *model;
    struct description *descriptions;
    struct known_graph *graphs;
    size_t draft_size; /* of all that have not ended */
};

struct api_replay *api_replay_new(struct model *model)
{
    struct api_replay *replay = heap_new(1, sizeof *replay);
    replay->model = model;
    return replay;
}

void api_replay_free(struct api_replay *replay)
{
    TABLE_FREE(replay->descriptions, description_fini);
    TABLE_FREE(replay->graphs, NO_FINI);
    free(replay);
}

void api_replay_interrupt(struct api_replay *replay)
{
    for (struct description *description = replay->descriptions; description;
         description = description->hh.next) {
        description->broken |= description->draft != NULL;
        description->in_run = false;
    }
}

static struct description *find(struct api_replay *replay, uint64_t number)
{
    struct description *description;
    HASH_FIND(hh, replay->descriptions, &number, sizeof number, description);
    return description;
}

static void forget(struct api_replay *replay, struct description *description)
{
    if (!description)
        return;
    replay->draft_size -= description->draft ? description->size : 0;
    HASH_DEL(replay->descriptions, description);
    description_fini(description);
    free(description);
}

static struct description *begin(struct api_replay *replay, const struct record_api_graph *record)
{
    forget(replay, find(replay, record->graph));
    if (HASH_COUNT(replay->descriptions) == DESCRIPTIONS_MAX)
        forget(replay, replay->descriptions);
    struct description *description = heap_new(1, sizeof *description);
    description->number = record->graph;

    HASH_ADD(hh, replay->descriptions, number, sizeof description->number, description);
    description_begin(replay->model, description, record);
    return description;
}

/* A program may describe one graph again for each run. */
static void end(struct api_replay *replay, struct description *description,
                const struct record_api_end *record)
{
    struct known_graph *known;
    description->broken = !description_end(description, record);
    if (description->broken)
        return;
    replay->draft_size -= description->size;
    HASH_FIND(hh, replay->graphs, &description->content, sizeof description->content, known);
    description->graph =
        known ? known->graph : model_add_graph(replay->model, "", description->size);
    if (!known && description->graph) {
        description->draft->id = description->graph->id;
        *description->graph = *description->draft;
        *description->draft = (struct graph){0};
        known = heap_new(1, sizeof *known);
        *known = (struct known_graph){.content = description->content, description->graph};
        HASH_ADD(hh, replay->graphs, content, sizeof known->content, known);
    }
    graph_free(description->draft);
    description->draft = NULL;
}

static void describe(struct api_replay *replay, struct description *description,
                     const struct record *record, struct span body)
{
    if (record->type == RECORD_API_DETAIL) {
        const struct description *other = find(replay, record->api_detail.subgraph);
        description_take_detail(replay->model, description, &record->api_detail,
                                other ? other->graph : NULL);
        if (other && other->graph) { /* the host's number for it may differ next time */
            description->content = hash_step(
                hash_step(description->content, record->api_detail.operand), other->graph->id);
            return;
        }
    } else if (record->type != RECORD_API_GRAPH && record->type != RECORD_API_END) {
        replay->draft_size -= description->size;
        description_take(replay->model, description, record);
        replay->draft_size += description->size;
        description->broken |= replay->draft_size > MODEL_SIZE_MAX;
    }
    description->content =
        XXH3_64bits_withSeed(body.data, body.size, description->content + record->type);
    if (record->type == RECORD_API_END)
        end(replay, description, &record->api_end);
}

/* The program gives only lengths, so the nodes are laid end to end. */
static void show_run(struct watcher *watcher, const struct description *description)
{
    const struct graph *graph = description->graph;
    AUTO_FREE struct interval *splits = heap_new(graph->splits.count, sizeof *splits);
    AUTO_FREE struct node_run *nodes = heap_new(graph->nodes.count, sizeof *nodes);
    uint64_t next_ns = description->run.start_ns;
    for (size_t i = 0; i < graph->splits.count; i++)
        splits[i] = (struct interval){ABSENT, ABSENT};
    for (size_t i = 0; i < graph->nodes.count; i++) {
        uint64_t time_ns = i < description->times.count ? description->times.items[i] : ABSENT;
        nodes[i] = (struct node_run){{next_ns, time_ns}, ABSENT, ABSENT};
        next_ns += time_ns == ABSENT || next_ns == ABSENT ? 0 : time_ns;
    }
    watcher->run(watcher, &(struct graph_run){graph,
                                              description->run.thread,
                                              {description->run.start_ns, description->run.time_ns},
                                              splits,
                                              nodes});
}

static void count_run(struct model *model, struct description *description)
{
    struct graph *graph = description->graph;
    description->in_run = false;
    if (!model_keeps_run(model, graph->runs_seen++))
        return;
    graph->runs++;
    model_note_start(model, description->run.start_ns);
    if (description->run.time_ns != ABSENT)
        timed_add(&graph->time, description->run.time_ns);
    for (size_t i = 0; i < description->times.count && i < graph->nodes.count; i++) {
        if (description->times.items[i] != ABSENT) {
            graph->nodes.items[i].timing = TIMING_REPORTED;
            timed_add(&graph->nodes.items[i].time, description->times.items[i]);
        }
    }
    if (model->watcher && model->watcher->run)
        show_run(model->watcher, description);
}

/* If the last run is still not whole, the host has counted it as dropped. */
static void take_run(struct model *model, struct description *description,
                     const struct record *record)
{
    if (record->type == RECORD_API_RUN) {
        description->run = record->api_run;
        description->times.count = 0;
        description->in_run = description->run.timed_nodes <= description->graph->nodes.count;
    } else {
        struct span rows = record->api_times.times;
        for (struct row_api_times_times row;
             description->in_run && description->times.count < description->run.timed_nodes &&
             row_api_times_times_next(&rows, &row);)
            LIST_APPEND(description->times, row.time_ns);
    }
    if (description->in_run && description->times.count == description->run.timed_nodes)
        count_run(model, description);
}

bool api_replay_take(struct api_replay *replay, const struct record *record, struct span body)
{
    uint64_t number;
    if (record->type < RECORD_API_GRAPH || record->type > RECORD_API_FORGET)
        return false;
    wire_get_uint(&body, &number); /* each of these records starts with its graph */
    struct description *description =
        record->type == RECORD_API_GRAPH ? begin(replay, &record->api_graph) : find(replay, number);
    bool is_whole = description && !description->broken;
    if (record->type == RECORD_API_FORGET)
        forget(replay, description);
    else if (record->type < RECORD_API_RUN && is_whole && description->draft)
        describe(replay, description, record, body);
    else if (record->type >= RECORD_API_RUN && is_whole && description->graph)
        take_run(replay->model, description, record);
    else if (record->type == RECORD_API_RUN)
        replay->model->lost[is_whole && !description->draft ? LOSS_MODEL_LIMIT : LOSS_UNREADABLE]++;
    return true;
}
