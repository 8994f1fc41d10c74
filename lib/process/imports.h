/* Redirects the calls that one loaded object makes to a function of another. Unlike an export of
 * the preload, that is invisible to the rest of the process. */
#pragma once

#include <stdbool.h>

/* `code` is any address in the object. Returns the function that it would have called; NULL if it
 * does not import that name, or its table cannot be changed. */
void *imports_find(const void *code, const char *name);
bool imports_replace(const void *code, const char *name, void *replacement);
