/* Chrome's trace format, which is JSON. */
#include "engine/base/escape.h"
#include "engine/output/trace/timeline.h"

#include <inttypes.h>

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
    write_time(timeline->out, "ts", at_ns);
}

static void write_name(struct timeline *timeline, const char *what, enum group group, uint64_t lane,
                       const char *name)
{
    open_event(timeline, 'M', group, lane, 0, what);
    fputs(",\"args\":{", timeline->out);
    write_text(timeline->out, "name", name);
    fputs("}}", timeline->out);
}

static void on_begin(struct timeline *timeline, const char *program)
{
    fputs("{\"displayTimeUnit\":\"ns\",", timeline->out);
    if (timeline->model->started)
        fprintf(timeline->out, "\"otherData\":{\"started\":\"%s\"},", timeline->model->started);
    fputs("\"traceEvents\":[", timeline->out);
    write_name(timeline, "process_name", GROUP_HOST, 0, program);
    write_name(timeline, "process_name", GROUP_DEVICES, 0, "devices");
}

static void on_lane(struct timeline *timeline, enum group group, uint64_t lane, const char *name)
{
    write_name(timeline, "thread_name", group, lane, name);
}

static void on_slice(struct timeline *timeline, enum group group, uint64_t lane,
                     const struct slice *slice)
{
    FILE *out = timeline->out;
    open_event(timeline, 'X', group, lane, slice->at.start_ns, slice->name);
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
    if (!slice->flow)
        return;
    open_event(timeline, group == GROUP_HOST ? 's' : 'f', group, lane, slice->at.start_ns,
               "launch");
    fprintf(out, ",\"cat\":\"flow\",\"id\":%" PRIu64 "%s}", slice->flow,
            group == GROUP_HOST ? "" : ",\"bp\":\"e\"");
}

static void on_counter(struct timeline *timeline, uint64_t id, bool is_new, const char *name,
                       uint64_t at_ns, uint64_t bytes)
{
    (void)id, (void)is_new;
    open_event(timeline, 'C', GROUP_DEVICES, 0, at_ns, name);
    fprintf(timeline->out, ",\"args\":{\"bytes\":%" PRIu64 "}}", bytes);
}

static void on_remark(struct timeline *timeline, const char *text, uint64_t at_ns)
{
    open_event(timeline, 'i', GROUP_HOST, 0, at_ns, text);
    fputs(",\"s\":\"g\",\"cat\":\"warning\"}", timeline->out);
}

const struct encoding chrome_encoding = {.begin = on_begin,
                                         .lane = on_lane,
                                         .slice = on_slice,
                                         .counter = on_counter,
                                         .remark = on_remark,
                                         .ending = "\n]}\n"};
