#include "engine/import/replay.h"

#include "engine/import/importer.h"

#include <errno.h>

enum { NOTICES_MAX = 32, GAPS_MAX = 32 /* later ones count in the last */ };

static const struct importer_type *const importer_types[] = {&importer_ggml, &importer_opencl,
                                                             &importer_launches, &importer_api};
enum { IMPORTER_COUNT = COUNT_OF(importer_types) };

struct replay {
    struct import import;
    void *importers[IMPORTER_COUNT];
    struct record_file_start file; /* That of the current file; its number is 0 before the first. */
    uint64_t work, lost;           /* What the capture's files have held so far. */
    bool has_definitions;          /* Nothing is missing, so those that a file repeats are known. */
    bool is_mixed;
};

struct replay *replay_new(struct model *model, struct run_sink *sink, struct replay_options options)
{
    struct replay *replay = heap_new(1, sizeof *replay);
    model->graphs.sink = sink;
    replay->import =
        (struct import){.model = model,
                        .sink = sink,
                        .assembler = run_assembler_new(model, sink, options.keeps_order),
                        .given = options.given};
    return replay;
}

static void interrupt(struct replay *replay)
{
    replay->has_definitions = false;
    for (size_t i = 0; i < IMPORTER_COUNT; i++)
        if (replay->importers[i] && importer_types[i]->interrupt)
            importer_types[i]->interrupt(replay->importers[i]);
}

static uint64_t difference_of(uint64_t later, uint64_t earlier)
{
    return later == ABSENT || earlier == ABSENT ? ABSENT : excess_of(later, earlier);
}

/* What the missing files held counts as lost, so that recorded and lost work still add up. */
static void note_gap(struct replay *replay, const struct record_file_start *start)
{
    struct model *model = replay->import.model;
    struct missing_files gap = {.time_ns = difference_of(start->start_ns, model->latest_ns),
                                .work = difference_of(start->earlier_work, replay->work),
                                .lost = difference_of(start->earlier_lost, replay->lost)};
    import_lose(&replay->import, LOSS_UNREAD, zero_if_absent(gap.work) + zero_if_absent(gap.lost));
    if (model->gaps.count < GAPS_MAX) {
        LIST_APPEND(model->gaps, gap);
    } else {
        struct missing_files *last = &model->gaps.items[GAPS_MAX - 1];
        add_if_present(&last->time_ns, gap.time_ns);
        add_if_present(&last->work, gap.work);
        add_if_present(&last->lost, gap.lost);
    }
    interrupt(replay);
}

static void take_file_start(struct replay *replay, const struct record_file_start *start)
{
    struct model *model = replay->import.model;
    if (!replay->file.number) {
        model->lacks_start = start->number > 1;
        model->first_file_ns = start->start_ns;
        model->before_start = (struct missing_files){
            .time_ns = difference_of(start->start_ns, start->capture_start_ns),
            .work = start->earlier_work,
            .lost = start->earlier_lost};
    } else if (start->number <= replay->file.number ||
               start->capture_start_ns != replay->file.capture_start_ns ||
               (model->ended && !model->damaged && model->ending != ENDING_ROTATED)) {
        replay->is_mixed = true;
    } else if (start->number != replay->file.number + 1 || !model->ended) {
        note_gap(replay, start);
    }
    replay->file = *start;
    replay->work = zero_if_absent(start->earlier_work);
    replay->lost = zero_if_absent(start->earlier_lost);
    model->ended = false;
    model->ending = ENDING_UNKNOWN;
}

static void take_process(struct replay *replay, const struct record_process *record)
{
    struct model *model = replay->import.model;
    replay->is_mixed |=
        replay->file.number > 1 && model->pid != ABSENT && model->pid != record->pid;
    model->pid = record->pid;
    model->program = model_text(model, record->program);
    model->resumed = record->resumed;
    if (record->start_ns != ABSENT && !model->is_start_fixed) {
        model->start_ns = record->start_ns;
        model->is_start_fixed = true;
    }
}

static void take_clock(struct replay *replay, const struct record_clock *clock)
{
    struct model *model = replay->import.model;
    model->clock = *clock;
    model->latest_ns = clock->monotonic_ns;
    if (model->started_realtime_ns == ABSENT && model->start_ns != ABSENT)
        model_set_started(model, model_realtime_of(model, model->start_ns));
    for (size_t i = 0; i < IMPORTER_COUNT; i++)
        if (replay->importers[i] && importer_types[i]->tick)
            importer_types[i]->tick(replay->importers[i], clock->monotonic_ns);
    run_assembler_tick(replay->import.assembler, clock->monotonic_ns);
}

static void add_notice(struct model *model, const struct record_notice *record)
{
    if (model->notices.count == NOTICES_MAX)
        return;
    struct notice notice = {.text = model_text(model, record->message),
                            .remedy = model_text_or_null(model, record->remedy),
                            .is_info = record->is_info};
    EACH_ITEM (known, model->notices)
        if (known->text == notice.text)
            return;
    LIST_APPEND(model->notices, notice);
}

