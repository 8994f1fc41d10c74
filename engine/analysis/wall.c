#include "engine/analysis/wall.h"

#include "schemas/ring_layout.h"

/* A pause is recorded from some length on. A gap also holds the ends of the calls around it. */
enum { UNRECORDED_GAP_MAX_NS = 2 * PAUSE_RECORDED_MIN_NS, NOTES_MAX = 1 << 20 };

static uint64_t window_start_ns(const struct wall *wall)
{
    const struct model *model = wall->model;
    uint64_t start_ns = zero_if_absent(model->lacks_start || model->resumed ? model->first_file_ns
                                                                            : model->start_ns);
    return wall->from.kind ? greatest_of(start_ns, filter_time_of(model, &wall->from)) : start_ns;
}

static uint64_t window_end_ns(const struct wall *wall)
{
    return wall->to.kind ? filter_time_of(wall->model, &wall->to) : ABSENT;
}

static uint64_t overlap_ns(struct interval at, uint64_t start_ns, uint64_t end_ns)
{
    return excess_of(least_of(at.start_ns + at.time_ns, end_ns),
                     greatest_of(at.start_ns, start_ns));
}

static void give(struct wall *wall, enum wall_part part, uint64_t *left_ns, uint64_t time_ns)
{
    time_ns = least_of(time_ns, *left_ns);
    wall->parts_ns[part] += time_ns;
    *left_ns -= time_ns;
}

/* What the notes leave of a gap is of the kind `rest`. A pause's work is taken to lie in the gap.
 */
static void count_gap(struct wall *wall, uint64_t start_ns, uint64_t end_ns, enum wall_part rest)
{
    uint64_t left_ns = excess_of(end_ns, start_ns), building_ns = 0, paused_ns = 0, idle_ns = 0;
    for (size_t i = wall->first_note;
         i < wall->notes.count && wall->notes.items[i].at.start_ns < end_ns; i++) {
        const struct wall_note *note = &wall->notes.items[i];
        uint64_t common_ns = overlap_ns(note->at, start_ns, end_ns);
        *(note->idle_ns == ABSENT ? &building_ns : &paused_ns) += common_ns;
        if (note->idle_ns != ABSENT)
            idle_ns += excess_of(common_ns, excess_of(note->at.time_ns, note->idle_ns));
    }
    bool is_measured = left_ns <= paused_ns + building_ns + UNRECORDED_GAP_MAX_NS;
    give(wall, WALL_BUILDING, &left_ns, building_ns);
    give(wall, WALL_IDLE, &left_ns, idle_ns);
    if (rest == WALL_OTHER && wall->has_pauses)
        give(wall, WALL_HOST, &left_ns,
             is_measured && !wall->lacks_runs ? left_ns
                                              : excess_of(paused_ns, idle_ns + building_ns));
    give(wall, rest, &left_ns, left_ns);
}

/* Counts up to that time as `part`, and forgets the notes before it. */
static void advance(struct wall *wall, uint64_t at_ns, enum wall_part part)
{
    uint64_t start_ns = greatest_of(wall->reached_ns, window_start_ns(wall)),
             end_ns = least_of(at_ns, window_end_ns(wall));
    if (part == WALL_GRAPHS)
        wall->parts_ns[part] += excess_of(end_ns, start_ns);
    else
        count_gap(wall, start_ns, end_ns, part);
    wall->reached_ns = greatest_of(wall->reached_ns, at_ns);
    const struct wall_note *notes = wall->notes.items;
    while (wall->first_note < wall->notes.count &&
           notes[wall->first_note].at.start_ns + notes[wall->first_note].at.time_ns <= at_ns)
        wall->first_note++;
    if (wall->first_note && wall->first_note >= wall->notes.count / 2) {
        wall->notes.count -= wall->first_note;
        memmove(wall->notes.items, notes + wall->first_note, wall->notes.count * sizeof *notes);
        wall->first_note = 0;
    }
}

static bool has_start(const struct wall *wall)
{
    return !wall->model->lacks_start && !wall->model->resumed && wall->model->clock.realtime_ns;
}

static void take_pieces(struct wall *wall, uint64_t until_ns)
{
    while (wall->pieces.count && wall->pieces.items[wall->pieces.count - 1].start_ns <= until_ns) {
        struct interval piece = wall->pieces.items[--wall->pieces.count];
        advance(wall, piece.start_ns, WALL_OTHER);
        advance(wall, piece.start_ns + piece.time_ns, WALL_GRAPHS);
    }
}

static void add_piece(struct wall *wall, uint64_t start_ns, uint64_t end_ns)
{
    struct interval piece = {.start_ns = start_ns, .time_ns = excess_of(end_ns, start_ns)};
    LIST_APPEND(wall->pieces, piece);
    struct interval *place = &wall->pieces.items[wall->pieces.count - 1];
    for (int moves = 0;
         moves < BUFSIZ && place > wall->pieces.items && place[-1].start_ns < start_ns;
         moves++, place--)
        *place = place[-1];
    *place = piece;
}

