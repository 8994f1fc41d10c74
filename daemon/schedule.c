#include "daemon/schedule.h"

bool schedule_take_due(struct schedule *schedule, const struct profile *profile, uint64_t now_ns,
                       struct occasion *occasion)
{
    bool any = false;
    *occasion = (struct occasion){0};
    for (size_t i = 0; i < profile->dumps.count; i++) {
        const struct profile_dump *dump = profile_dump_at(profile, i);
        uint64_t *last_ns = &schedule->last_ns[i];
        *last_ns = *last_ns ? *last_ns : now_ns;
        occasion->due[i] = dump->when == WHEN_NEW_GRAPH
                               ? schedule->has_news
                               : dump->when == WHEN_PERIODIC && now_ns - *last_ns >= dump->every;
        *last_ns = occasion->due[i] ? now_ns : *last_ns;
        any |= occasion->due[i];
    }
    schedule->has_news = false;
    return any;
}
