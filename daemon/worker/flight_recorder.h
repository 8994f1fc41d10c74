/* The sink that keeps a capture's last runs, judges each by the profile's triggers, and writes
 * snapshots: snapshot-N.gtap, each a capture of its own. It tells the daemon of each. */
#pragma once

#include "daemon/worker/follow.h"
#include "engine/import/replay.h"

/* Its sink frees it. */
struct flight_recorder *flight_recorder_new(const struct model *model, int link,
                                            const struct service_options *options,
                                            const struct process *process,
                                            struct follow_start start);
/* While it is off, no trigger writes a snapshot. */
void flight_recorder_set_triggering(struct flight_recorder *recorder, bool is_triggering);

/* Gives the replay one record at a time, so that a snapshot ends with the run that set it off. */
void flight_recorder_take(struct flight_recorder *recorder, struct replay *replay,
                          struct span records);

/* Writes a snapshot for `graphtap snapshot`. */
void flight_recorder_answer(struct flight_recorder *recorder, int asker_fd);
