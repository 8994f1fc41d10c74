/* Assembles ggml's records into graphs. */
#pragma once

#include "engine/import/attribution.h"

struct ggml_replay *ggml_replay_new(struct model *model, struct attribution *attribution);
void ggml_replay_free(struct ggml_replay *replay);

/* Ignores records of other kinds. `body` is the record as it was encoded. */
void ggml_replay_take(struct ggml_replay *replay, const struct record *record, struct span body);

/* Records are missing, and some may have changed shapes or belonged to a run in progress. */
void ggml_replay_forget_shapes(struct ggml_replay *replay);
