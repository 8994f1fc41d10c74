/* The profiles that a daemon knows, and which of them a process gets. */
#pragma once

#include <sys/socket.h>

#include "engine/base/heap.h"
#include "engine/profile/profile.h"

struct catalog_entry {
    char *name; /* for GRAPHTAP_PROFILE: the file's name without folder and suffix */
    struct profile *profile;
    char *text; /* resolved, as captures store it */
};

struct catalog {
    struct catalog_entry *items;
    size_t count, capacity;
};

/* Adds a built-in profile or a file. Mistakes go to standard error. */
int catalog_add_profile(struct catalog *catalog, const char *name_or_path);
/* The same, but a folder stands for its .yaml and .yml files in the order of their names. */
int catalog_add(struct catalog *catalog, const char *name_or_path);
/* Call it last: the built-in profiles follow those that were added. */
void catalog_complete(struct catalog *catalog);
void catalog_fini(struct catalog *catalog);

/* The profile of that name; else the first that matches the process; else the default one. */
const struct catalog_entry *catalog_choose(const struct catalog *catalog, const char *name,
                                           const char *program, const struct ucred *peer);
