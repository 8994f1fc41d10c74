/* Cuts each thread's commands into runs: the rounds of its loops, and bounded stretches of whatever
 * lies between them. It looks ahead by a bounded window, so its time is linear.
 * Metrics and triggers wait for the runs, so it does not look ahead for more than seconds either.
 */
#include "engine/base/clocks.h"
#include "engine/import/opencl/period.h"
#include "engine/import/opencl/stages.h"

enum {
    WINDOW = 4 * PERIOD_MAX,
    MARKED_MAX = 1 << 17, /* commands in a run that the program has marked */

    TAIL = 32,         /* commands at the end of a loop of transfers that the next loop may claim */
    STREAMS_MAX = 256, /* beyond it, the oldest thread's commands are cut as if it had ended */
};
/* Rounds are handed on after the first span. A thread that is idle for the second has ended its
 * run. A loop of few rounds can be a part of a slow step, so it is believed only after the third.
 */
#define HOLD_NS (3 * SECOND_NS / 2)
#define IDLE_NS (2 * SECOND_NS)
#define FEW_ROUNDS_HOLD_NS (5 * SECOND_NS)

struct stream {
    UT_hash_handle hh;
    uint64_t thread;
    struct place next;
    struct commands window, loose;
    size_t period;         /* of the loop that the window starts in; 0 if there is none */
    const char *name;      /* of the marked run that the window holds; else NULL */
    const char *last_name; /* of the marked run just before, if nothing lies between */
    struct numbers
        last_round;  /* The tokens of the round just before the window, if a tick cut it. */
    size_t searched; /* The size of the window when a tick last found no loop in it. */
    bool was_searched_quiet;
    uint64_t ticked_position, active_ns; /* The last tick that saw new commands. */
    uint64_t held_since_ns;              /* The first tick that saw the window's; else 0. */
};

struct loops {
    struct graphs *graphs;
    struct stretch_joiner *joiner;
    struct stream *streams, *latest;
    uint64_t stream_count;
    uint64_t joined_ns; /* The last tick that emptied the joiner, or the first of all. */
};

struct loops *loops_new(struct graphs *graphs)
{
    struct loops *loops = heap_new(1, sizeof *loops);
    loops->graphs = graphs;
    loops->joiner = stretch_joiner_new(graphs);
    return loops;
}

static void end_loose(struct loops *loops, struct stream *stream)
{
    if (stream->loose.count && loops->stream_count == 1)
        graphs_add_run(loops->graphs, stream->loose.items, stream->loose.count, false, NULL);
    else if (stream->loose.count)
        stretch_joiner_add(loops->joiner, stream->loose.items, stream->loose.count);
    stream->loose.count = 0;
}

/* A loop's first uploads look like the last of the set-up before it, but belong to the loop. */
static size_t rounds_before_next_loop(struct stretch stretch, struct loop transfers)
{
    size_t end = transfers.rounds * transfers.period;
    for (size_t start = end > TAIL ? end - TAIL : 1; start < end; start++)
        if (period_find(stretch_from(stretch, start)).has_kernel)
            return start / transfers.period;
    return transfers.rounds;
}

static size_t cut_until(struct loops *loops, struct stream *stream, struct stretch stretch,
                        size_t kept);

