/* Tells, run by run, when one of a profile's triggers goes off. */
#pragma once

#include "engine/model/model.h"

struct triggers *triggers_new(const struct profile_triggers *settings);
void triggers_free(struct triggers *triggers);

/* NULL, or a sentence on what is wrong with the run, which the caller frees. */
char *triggers_judge(struct triggers *triggers, const struct run *run);
/* The same for a wait that has not ended. Each sets off at most one alarm. */
char *triggers_judge_wait(struct triggers *triggers, struct interval wait);
