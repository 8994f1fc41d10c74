/* Cuts each thread's commands into runs: the rounds of its loops, and bounded stretches of whatever
 * lies between them. It looks ahead by a bounded window, so its time is linear. */
#include "engine/import/opencl/period.h"
#include "engine/import/opencl/stages.h"

enum {
    WINDOW = 4 * PERIOD_MAX,
    MARKED_MAX = 1 << 17, /* commands in a run that the program has marked */

    TAIL = 32,         /* commands at the end of a loop of transfers that the next loop may claim */
    STREAMS_MAX = 256, /* beyond it, the oldest thread's commands are cut as if it had ended */
};

struct stream {
    UT_hash_handle hh;
    uint64_t thread;
    struct place next;
    struct commands window, loose;
    size_t period;         /* of the loop that the window starts in; 0 if there is none */
    const char *name;      /* of the marked run that the window holds; else NULL */
    const char *last_name; /* of the marked run just before, if nothing lies between */
};

struct loops {
    struct graphs *graphs;
    struct stretch_joiner *joiner;
    struct stream *streams, *latest;
    uint64_t stream_count;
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

static void cut(struct loops *loops, struct stream *stream, size_t kept)
{
    struct commands *window = &stream->window;
    size_t done = cut_until(loops, stream, (struct stretch){window->items, window->count}, kept);
    window->count -= done;
    if (window->count)
        memmove(window->items, window->items + done,
                window->count * sizeof(struct opencl_command *));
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
    loops->latest->period = 0;
}

void loops_finish(struct loops *loops)
{
    for (struct stream *stream = loops->streams; stream; stream = stream->hh.next)
        end_stream(loops, stream);
    HASH_TABLE_FREE(loops->streams, NO_FINI);
    stretch_joiner_finish(loops->joiner);
    free(loops);
}
