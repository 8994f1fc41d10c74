#include "engine/output/timeline.h"

#include "engine/base/escape.h"
#include "engine/base/hash_table.h"
#include "engine/base/scope.h"

#include <inttypes.h>
#include <stdarg.h>

enum { LANES_MAX = 1024 /* of one track */, TRACK_NAME_BYTES = 384 };

struct lane {
    uint64_t id, end_ns;
};

struct track {
    UT_hash_handle hh;
    LIST_OF(struct lane) lanes;
    uint64_t bytes; /* of a counter */
    char name[];
};

static void write_text(FILE *out, const char *key, const char *text)
{
    fprintf(out, "\"%s\":\"", key);
    escape_write(out, text, ESCAPE_JSON);
    fputc('"', out);
}

/* The format counts in microseconds. */
static void write_time(FILE *out, const char *key, uint64_t time_ns)
{
    fprintf(out, ",\"%s\":%" PRIu64 ".%03u", key, time_ns / 1000, (unsigned)(time_ns % 1000));
}

static void open_event(struct timeline *timeline, char phase, enum group group, uint64_t lane,
                       uint64_t at_ns, const char *name)
{
    fprintf(timeline->out, "%s\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%" PRIu64 ",",
            timeline->events++ ? "," : "", phase, group, lane);
    write_text(timeline->out, "name", name);
    write_time(timeline->out, "ts", model_since_start(timeline->model, at_ns));
}

static void write_name(struct timeline *timeline, const char *what, enum group group, uint64_t lane,
                       const char *name)
{
    open_event(timeline, 'M', group, lane, 0, what);
    fputs(",\"args\":{", timeline->out);
    write_text(timeline->out, "name", name);
    fputs("}}", timeline->out);
}

int timeline_init(struct timeline *timeline, const struct model *model, uint64_t events_max)
{
    /* The first two events name the groups. A thread with its process's number would be its main
     * one. */
    *timeline = (struct timeline){.model = model,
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
    HASH_TABLE_FREE(timeline->tracks, track_fini);
}

int timeline_write(const struct timeline *timeline, FILE *out, const struct texts *remarks)
{
    const char *program = timeline->model->program;
    struct timeline frame = {.model = timeline->model, .out = out};
    if (fflush(timeline->out) != 0 || ferror(timeline->out))
        return -EIO;
    fputs("{\"displayTimeUnit\":\"ns\",", out);
    if (timeline->model->started)
        fprintf(out, "\"otherData\":{\"started\":\"%s\"},", timeline->model->started);
    fputs("\"traceEvents\":[", out);
    write_name(&frame, "process_name", GROUP_HOST, 0, program ? program : "unknown process");
    write_name(&frame, "process_name", GROUP_DEVICES, 0, "devices");
    EACH_ITEM (remark, *remarks)
        timeline_remark(&frame, *remark, 0);
    char bytes[BUFSIZ];
    rewind(timeline->out);
    for (size_t size; (size = fread(bytes, 1, sizeof bytes, timeline->out));)
        fwrite(bytes, 1, size, out);
    if (timeline->cut)
        timeline_remark(&frame, "cut short: the dump's limit of events was reached", 0);
    fputs("\n]}\n", out);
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
        write_name(timeline, "thread_name", group, timeline->lanes, track->name);
    }
    return &track->lanes.items[track->lanes.count - 1];
}

uint64_t timeline_slice(struct timeline *timeline, enum group group, const struct slice *slice,
                        const char *track, ...)
{
    if (slice->at.start_ns == ABSENT || slice->at.time_ns == ABSENT || is_full(timeline))
        return 0;
    char name[TRACK_NAME_BYTES];
    va_list arguments;
    va_start(arguments, track);
    vsnprintf(name, sizeof name, track, arguments);
    va_end(arguments);
    struct lane *lane = lane_for(timeline, group, track_named(timeline, name), slice->at.start_ns);
    lane->end_ns = slice->at.start_ns + (slice->at.time_ns ? slice->at.time_ns : 1);

    FILE *out = timeline->out;
    open_event(timeline, 'X', group, lane->id, slice->at.start_ns, slice->name);
    write_time(out, "dur", slice->at.time_ns);
    fprintf(out, ",\"cat\":\"%s\",\"args\":{", slice->category);
    if (slice->graph != ABSENT)
        fprintf(out, "\"graph\":%" PRIu64, slice->graph);
    if (slice->index != ABSENT)
        fprintf(out, ",\"index\":%" PRIu64, slice->index);
    if (slice->detail) {
        fputc(',', out);
        write_text(out, "name", slice->detail);
    }
    fputs("}}", out);
    return lane->id;
}

void timeline_flow(struct timeline *timeline, uint64_t from_lane, uint64_t from_ns,
                   uint64_t to_lane, uint64_t to_ns)
{
    timeline->flows++;
    open_event(timeline, 's', GROUP_HOST, from_lane, from_ns, "launch");
    fprintf(timeline->out, ",\"cat\":\"flow\",\"id\":%" PRIu64 "}", timeline->flows);
    open_event(timeline, 'f', GROUP_DEVICES, to_lane, to_ns, "launch");
    fprintf(timeline->out, ",\"cat\":\"flow\",\"id\":%" PRIu64 ",\"bp\":\"e\"}", timeline->flows);
}

void timeline_counter(struct timeline *timeline, const char *name, uint64_t at_ns, uint64_t bytes)
{
    struct track *track = track_named(timeline, name);
    if (at_ns == ABSENT || track->bytes == bytes || is_full(timeline))
        return;
    track->bytes = bytes;
    open_event(timeline, 'C', GROUP_DEVICES, 0, at_ns, name);
    fprintf(timeline->out, ",\"args\":{\"bytes\":%" PRIu64 "}}", bytes);
}

void timeline_remark(struct timeline *timeline, const char *text, uint64_t at_ns)
{
    open_event(timeline, 'i', GROUP_HOST, 0, at_ns, text);
    fputs(",\"s\":\"g\",\"cat\":\"warning\"}", timeline->out);
}