static void on_run(struct run_sink *sink, const struct run *run)
{
    struct wall *wall = (struct wall *)sink;
    uint64_t start_ns = least_of(run->order_ns, run->at.start_ns);
    if (run->at.start_ns == ABSENT || run->at.time_ns == ABSENT) {
        wall->lacks_runs = true;
        return;
    }
    /* A program can report its times on a clock of its own. */
    if (start_ns < zero_if_absent(wall->model->start_ns))
        return;
    take_pieces(wall, start_ns);
    advance(wall, start_ns,
            !wall->has_run && !wall->lacks_runs && has_start(wall) ? WALL_START_UP : WALL_OTHER);
    uint64_t end_ns = run->at.start_ns + run_span(run).time_ns;
    for (size_t i = run->breaks.count; i-- > 0;) {
        add_piece(wall, run->breaks.items[i].start_ns + run->breaks.items[i].time_ns, end_ns);
        end_ns = run->breaks.items[i].start_ns;
    }
    advance(wall, end_ns, WALL_GRAPHS);
    wall->has_run = true;
}

/* They come as they end, so a long one can have begun before the last few. */
static void add_note(struct wall *wall, struct wall_note note)
{
    if (wall->notes.count == NOTES_MAX)
        return;
    LIST_APPEND(wall->notes, note);
    struct wall_note *place = &wall->notes.items[wall->notes.count - 1];
    for (int moves = 0; moves < BUFSIZ && place > wall->notes.items + wall->first_note &&
                        place[-1].at.start_ns > note.at.start_ns;
         moves++, place--)
        *place = place[-1];
    *place = note;
}

static void on_event(struct run_sink *sink, const struct event *event)
{
    struct wall *wall = (struct wall *)sink;
    wall->lacks_runs |= event->kind == EVENT_LOSS || event->kind == EVENT_SKIPPED_RUNS;
    wall->has_pauses |= event->kind == EVENT_PAUSE;
    if (event->kind == EVENT_PAUSE)
        add_note(wall, (struct wall_note){.at = event->pause.at, .idle_ns = event->pause.idle_ns});
    if (event->kind == EVENT_BUILD && event->call.has_end && event->call.time_ns <= event->at_ns)
        add_note(wall,
                 (struct wall_note){.at = {event->at_ns - event->call.time_ns, event->call.time_ns},
                                    .idle_ns = ABSENT});
    if (event->kind == EVENT_UNFINISHED_RUN || event->kind == EVENT_UNFINISHED_COMMAND)
        wall->unfinished_ns = least_of(wall->unfinished_ns, event->at_ns);
}

static void on_end(struct run_sink *sink)
{
    struct wall *wall = (struct wall *)sink;
    const struct model *model = wall->model;
    bool has_end = model->ended && model->clock.realtime_ns &&
                   (model->ending == ENDING_EXITED || model->ending == ENDING_DIED);
    if (wall->unfinished_ns != ABSENT)
        on_run(sink, &(struct run){.order_ns = wall->unfinished_ns,
                                   .at = {wall->unfinished_ns, excess_of(model->clock.monotonic_ns,
                                                                         wall->unfinished_ns)}});
    take_pieces(wall, ABSENT);
    advance(wall, model->clock.monotonic_ns, has_end ? WALL_SHUTDOWN : WALL_OTHER);
    wall->time_ns = 0;
    for (enum wall_part part = 0; part < WALL_PART_COUNT; part++)
        wall->time_ns += wall->parts_ns[part];
    wall->time_ns = wall->has_run ? wall->time_ns : ABSENT;
    const bool is_known[WALL_PART_COUNT] = {[WALL_START_UP] = has_start(wall),
                                            [WALL_GRAPHS] = true,
                                            [WALL_BUILDING] = model->clock.realtime_ns,
                                            [WALL_HOST] = wall->has_pauses,
                                            [WALL_IDLE] = wall->has_pauses,
                                            [WALL_SHUTDOWN] = has_end};
    for (enum wall_part part = 0; part < WALL_PART_COUNT; part++)
        wall->parts_ns[part] =
            is_known[part] ? wall->parts_ns[part] : absent_if_zero(wall->parts_ns[part]);
}

static void on_free(struct run_sink *sink)
{
    free(((struct wall *)sink)->notes.items);
    free(((struct wall *)sink)->pieces.items);
    free(sink);
}

struct wall *wall_new(const struct model *model)
{
    struct wall *wall = heap_new(1, sizeof *wall);
    *wall =
        (struct wall){.sink = {.run = on_run, .event = on_event, .end = on_end, .free = on_free},
                      .time_ns = ABSENT,
                      .model = model,
                      .unfinished_ns = ABSENT};
    return wall;
}
