/* What a CUDA graph holds: the launches that were captured into it, in order, each with its node.
 *
 * A replayed kernel's record names only a node of the executable graph. That is a clone of the
 * captured node, or after an update of the executable perhaps still a clone of an earlier
 * capture's. So ids lead only to a place in the order, and the launch at that place must have the
 * same name. The caller holds the driver's lock. */
#pragma once

#include "lib/device/launches.h"
#include "lib/grow.h"

struct node_id {
    uint64_t id;
    uint32_t place;
    bool is_used; /* A record has had it. */
};

struct recording {
    size_t references;
    ARRAY_OF(struct launch) launches; /* Their nodes count from the split's first. */
    ARRAY_OF(struct node_id) ids;     /* Sorted once it is bound. */
    bool is_broken;                   /* Part of it is missing, or a replay did not match it. */
};

/* NULL if memory is short. */
struct recording *recording_new(void);
void recording_release(struct recording *recording);

void recording_add(struct recording *recording, struct launch launch, uint64_t id);
void recording_add_clone(struct recording *recording, uint64_t original_id, uint64_t id);

/* From now on that executable graph runs this recording, which it takes over. With NULL, what it
 * runs is not known. */
void recording_bind(const void *executable, struct recording *recording);
struct recording *recording_of(const void *executable);

/* SIZE_MAX if the id is not known. */
size_t recording_place_of(struct recording *recording, uint64_t id);
