/* The `path` of a dump: a pattern that can only name a file inside the process's folder. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Why the pattern cannot be used, or NULL. */
const char *path_problem(const char *pattern);

bool path_names_graph(const char *pattern);

/* The caller frees both results. */
char *path_expand(const char *pattern, const char *program, uint64_t pid, uint64_t graph);
/* A program's name as one harmless part of a path. */
char *path_safe_name(const char *program);
