/* The value of a kernel's scalar argument, as text. */
#pragma once

#include "engine/base/units.h"
#include "engine/model/run.h"

/* `type` is its name in C, or NULL. Of any other, such as a typedef, it gives the bits in
 * hexadecimal. */
struct shown scalar_show(const char *type, const struct argument *argument);