/* Disposes of at least one command at the start of the stretch, and returns how many. */
static size_t cut_first(struct loops *loops, struct stream *stream, struct stretch stretch,
                        bool more_may_come)
{
    bool continued = stream->period != 0;
    struct loop loop = continued ? period_follow(stretch, stream->period) : period_find(stretch);
    size_t better_start = continued ? 0 : period_find_inner(stretch, loop);
    if (!better_start && !continued && !(loop.open && more_may_come))
        better_start = period_find_start(stretch, loop);
    if (better_start)
        return cut_until(loops, stream, (struct stretch){stretch.commands, better_start}, 0);
    stream->period = 0;
    if (loop.open && more_may_come) {
        size_t kept = 1 + TAIL / loop.period;
        loop.rounds -= kept < loop.rounds ? kept : loop.rounds - 1;
        stream->period = loop.period;
    } else if (loop.rounds > 1 && !loop.has_kernel) {
        loop.rounds = rounds_before_next_loop(stretch, loop);
    }

    if (!loop.rounds) {
        LIST_APPEND(stream->loose, stretch.commands[0]);
        if (stream->loose.count == LOOSE_MAX)
            end_loose(loops, stream);
        return 1;
    }
    end_loose(loops, stream);
    for (size_t round = 0; round < loop.rounds; round++)
        graphs_add_run(loops->graphs, stretch.commands + round * loop.period, loop.period,
                       continued || round, NULL);
    return loop.rounds * loop.period;
}

/* Leaves at most `kept` commands, to be seen together with those that follow. */
static size_t cut_until(struct loops *loops, struct stream *stream, struct stretch stretch,
                        size_t kept)
{
    size_t done = 0;
    while (stretch.count - done > kept)
        done += cut_first(loops, stream, stretch_from(stretch, done), kept != 0);
    return done;
}

static struct stretch window_of(const struct stream *stream)
{
    return (struct stretch){stream->window.items, stream->window.count};
}

static void drop_first(struct stream *stream, size_t count)
{
    struct commands *window = &stream->window;
    window->count -= count;
    if (count)
        stream->held_since_ns = stream->searched = 0;
    if (window->count)
        memmove(window->items, window->items + count,
                window->count * sizeof(struct opencl_command *));
}

static void hand_on_rounds(struct loops *loops, struct stream *stream, struct loop loop,
                           bool continues)
{
    stream->period = stream->last_round.count = 0;
    for (size_t i = 0; i < loop.period; i++)
        LIST_APPEND(stream->last_round, stream->window.items[i]->token);
    end_loose(loops, stream);
    for (size_t round = 0; round < loop.rounds; round++)
        graphs_add_run(loops->graphs, stream->window.items + round * loop.period, loop.period,
                       continues || round, NULL);
    drop_first(stream, loop.rounds * loop.period);
}

/* Hands on the rounds with which the window goes on from the last one. What is left is the start of
 * another, or else that loop is over. */
static void continue_last_round(struct loops *loops, struct stream *stream)
{
    const struct numbers *round = &stream->last_round;
    size_t period = round->count, end = 0;
    while (period && end < stream->window.count &&
           stream->window.items[end]->token == round->items[end % period])
        end++;
    bool is_over = end < stream->window.count;
    if (period && end >= period)
        hand_on_rounds(loops, stream, (struct loop){.period = period, .rounds = end / period},
                       true);
    stream->last_round.count = is_over ? 0 : period;
}

static void cut(struct loops *loops, struct stream *stream, size_t kept)
{
    continue_last_round(loops, stream);
    size_t done = cut_until(loops, stream, window_of(stream), kept);
    stream->last_round.count = done ? 0 : stream->last_round.count;
    drop_first(stream, done);
}

static void end_window(struct loops *loops, struct stream *stream)
{
    if (!stream->window.count && !stream->loose.count)
        return;
    if (stream->name) {
        graphs_add_run(loops->graphs, stream->window.items, stream->window.count,
                       stream->name == stream->last_name, stream->name);
        stream->window.count = 0;
    } else {
        cut(loops, stream, 0);
        end_loose(loops, stream);
    }
    stream->last_name = stream->name;
}

static void end_stream(struct loops *loops, struct stream *stream)
{
    end_window(loops, stream);
    free(stream->window.items);
    free(stream->loose.items);
    free(stream->last_round.items);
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
        HASH_ADD(hh, loops->streams, thread, sizeof thread, stream);
        loops->latest = stream;
    }
    return loops->latest->next;
}

