/* Cuts each thread's commands into runs: the steps of its loops, and whatever lies between them.
 *
 * What is in no step goes on to the next level, with a stand-in for each burst of steps. That level
 * finds the outer steps in the same way, and the last one makes runs of the rest. Each level looks
 * ahead by a bounded window, so the time is linear. Metrics and triggers wait for the runs, so it
 * does not look ahead for more than seconds either. */
#include "engine/base/clocks.h"
#include "engine/import/opencl/stages.h"
#include "engine/import/opencl/step_cutter.h"

/* docs/opencl.md repeats some of these. */
enum {
    LEVELS = 3,
    WINDOW_KNOWN = 256, /* A window is cut at this size while a known loop goes on. */
    WINDOW_FIRST = 1 << 13,
    WINDOW_MAX = 1 << 17, /* It is also the most commands in a run that the program has marked. */
    OUTER_DISTANCE_MAX = 1 << 15, /* So many commands may pass one that waits at an outer level. */
    STREAMS_MAX = 256, /* Beyond it, the oldest thread's commands are cut as if it had ended. */
};
/* After the first span a loop of many steps is believed, and after the second one of few, which can
 * be a part of a slow step. After the third, commands go on though they show no loop. A thread that
 * is idle for the last has ended its run. */
#define HOLD_NS (3 * SECOND_NS / 2)
#define FEW_STEPS_HOLD_NS (5 * SECOND_NS)
#define NO_LOOP_HOLD_NS (30 * SECOND_NS)
#define IDLE_NS (2 * SECOND_NS)

struct loop_level {
    struct commands window;
    struct pattern *continued; /* That of the last step, if the window follows it. */
    size_t due;                /* The size at which the window is cut next. */
    size_t searched;           /* Its size when a tick last found no loop in it. */
    enum patience searched_with;
    uint64_t held_since_ns; /* The first tick that saw its commands; else 0. */
};

struct stream {
    UT_hash_handle hh;
    uint64_t thread;
    struct place next;
    struct loop_level levels[LEVELS];
    struct commands loose;
    const char *name;      /* That of the marked run that the first window holds; else NULL. */
    const char *last_name; /* That of the marked run just before, if nothing lies between. */
    uint64_t ticked_position, active_ns; /* The last tick that saw new commands. */
};

struct loops {
    struct graphs *graphs;
    struct command_pool *pool;
    struct stretch_joiner *stretch_joiner;
    struct step_joiner *step_joiner;
    struct known_patterns known[LEVELS];
    struct steps steps;
    struct commands nodes;
    struct stream *streams, *latest;
    uint64_t stream_count;
    uint64_t joined_ns, steps_joined_ns; /* The last ticks that flushed the two joiners. */
    bool has_shared_work;                /* A command has read what another thread's wrote. */
};

struct loops *loops_new(struct graphs *graphs, struct command_pool *pool)
{
    struct loops *loops = heap_new(1, sizeof *loops);
    loops->graphs = graphs;
    loops->pool = pool;
    loops->stretch_joiner = stretch_joiner_new(graphs);
    loops->step_joiner = step_joiner_new(graphs);
    return loops;
}

/* A long stretch with no loop in it is cut into graphs of a size that can be drawn, unless the
 * program's own pauses bound it. */
static void end_loose(struct loops *loops, struct stream *stream, bool is_bounded)
{
    struct commands *loose = &stream->loose;
    size_t size = loose->count <= LOOSE_WHOLE_MAX || is_bounded ? loose->count : LOOSE_MAX;
    for (size_t at = 0; at < loose->count; at += size) {
        size_t count = least_of(size, loose->count - at);
        if (loops->stream_count == 1 || count > LOOSE_MAX)
            graphs_add_run(loops->graphs, loose->items + at, count, RUN_LOOSE, NULL);
        else
            stretch_joiner_add(loops->stretch_joiner, loose->items + at, count);
    }
    loose->count = 0;
}

static void pass_outwards(struct loops *loops, struct stream *stream, size_t depth,
                          struct opencl_command *command)
{
    struct commands *next = depth + 1 < LEVELS ? &stream->levels[depth + 1].window : &stream->loose;
    if (command->is_inner_loop && next == &stream->loose) {
        end_loose(loops, stream, false);
        command_free(command);
    } else if (command->is_inner_loop && next->count &&
               next->items[next->count - 1]->token == command->token) {
        command_free(command);
    } else {
        LIST_APPEND(*next, command);
    }
}

