/* Regions of images. */
#pragma once

#include "drivers/opencl/command.h"

/* The region as a rectangle of bytes, by the pitches that the runtime states. Keeps errno. */
extent image_region(cl_mem image, const size_t *origin, const size_t *region);
