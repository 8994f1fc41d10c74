/* Takes CUPTI's records of the kernels and copies that devices have run. */
#pragma once

#include <stdbool.h>

bool activities_register(void);
bool activities_enable(bool is_wanted);
/* Has CUPTI deliver what it holds. */
void activities_flush(bool is_forced);