static void pass_on_burst(struct loops *loops, struct stream *stream, size_t depth,
                          const struct pattern *pattern, uint64_t sequence)
{
    struct opencl_command *stand_in = command_new_stand_in(loops->pool);
    stand_in->token = hash_step(1, pattern->token);
    stand_in->sequence = sequence;
    pass_outwards(loops, stream, depth, stand_in);
}

static void hand_on_step(struct loops *loops, struct stream *stream, size_t depth,
                         const struct step *step)
{
    struct pattern *pattern = step->pattern;
    struct opencl_command **commands = stream->levels[depth].window.items + step->start;
    uint64_t last_sequence = commands[step->count - 1]->sequence;
    size_t filled = 0;
    LIST_RESERVE(loops->nodes, pattern->examples.count);
    memset(loops->nodes.items, 0, pattern->examples.count * sizeof(struct opencl_command *));
    for (size_t i = 0; i < step->count; i++) {
        uint32_t node =
            commands[i]->slot == STRAY ? STRAY : pattern->slots.items[commands[i]->slot].node;
        if (commands[i]->is_inner_loop) {
            command_free(commands[i]);
        } else if (node == STRAY) {
            pass_outwards(loops, stream, depth, commands[i]);
        } else {
            loops->nodes.items[node] = commands[i];
            filled++;
        }
    }
    if (filled && loops->has_shared_work)
        step_joiner_add(loops->step_joiner, pattern, loops->nodes.items);
    else if (filled)
        graphs_add_step(loops->graphs, pattern, loops->nodes.items);
    if (step->starts_burst || step->has_stray)
        pass_on_burst(loops, stream, depth, pattern, last_sequence);
}

static bool may_go_on(const struct step *step, size_t count)
{
    return step->start + step->count == count &&
           step->pattern->slots.items[step->pattern->slots.count - 1].is_optional;
}

static void set_continued(struct loop_level *level, struct pattern *pattern)
{
    if (pattern)
        pattern->references++;
    pattern_release(level->continued);
    level->continued = pattern;
}

/* Hands on the window's steps and what lies before them; and at least `forced` commands. */
static void cut(struct loops *loops, struct stream *stream, size_t depth, enum patience patience,
                size_t forced)
{
    struct loop_level *level = &stream->levels[depth];
    struct commands *window = &level->window;
    struct steps *steps = &loops->steps;
    size_t done = 0;
    steps_cut(&loops->known[depth], (struct stretch){window->items, window->count},
              level->continued, patience, steps);
    while (steps->count && forced < window->count &&
           (may_go_on(&steps->items[steps->count - 1], window->count) ||
            (patience == PATIENCE_NONE && steps->items[steps->count - 1].start >= forced)))
        steps->count--;
    EACH_ITEM (step, *steps) {
        while (done < step->start)
            pass_outwards(loops, stream, depth, window->items[done++]);
        hand_on_step(loops, stream, depth, step);
        done += step->count;
    }
    if (done < forced && (patience != PATIENCE_NONE || !steps->count))
        set_continued(level, NULL);
    else if (steps->count)
        set_continued(level, steps->items[steps->count - 1].pattern);
    while (done < forced)
        pass_outwards(loops, stream, depth, window->items[done++]);
    known_patterns_trim(&loops->known[depth]);
    window->count -= done;
    if (done && window->count)
        memmove(window->items, window->items + done,
                window->count * sizeof(struct opencl_command *));
    if (done)
        level->held_since_ns = level->searched = 0;
    level->due = done && level->continued
                     ? window->count + greatest_of(WINDOW_KNOWN, 2 * level->continued->slots.count)
                     : greatest_of(WINDOW_FIRST, 2 * window->count);
    level->due = least_of(level->due, WINDOW_MAX);
}

/* The first command that is no stand-in; NULL if there is none. */
static const struct opencl_command *first_held(const struct loop_level *level)
{
    EACH_ITEM (command, level->window)
        if (!(*command)->is_inner_loop)
            return *command;
    return NULL;
}

