#include "engine/output/trace/timeline.h"

#include "engine/base/hash_table.h"
#include "engine/base/scope.h"

#include <stdarg.h>

enum { LANES_MAX = 1024 /* of one track */, TRACK_NAME_BYTES = 384 };

struct lane {
    uint64_t id, end_ns;
};

struct track {
    UT_hash_handle hh;
    LIST_OF(struct lane) lanes;
    uint64_t id, bytes; /* These are a counter's. */
    char name[];
};

int timeline_init(struct timeline *timeline, const struct model *model,
                  const struct encoding *encoding, uint64_t events_max)
{
    /* The first two events name the groups. A thread with its process's number would be its main
     * one. */
    *timeline = (struct timeline){.model = model,
                                  .encoding = encoding,
                                  .out = tmpfile(),
                                  .events = GROUP_DEVICES,
                                  .events_max = events_max,
                                  .lanes = GROUP_DEVICES};
    return timeline->out ? 0 : -errno;
}

static void track_fini(struct track *track)
{
    free(track->lanes.items);
}

void timeline_fini(struct timeline *timeline)
{
    scope_fclose(&timeline->out);
    free(timeline->pending.items);
    HASH_TABLE_FREE(timeline->tracks, track_fini);
}

static void flush(struct timeline *timeline)
{
    if (timeline->encoding->flush)
        timeline->encoding->flush(timeline);
}

int timeline_write(struct timeline *timeline, FILE *out, const struct texts *remarks)
{
    const struct encoding *encoding = timeline->encoding;
    struct timeline frame = {.model = timeline->model, .encoding = encoding, .out = out};
    flush(timeline);
    if (fflush(timeline->out) != 0 || ferror(timeline->out))
        return -EIO;
    encoding->begin(&frame,
                    timeline->model->program ? timeline->model->program : "unknown process");
    EACH_ITEM (remark, *remarks)
        encoding->remark(&frame, *remark, 0);
    if (timeline->cut)
        encoding->remark(&frame, "cut short: the dump's limit of events was reached", 0);
    flush(&frame);
    free(frame.pending.items);
    char bytes[BUFSIZ];
    rewind(timeline->out);
    for (size_t size; (size = fread(bytes, 1, sizeof bytes, timeline->out));)
        fwrite(bytes, 1, size, out);
    fputs(encoding->ending, out);
    return ferror(timeline->out) ? -EIO : 0;
}

static bool is_full(struct timeline *timeline)
{
    return timeline->cut |= timeline->events >= timeline->events_max;
}

static struct track *track_named(struct timeline *timeline, const char *name)
{
    struct track *track;
    HASH_FIND_STR(timeline->tracks, name, track);
    if (!track) {
        track = heap_new(1, sizeof *track + strlen(name) + 1);
        memcpy(track->name, name, strlen(name));
        HASH_ADD_KEYPTR(hh, timeline->tracks, track->name, strlen(name), track);
    }
    return track;
}

static struct lane *lane_for(struct timeline *timeline, enum group group, struct track *track,
                             uint64_t start_ns)
{
    EACH_ITEM (lane, track->lanes)
        if (lane->end_ns <= start_ns)
            return lane;
    if (track->lanes.count < LANES_MAX) {
        LIST_APPEND(track->lanes, (struct lane){++timeline->lanes});
        timeline->encoding->lane(timeline, group, timeline->lanes, track->name);
    }
    return &track->lanes.items[track->lanes.count - 1];
}

bool timeline_slice(struct timeline *timeline, enum group group, const struct slice *slice,
                    const char *track, ...)
{
    if (slice->at.start_ns == ABSENT || slice->at.time_ns == ABSENT || is_full(timeline))
        return false;
    char name[TRACK_NAME_BYTES];
    va_list arguments;
    va_start(arguments, track);
    vsnprintf(name, sizeof name, track, arguments);
    va_end(arguments);
    struct lane *lane = lane_for(timeline, group, track_named(timeline, name), slice->at.start_ns);
    lane->end_ns = slice->at.start_ns + (slice->at.time_ns ? slice->at.time_ns : 1);

    struct slice placed = *slice;
    placed.at.start_ns = model_since_start(timeline->model, slice->at.start_ns);
    timeline->encoding->slice(timeline, group, lane->id, &placed);
    return true;
}

void timeline_counter(struct timeline *timeline, const char *name, uint64_t at_ns, uint64_t bytes)
{
    struct track *track = track_named(timeline, name);
    if (at_ns == ABSENT || track->bytes == bytes || is_full(timeline))
        return;
    track->bytes = bytes;
    bool is_new = !track->id;
    track->id = is_new ? ++timeline->lanes : track->id;
    timeline->encoding->counter(timeline, track->id, is_new, name,
                                model_since_start(timeline->model, at_ns), bytes);
}

void timeline_remark(struct timeline *timeline, const char *text, uint64_t at_ns)
{
    timeline->encoding->remark(timeline, text, model_since_start(timeline->model, at_ns));
}
