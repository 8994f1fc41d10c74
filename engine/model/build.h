/* What each runtime's part of the replay uses to build the model. */
#pragma once

#include "engine/base/hash_table.h"
#include "engine/model/model.h"

/* A hostile or endless capture must not take all memory. Runs beyond these count as lost. */
enum { MODEL_GRAPHS_MAX = 1 << 16, MODEL_SIZE_MAX = 1 << 23, MODEL_DEVICES_MAX = 1024 };

/* A copy that lasts as long as the model. Equal texts get one address. It ends at any NUL. */
const char *model_text(struct model *model, struct span text);

/* The device of this runtime and name, which is added if it is new: ggml's backends of one name are
 * one device, whichever context they belong to. ABSENT if there are too many. */
uint64_t model_device_named(struct model *model, struct device wanted);

/* NULL if a graph with so many nodes, operands and edges would break a limit. */
struct graph *model_add_graph(struct model *model, const char *runtime, size_t size);

/* Whether the profile records the run that follows `earlier` ones of its graph. */
bool model_keeps_run(const struct model *model, uint64_t earlier);

/* Its items are struct profile_kernel. */
struct section_list model_kernel_rules(const struct model *model);

void graph_free(struct graph *graph);

static inline void model_note_start(struct model *model, uint64_t start_ns)
{
    model->start_ns = start_ns < model->start_ns ? start_ns : model->start_ns;
}

/* With nothing known. */
struct node node_blank(void);
struct operand operand_blank(void);
struct buffer buffer_blank(const char *runtime, uint64_t key, uint64_t bytes);

/* Notes a run's shape among the least and greatest seen. */
void operand_note_shape(struct operand *operand, const uint64_t *shape, size_t dimensions);

/* Once all records are in: numbers the buffers, hashes the topologies, and finds the layers. */
void model_finish(struct model *model);
void topology_hash(struct graph *graph);
void layers_find(struct graph *graph);