/* An outer step that is known may take any time. */
static void cut_outer_level(struct loops *loops, struct stream *stream, size_t depth,
                            bool is_overdue)
{
    struct loop_level *level = &stream->levels[depth];
    const struct opencl_command *first = first_held(level);
    size_t count = level->window.count;
    is_overdue |= first && stream->next.position - first->position > OUTER_DISTANCE_MAX;
    if (!first && count > 2) {
        for (size_t i = 0; i + 1 < count; i++)
            pass_outwards(loops, stream, depth, level->window.items[i]);
        level->window.items[0] = level->window.items[count - 1];
        level->window.count = 1;
    } else if (first && (is_overdue || count >= greatest_of(level->due, WINDOW_KNOWN))) {
        cut(loops, stream, depth, PATIENCE_LITTLE, 0);
        struct stretch rest = {level->window.items, level->window.count};
        bool is_in_step =
            level->continued && pattern_count_start(level->continued, rest) == rest.count;
        if (rest.count == count && !is_in_step && (is_overdue || count >= WINDOW_MAX))
            cut(loops, stream, depth, PATIENCE_NONE, count);
    }
}

static bool holds_outer_work(const struct stream *stream)
{
    for (size_t depth = 1; depth < LEVELS; depth++)
        if (first_held(&stream->levels[depth]))
            return true;
    return stream->loose.count;
}

/* The first sequence number that a step can still have. */
static uint64_t horizon_of(const struct loops *loops)
{
    uint64_t horizon = ABSENT;
    for (const struct stream *stream = loops->streams; stream; stream = stream->hh.next)
        if (stream->levels->window.count)
            horizon = least_of(horizon, stream->levels->window.items[0]->sequence);
    return horizon;
}

static void cut_first_level(struct loops *loops, struct stream *stream, enum patience patience,
                            size_t forced)
{
    graphs_expect_late_runs(loops->graphs, true);
    cut(loops, stream, 0, patience, forced);
    for (size_t depth = 1; depth < LEVELS; depth++)
        cut_outer_level(loops, stream, depth, false);
    if (stream->loose.count > LOOSE_WHOLE_MAX)
        end_loose(loops, stream, false);
    if (loops->has_shared_work)
        step_joiner_advance(loops->step_joiner, horizon_of(loops));
    graphs_expect_late_runs(loops->graphs, holds_outer_work(stream));
}

static void end_windows(struct loops *loops, struct stream *stream, bool is_bounded)
{
    struct commands *window = &stream->levels->window;
    if (stream->name && window->count) {
        graphs_add_run(loops->graphs, window->items, window->count,
                       stream->name == stream->last_name ? RUN_MARKED_AGAIN : RUN_MARKED,
                       stream->name);
        window->count = 0;
    } else if (window->count || holds_outer_work(stream)) {
        graphs_expect_late_runs(loops->graphs, true);
        for (size_t depth = 0; depth < LEVELS; depth++)
            cut(loops, stream, depth, PATIENCE_NONE, stream->levels[depth].window.count);
        end_loose(loops, stream, is_bounded);
    } else {
        return;
    }
    stream->last_name = stream->name;
}

static void end_stream(struct loops *loops, struct stream *stream)
{
    end_windows(loops, stream, false);
    for (struct loop_level *level = stream->levels; level < stream->levels + LEVELS; level++) {
        EACH_ITEM (stand_in, level->window)
            command_free(*stand_in);
        free(level->window.items);
        pattern_release(level->continued);
    }
    free(stream->loose.items);
}

struct place loops_next_place(struct loops *loops, uint64_t thread)
{
    if (!loops->latest || loops->latest->thread != thread)
        HASH_FIND(hh, loops->streams, &thread, sizeof thread, loops->latest);
    if (!loops->latest) {
        if (HASH_COUNT(loops->streams) == STREAMS_MAX) {
            struct stream *oldest = loops->streams;
            HASH_DEL(loops->streams, oldest);
            end_stream(loops, oldest);
            free(oldest);
        }
        struct stream *stream = heap_new(1, sizeof *stream);
        stream->thread = thread;
        stream->next.stream = ++loops->stream_count;
        stream->levels->due = WINDOW_FIRST;
        HASH_ADD(hh, loops->streams, thread, sizeof thread, stream);
        loops->latest = stream;
    }
    return loops->latest->next;
}

void loops_add(struct loops *loops, struct opencl_command *command)
{
    struct stream *stream = loops->latest;
    struct loop_level *level = stream->levels;
    command->position = stream->next.position++;
    LIST_APPEND(level->window, command);
    if (loops->stream_count > 1 && !loops->has_shared_work)
        EACH_ITEM (link, command->links)
            loops->has_shared_work |= link->distance == ABSENT;
    size_t count = level->window.count;
    if (count < (stream->name ? WINDOW_MAX : level->due))
        return;
    if (stream->name) {
        end_windows(loops, stream, false);
        return;
    }
    cut_first_level(loops, stream, count < WINDOW_FIRST ? PATIENCE_ALL : PATIENCE_LITTLE, 0);
    if (level->window.count > WINDOW_MAX - WINDOW_KNOWN)
        cut_first_level(loops, stream, PATIENCE_NONE, WINDOW_MAX / 2);
}

