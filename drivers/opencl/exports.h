/* What the exported OpenCL symbols and the dlsym() wrapper share. */
#pragma once

#include <stdbool.h>

bool exports_include(const char *name);

/* What a program that has looked `name` up and found `function` should call instead; or that. */
void *exports_stand_in(const char *name, void *function, const void *caller);
