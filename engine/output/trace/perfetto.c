/* Perfetto's own trace format: protobuf packets, which go out in compressed batches. */
#include "engine/base/escape.h"
#include "engine/base/scope.h"
#include "engine/output/trace/timeline.h"
#include "schemas/perfetto.pb-c.h"

#include <zlib.h>

/* Perfetto's readers want a packet below 512 KiB. */
enum { BATCH_BYTES = 256 * 1024, LEVEL = 3 };

static void append(struct timeline *timeline, Perfetto__Packet *packet)
{
    Perfetto__Trace trace = PERFETTO__TRACE__INIT;
    trace.n_packet = 1;
    trace.packet = &packet;
    size_t size = timeline->pending.count + perfetto__trace__get_packed_size(&trace);
    LIST_RESERVE(timeline->pending, size);
    timeline->pending.count +=
        perfetto__trace__pack(&trace, timeline->pending.items + timeline->pending.count);
}

/* A batch that cannot be compressed is a valid trace as it is. */
static void on_flush(struct timeline *timeline)
{
    if (!timeline->pending.count)
        return;
    uLongf size = compressBound(timeline->pending.count);
    AUTO_FREE uint8_t *compressed = heap_resize(NULL, size, 1);
    if (compress2(compressed, &size, timeline->pending.items, timeline->pending.count, LEVEL) ==
        Z_OK) {
        Perfetto__Packet packet = PERFETTO__PACKET__INIT;
        packet.has_compressed = true;
        packet.compressed = (ProtobufCBinaryData){.len = size, .data = compressed};
        timeline->pending.count = 0;
        append(timeline, &packet);
    }
    fwrite(timeline->pending.items, 1, timeline->pending.count, timeline->out);
    timeline->pending.count = 0;
}

static void put_track(struct timeline *timeline, Perfetto__Track track, uint64_t id,
                      uint64_t parent, const char *name)
{
    Perfetto__Packet packet = PERFETTO__PACKET__INIT;
    AUTO_FREE char *text = track.name = escape_plain(name);
    track.has_id = packet.has_sequence = true;
    packet.sequence = 1;
    track.id = id;
    track.has_parent = parent != 0;
    track.parent = parent;
    if (track.process)
        track.process->name = text;
    packet.track = &track;
    append(timeline, &packet);
}

static void put_event(struct timeline *timeline, Perfetto__Event event, Perfetto__Event__Type type,
                      uint64_t track, uint64_t at_ns)
{
    Perfetto__Packet packet = PERFETTO__PACKET__INIT;
    event.has_type = event.has_track = packet.has_timestamp = packet.has_sequence = true;
    packet.sequence = 1;
    event.type = type;
    event.track = track;
    packet.timestamp = at_ns;
    packet.event = &event;
    append(timeline, &packet);
    if (timeline->pending.count >= BATCH_BYTES)
        on_flush(timeline);
}

static void on_begin(struct timeline *timeline, const char *program)
{
    for (enum group group = GROUP_HOST; group <= GROUP_DEVICES; group++) {
        Perfetto__Track track = PERFETTO__TRACK__INIT;
        Perfetto__Track__Process process = PERFETTO__TRACK__PROCESS__INIT;
        process.has_pid = true;
        process.pid = (int32_t)group;
        track.process = &process;
        put_track(timeline, track, group, 0, group == GROUP_HOST ? program : "devices");
    }
}

static void on_lane(struct timeline *timeline, enum group group, uint64_t lane, const char *name)
{
    put_track(timeline, (Perfetto__Track)PERFETTO__TRACK__INIT, lane, group, name);
}

static void on_slice(struct timeline *timeline, enum group group, uint64_t lane,
                     const struct slice *slice)
{
    static char *const names[] = {"graph", "index", "name"};
    AUTO_FREE char *name = escape_plain(slice->name),
                   *detail = slice->detail ? escape_plain(slice->detail) : NULL;
    const uint64_t numbers[COUNT_OF(names)] = {slice->graph, slice->index, ABSENT};
    Perfetto__Event__Argument arguments[COUNT_OF(names)], *given[COUNT_OF(names)];
    Perfetto__Event begin = PERFETTO__EVENT__INIT;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        arguments[i] = (Perfetto__Event__Argument)PERFETTO__EVENT__ARGUMENT__INIT;
        arguments[i].name = names[i];
        arguments[i].has_number = numbers[i] != ABSENT;
        arguments[i].number = numbers[i];
        arguments[i].text = i + 1 == COUNT_OF(names) ? detail : NULL;
        if (arguments[i].has_number || arguments[i].text)
            given[begin.n_arguments++] = &arguments[i];
    }
    begin.arguments = given;
    begin.name = name;
    begin.category = (char *)slice->category;
    begin.flow = begin.ending_flow = slice->flow;
    begin.has_flow = slice->flow && group == GROUP_HOST;
    begin.has_ending_flow = slice->flow && group == GROUP_DEVICES;
    put_event(timeline, begin, PERFETTO__EVENT__TYPE__BEGIN, lane, slice->at.start_ns);
    put_event(timeline, (Perfetto__Event)PERFETTO__EVENT__INIT, PERFETTO__EVENT__TYPE__END, lane,
              slice->at.start_ns + slice->at.time_ns);
}

static void on_counter(struct timeline *timeline, uint64_t id, bool is_new, const char *name,
                       uint64_t at_ns, uint64_t bytes)
{
    Perfetto__Track track = PERFETTO__TRACK__INIT;
    Perfetto__Track__Counter counter = PERFETTO__TRACK__COUNTER__INIT;
    Perfetto__Event event = PERFETTO__EVENT__INIT;
    counter.has_unit = event.has_value = true;
    counter.unit = PERFETTO__TRACK__COUNTER__UNIT__BYTES;
    track.counter = &counter;
    event.value = (int64_t)bytes;
    if (is_new)
        put_track(timeline, track, id, GROUP_DEVICES, name);
    put_event(timeline, event, PERFETTO__EVENT__TYPE__COUNTER, id, at_ns);
}

static void on_remark(struct timeline *timeline, const char *text, uint64_t at_ns)
{
    Perfetto__Event event = PERFETTO__EVENT__INIT;
    AUTO_FREE char *name = escape_plain(text);
    event.name = name;
    event.category = "warning";
    put_event(timeline, event, PERFETTO__EVENT__TYPE__INSTANT, GROUP_HOST, at_ns);
}

const struct encoding perfetto_encoding = {.begin = on_begin,
                                           .lane = on_lane,
                                           .slice = on_slice,
                                           .counter = on_counter,
                                           .remark = on_remark,
                                           .flush = on_flush,
                                           .ending = ""};
