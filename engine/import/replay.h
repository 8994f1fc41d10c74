/* Turns a capture's blocks into one stream of runs and events. What a replay gives depends on the
 * capture alone, whether it reads a finished one or follows one as it grows. */
#pragma once

#include "engine/capture/reader.h"
#include "engine/model/model.h"

struct replay_options {
    const struct profile *given; /* If it has `kernels`, they replace the stored profile's. */
    bool keeps_order;            /* Runs come in the order of their starts, and so come later. */
};

/* The model and the sink must outlive it. */
struct replay *replay_new(struct model *model, struct run_sink *sink,
                          struct replay_options options);

/* -EXDEV if the block shows that the files are not of one capture. */
int replay_take_block(struct replay *replay, const struct capture_block *block);
/* The same in two steps. The first returns the block's records, unless they are to be passed over.
 */
struct span replay_open_block(struct replay *replay, const struct capture_block *block);
int replay_take_records(struct replay *replay, struct span records);

/* The runs and commands that have been taken, and have not reached the sink. */
uint64_t replay_held_work(const struct replay *replay);

/* Hands on what is held, ends the sink, and frees the replay. */
void replay_finish(struct replay *replay);
