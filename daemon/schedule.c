#include "daemon/schedule.h"

bool schedule_take_due(struct schedule *schedule, const struct profile *profile, uint64_t now_ns,
                       struct dump_request *request)
{
    bool any = false;
    *request = (struct dump_request){0};
    for (size_t i = 0; i < profile->dumps.count; i++) {
        const struct profile_dump *dump = profile_dump_at(profile, i);
        uint64_t *last_ns = &schedule->last_ns[i];
        *last_ns = *last_ns ? *last_ns : now_ns;
        request->due[i] = dump->when == WHEN_NEW_GRAPH
                              ? schedule->has_news
                              : dump->when == WHEN_PERIODIC && now_ns - *last_ns >= dump->every;
        *last_ns = request->due[i] ? now_ns : *last_ns;
        any |= request->due[i];
    }
    schedule->has_news = false;
    return any;
}
