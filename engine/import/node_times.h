/* Gives a final run's nodes the times that follow from its splits and its commands. */
#pragma once

#include "engine/model/run.h"

/* `has_all_commands` says that no command which serves one of its nodes is missing. */
void node_times_derive(struct run *run, bool has_all_commands);
