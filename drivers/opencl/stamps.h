/* Reads the times of finished commands from their events, for lib/device. */
#pragma once

#include "lib/device/command.h"

extern const struct device_api opencl_api;

/* Has the backlog harvested when the event ends. It takes over a reference to the event. */
void stamps_harvest_after(void *event, struct backlog *backlog);