static void take_command_line(struct model *model, struct span words)
{
    uint8_t line[WIRE_RECORD_MAX];
    size_t size = 0;
    for (; size + 1 < words.size && size < sizeof line; size++)
        line[size] = words.data[size] ? words.data[size] : ' ';
    model->argv = model_text(model, (struct span){line, size});
}

static void take_own_record(struct replay *replay, const struct record *record)
{
    struct model *model = replay->import.model;
    switch (record->type) {
    case RECORD_FILE_START:
        take_file_start(replay, &record->file_start);
        break;
    case RECORD_PROCESS:
        take_process(replay, &record->process);
        break;
    case RECORD_CLOCK:
        take_clock(replay, &record->clock);
        break;
    case RECORD_BLOCKED:
        import_event(&replay->import,
                     (struct event){.kind = EVENT_BLOCKED,
                                    .at_ns = ABSENT,
                                    .wait.at = {.start_ns = record->blocked.since_ns,
                                                .time_ns = excess_of(model->clock.monotonic_ns,
                                                                     record->blocked.since_ns)}});
        break;
    case RECORD_PAUSE:
        import_event(&replay->import,
                     (struct event){.kind = EVENT_PAUSE,
                                    .at_ns = record->pause.start_ns,
                                    .pause = {.at = {record->pause.start_ns, record->pause.time_ns},
                                              .idle_ns = least_of(record->pause.idle_ns,
                                                                  record->pause.time_ns)}});
        break;
    case RECORD_UNFINISHED:
        import_event(&replay->import, (struct event){.kind = EVENT_UNFINISHED_RUN,
                                                     .at_ns = record->unfinished.start_ns,
                                                     .unfinished = {record->unfinished.start_ns,
                                                                    record->unfinished.nodes,
                                                                    record->unfinished.tokens}});
        break;
    case RECORD_LOSS:
        replay->lost += record->loss.count;
        import_event(&replay->import, (struct event){.kind = EVENT_LOSS,
                                                     .at_ns = record->loss.at_ns,
                                                     .loss = {.cause = record->loss.cause,
                                                              .count = record->loss.count}});
        break;
    case RECORD_ENDING:
        model->ending = record->ending.cause;
        model->ending_reason = model_text_or_null(model, record->ending.reason);
        break;
    case RECORD_COMMAND_LINE:
        take_command_line(model, record->command_line.words);
        break;
    case RECORD_NOTICE:
        add_notice(model, &record->notice);
        break;
    case RECORD_GRAPH_ID:
        graph_store_reserve(&model->graphs, record->graph_id.key, record->graph_id.id);
        break;
    default:
        break;
    }
}

static void take_record(struct replay *replay, const struct record *record, struct span body)
{
    replay->work += record_traits[record->type].role == RECORD_ROLE_WORK;
    for (size_t i = 0; i < IMPORTER_COUNT; i++) {
        const struct importer_type *type = importer_types[i];
        if (record->type < type->first_record || record->type > type->last_record)
            continue;
        if (!replay->importers[i])
            replay->importers[i] = type->create(&replay->import);
        type->take(replay->importers[i], record, body);
        return;
    }
    take_own_record(replay, record);
}

int replay_take_records(struct replay *replay, struct span records)
{
    struct span body;
    for (unsigned type; !replay->is_mixed && wire_next_record(&records, &type, &body);) {
        struct record record;
        if (record_decode(type, body, &record))
            take_record(replay, &record, body);
        else
            replay->import.model->damaged = true;
    }
    replay->import.model->damaged |= records.size != 0;
    return replay->is_mixed ? -EXDEV : 0;
}

struct span replay_open_block(struct replay *replay, const struct capture_block *block)
{
    struct model *model = replay->import.model;
    if (block->after_damage) {
        model->damaged = true;
        interrupt(replay);
    }
    if (block->kind == BLOCK_END) {
        model->ended = true;
        replay->has_definitions = !model->damaged;
    }
    bool is_wanted = block->kind == BLOCK_RECORDS || block->kind == BLOCK_FILE_START ||
                     (block->kind == BLOCK_DEFINITIONS && !replay->has_definitions);
    return is_wanted ? block->raw : (struct span){0};
}

int replay_take_block(struct replay *replay, const struct capture_block *block)
{
    return replay_take_records(replay, replay_open_block(replay, block));
}

uint64_t replay_held_work(const struct replay *replay)
{
    uint64_t work = run_assembler_held_work(replay->import.assembler);
    for (size_t i = 0; i < IMPORTER_COUNT; i++)
        if (replay->importers[i] && importer_types[i]->held_work)
            work += importer_types[i]->held_work(replay->importers[i]);
    return work;
}

void replay_finish(struct replay *replay)
{
    for (size_t i = IMPORTER_COUNT; i-- > 0;)
        if (replay->importers[i])
            importer_types[i]->finish(replay->importers[i]);
    run_assembler_finish(replay->import.assembler);
    SINK_CALL(replay->import.sink, end);
    free(replay);
}
