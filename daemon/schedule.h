/* When a process that is still running has dumps due. */
#pragma once

#include "daemon/worker/dumping.h"

/* Other shapes can mean the other batch class, but a busy server changes them without end. */
enum { SHAPE_CHANGES_WATCHED = 1024 };

struct schedule {
    uint64_t
        last_ns[PROFILE_LIST_MAX]; /* for each of the profile's dumps; 0 before the first look */
    /* Only a replay can tell that a graph is new. Work that follows a definition is a sign of one.
     */
    bool has_definition, has_news;
    uint64_t shape_changes;
};

static inline void schedule_note_record(struct schedule *schedule, unsigned type)
{
    schedule->has_definition |=
        (record_traits[type].role == RECORD_ROLE_DEFINITION && record_traits[type].key_fields) ||
        (record_traits[type].role == RECORD_ROLE_ROWS &&
         schedule->shape_changes++ < SHAPE_CHANGES_WATCHED);
    if (schedule->has_definition && record_traits[type].role == RECORD_ROLE_WORK) {
        schedule->has_news = true;
        schedule->has_definition = false;
    }
}

/* False if nothing is due. What it returns counts as written. */
bool schedule_take_due(struct schedule *schedule, const struct profile *profile, uint64_t now_ns,
                       struct dump_request *request);