void loops_mark(struct loops *loops, uint64_t thread, const char *name)
{
    loops_next_place(loops, thread);
    end_windows(loops, loops->latest, false);
    loops->latest->name = name;
    set_continued(loops->latest->levels, NULL);
}

static uint64_t held_for_ns(struct loop_level *level, uint64_t now_ns)
{
    level->held_since_ns = !first_held(level)     ? 0
                           : level->held_since_ns ? level->held_since_ns
                                                  : now_ns;
    return level->held_since_ns ? excess_of(now_ns, level->held_since_ns) : 0;
}

static void tick_first_level(struct loops *loops, struct stream *stream, uint64_t now_ns,
                             bool is_quiet)
{
    struct loop_level *level = stream->levels;
    if (level->continued && level->window.count)
        cut_first_level(loops, stream, PATIENCE_ALL, 0);
    uint64_t held_ns = held_for_ns(level, now_ns);
    size_t count = level->window.count;
    enum patience patience =
        is_quiet || held_ns >= FEW_STEPS_HOLD_NS ? PATIENCE_LITTLE : PATIENCE_MUCH;
    if (held_ns >= NO_LOOP_HOLD_NS && count > LOOSE_MAX) {
        cut_first_level(loops, stream, PATIENCE_NONE, count - LOOSE_MAX / 2);
    } else if (held_ns >= HOLD_NS && (count > level->searched + level->searched / 4 ||
                                      patience != level->searched_with)) {
        /* A search is slow, so one that has failed waits for a quarter more commands. */
        level->searched = count;
        level->searched_with = patience;
        cut_first_level(loops, stream, patience, 0);
    }
}

static void tick_stream(struct loops *loops, struct stream *stream, uint64_t now_ns,
                        bool is_device_busy)
{
    if (stream->ticked_position != stream->next.position)
        stream->active_ns = now_ns;
    stream->ticked_position = stream->next.position;
    bool is_quiet = excess_of(now_ns, stream->active_ns) >= IDLE_NS;
    if (stream->name)
        return;
    if (is_quiet && !is_device_busy) {
        end_windows(loops, stream, true);
        return;
    }
    tick_first_level(loops, stream, now_ns, is_quiet);
    bool is_overdue = false;
    for (size_t depth = 1; depth < LEVELS; depth++) {
        is_overdue |= held_for_ns(&stream->levels[depth], now_ns) >= FEW_STEPS_HOLD_NS;
        cut_outer_level(loops, stream, depth, is_overdue);
    }
    if (is_overdue)
        end_loose(loops, stream, false);
}

void loops_tick(struct loops *loops, uint64_t now_ns, bool is_device_busy)
{
    bool is_quiet = true;
    for (struct stream *stream = loops->streams; stream; stream = stream->hh.next) {
        tick_stream(loops, stream, now_ns, is_device_busy);
        is_quiet &= excess_of(now_ns, stream->active_ns) >= IDLE_NS;
    }
    if (is_quiet || excess_of(now_ns, loops->steps_joined_ns) >= HOLD_NS) {
        step_joiner_flush(loops->step_joiner, is_quiet);
        loops->steps_joined_ns = now_ns;
    }
    if (is_quiet || excess_of(now_ns, loops->joined_ns) >= FEW_STEPS_HOLD_NS) {
        if (loops->joined_ns || is_quiet)
            stretch_joiner_flush(loops->stretch_joiner);
        loops->joined_ns = now_ns;
    }
}

void loops_finish(struct loops *loops)
{
    for (struct stream *stream = loops->streams; stream; stream = stream->hh.next)
        end_stream(loops, stream);
    HASH_TABLE_FREE(loops->streams, NO_FINI);
    step_joiner_finish(loops->step_joiner);
    stretch_joiner_finish(loops->stretch_joiner);
    for (size_t depth = 0; depth < LEVELS; depth++)
        known_patterns_fini(&loops->known[depth]);
    free(loops->steps.items);
    free(loops->nodes.items);
    free(loops);
}
