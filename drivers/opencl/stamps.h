/* Reads the times of finished commands from their events, for lib/device. */
#pragma once

#include "lib/device/command.h"

extern const struct device_api opencl_api;
