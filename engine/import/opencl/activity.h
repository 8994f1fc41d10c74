/* Sums up what each device did, and the gaps between. Graphs cannot tell that: the gaps between
 * runs belong to none, and commands outside loops reach their graphs out of order. */
#pragma once

#include "engine/import/opencl/command.h"

struct activities *activities_new(struct model *model);
/* Commands come in the order of their enqueueing. */
void activities_add(struct activities *activities, const struct command *command);
void activities_finish(struct activities *activities);