void loops_add(struct loops *loops, struct opencl_command *command)
{
    struct stream *stream = loops->latest;
    stream->next.position++;
    LIST_APPEND(stream->window, command);
    if (stream->name && stream->window.count == MARKED_MAX)
        end_window(loops, stream);
    else if (!stream->name && stream->window.count == WINDOW)
        cut(loops, stream, WINDOW / 2);
}

void loops_mark(struct loops *loops, uint64_t thread, const char *name)
{
    loops_next_place(loops, thread);
    end_window(loops, loops->latest);
    loops->latest->name = name;
    loops->latest->period = loops->latest->last_round.count = 0;
}

/* Hands on the loop that the window ends in, and all before it. */
static void cut_last_loop(struct loops *loops, struct stream *stream, size_t start,
                          struct loop loop)
{
    bool continues = stream->period && !start;
    if (start)
        drop_first(stream,
                   cut_until(loops, stream, (struct stretch){stream->window.items, start}, 0));
    hand_on_rounds(loops, stream, loop, continues);
}

/* A burst of commands between two pauses is one run, unless it is mostly a loop. */
static void end_burst(struct loops *loops, struct stream *stream, size_t start, struct loop loop)
{
    size_t count = stream->window.count;
    if (loop.rounds && 2 * loop.rounds * loop.period >= count)
        cut_last_loop(loops, stream, start, loop);
    else if (count && count <= PERIOD_MAX && !stream->period &&
             !period_has_long_loop(window_of(stream)))
        hand_on_rounds(loops, stream, (struct loop){.period = count, .rounds = 1}, false);
    end_window(loops, stream);
}

static void tick_stream(struct loops *loops, struct stream *stream, uint64_t now_ns,
                        bool is_device_busy)
{
    if (stream->ticked_position != stream->next.position) {
        stream->active_ns = now_ns;
        stream->was_searched_quiet = false;
    }
    stream->ticked_position = stream->next.position;
    if (stream->name || (!stream->window.count && !stream->loose.count))
        return;
    continue_last_round(loops, stream);
    stream->held_since_ns = stream->held_since_ns ? stream->held_since_ns : now_ns;
    uint64_t held_ns = excess_of(now_ns, stream->held_since_ns);
    bool is_quiet = excess_of(now_ns, stream->active_ns) >= IDLE_NS;
    /* A search is slow, so one that has failed waits for a quarter more commands. */
    size_t count = stream->window.count;
    bool is_news = is_quiet ? !stream->was_searched_quiet || !is_device_busy
                            : held_ns >= HOLD_NS && count > stream->searched + stream->searched / 4;
    if (!is_news)
        return;
    stream->searched = count;
    stream->was_searched_quiet = is_quiet;
    struct loop loop;
    size_t start = period_find_last(window_of(stream), &loop);
    if (is_quiet && !is_device_busy)
        end_burst(loops, stream, start, loop);
    else if (loop.rounds >= ROUNDS_TO_WIN ||
             (loop.rounds && (is_quiet || held_ns >= FEW_ROUNDS_HOLD_NS) &&
              2 * loop.rounds * loop.period >= stream->window.count))
        cut_last_loop(loops, stream, start, loop);
}

void loops_tick(struct loops *loops, uint64_t now_ns, bool is_device_busy)
{
    bool is_quiet = true;
    for (struct stream *stream = loops->streams; stream; stream = stream->hh.next) {
        tick_stream(loops, stream, now_ns, is_device_busy);
        is_quiet &= excess_of(now_ns, stream->active_ns) >= IDLE_NS;
    }
    if (is_quiet || excess_of(now_ns, loops->joined_ns) >= FEW_ROUNDS_HOLD_NS) {
        if (loops->joined_ns || is_quiet)
            stretch_joiner_flush(loops->joiner);
        loops->joined_ns = now_ns;
    }
}

void loops_finish(struct loops *loops)
{
    for (struct stream *stream = loops->streams; stream; stream = stream->hh.next)
        end_stream(loops, stream);
    HASH_TABLE_FREE(loops->streams, NO_FINI);
    stretch_joiner_finish(loops->joiner);
    free(loops);
}
