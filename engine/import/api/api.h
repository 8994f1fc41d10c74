/* Assembles the graphs that a program describes through graphtap.h. */
#pragma once

#include "engine/model/model.h"

struct api_replay *api_replay_new(struct model *model);
void api_replay_free(struct api_replay *replay);

/* False for a record of another kind. `body` is the record as it was encoded. */
bool api_replay_take(struct api_replay *replay, const struct record *record, struct span body);
/* Records are missing, and may have belonged to a description or a run in progress. */
void api_replay_interrupt(struct api_replay *replay);
