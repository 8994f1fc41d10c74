#include "drivers/ggml/marks.h"

#include "drivers/ggml/run.h"
#include "lib/lock.h"
#include "lib/rings.h"

enum {
    MARKS_MAX = 1024,
    DOUBT_DIVISOR = 10, /* Work gets a time if its ends are known to within this part of it. */
};

/* Bounds on when something happened. */
struct moment {
    uint64_t earliest_ns, latest_ns;
};

struct mark {
    struct queued_work work;
    enum mark_kind kind;
    uint32_t epoch;
    uint64_t sequence, run;
    const void *owner;    /* Its scheduler, or else its queue. */
    uint64_t feeders;     /* The queues whose earlier marks it follows, besides its own. */
    void *event;          /* NULL if it has none, or a thread is waiting for it. */
    struct moment ready;  /* When it had been queued, and all that it follows had been passed. */
    uint64_t fed_ns;      /* The same at the latest, without its own queue's marks. */
    uint64_t expected_ns; /* When it will be passed, by the last forecast; ABSENT if that is not
                             known. */
};

static struct lock lock;
static ARRAY_OF(struct mark) marks; /* In the order in which they were queued. */
static _Atomic uint64_t last_sequence;

// NOLINTBEGIN(bugprone-macro-parentheses): it is the name in a declaration
#define EACH_MARK(each) \
    for (struct mark *each = marks.items; each && each < marks.items + marks.count; each++)
// NOLINTEND(bugprone-macro-parentheses)

static uint64_t later_of(uint64_t a_ns, uint64_t b_ns)
{
    return a_ns > b_ns ? a_ns : b_ns;
}

static struct moment exactly(uint64_t at_ns)
{
    return (struct moment){.earliest_ns = at_ns, .latest_ns = at_ns};
}

static void take_lock(void)
{
    if (!lock_take(&lock))
        memset(&marks, 0, sizeof marks);
}

void marks_add(struct run *run, enum mark_kind kind, const struct queued_work *work)
{
    struct queue *queue = work->queue;
    struct mark mark = {.work = *work,
                        .kind = kind,
                        .epoch = run->epoch,
                        .run = run->id,
                        .owner = run->scheduler ? run->scheduler : queue,
                        .feeders = queue->feeders,
                        .ready = exactly(work->called_ns),
                        .fed_ns = work->called_ns,
                        .expected_ns = ABSENT};
    take_lock();
    bool has_room = marks.count < MARKS_MAX;
    lock_release(&lock);
    mark.event = has_room ? queue_record_event(queue) : NULL;
    if (kind == MARK_SPLIT_END)
        queue->feeders = 0;
    if (!has_room || (kind != MARK_SPLIT_END && !mark.event))
        return;
    take_lock();
    mark.sequence = ++last_sequence;
    run->span_count += ARRAY_PUSH(marks, mark) && kind != MARK_SPLIT_START;
    lock_release(&lock);
}

uint64_t marks_sequence(void)
{
    return atomic_load(&last_sequence);
}

static const struct mark *last_on(const struct queue *queue, uint64_t sequence, bool is_split_end)
{
    const struct mark *last = NULL;
    EACH_MARK (mark)
        if (mark->work.queue == queue && mark->sequence <= sequence &&
            (!is_split_end || mark->kind == MARK_SPLIT_END))
            last = mark;
    return last;
}

bool marks_are_pending(const struct queue *queue)
{
    take_lock();
    bool has_any = last_on(queue, UINT64_MAX, false);
    lock_release(&lock);
    return has_any;
}

static bool follows(const struct mark *mark, const struct mark *earlier)
{
    return mark->sequence > earlier->sequence &&
           (mark->work.queue == earlier->work.queue ||
            (mark->feeders & earlier->work.queue->bit && mark->owner == earlier->owner));
}

static bool is_precise(uint64_t doubt_ns, uint64_t time_ns)
{
    return doubt_ns <= later_of(REAL_WAIT_NS, time_ns / DOUBT_DIVISOR);
}

static uint64_t doubt_of(struct moment moment)
{
    return moment.latest_ns - moment.earliest_ns;
}

static bool are_precise(struct moment start, struct moment end)
{
    return is_precise(doubt_of(start) + doubt_of(end), end.latest_ns - start.earliest_ns);
}

static void report(const struct mark *mark, enum span_kind kind, struct moment start,
                   struct moment end)
{
    uint64_t time_ns = end.latest_ns - start.earliest_ns;
    bool has_time = are_precise(start, end);
    run_publish_span(mark->epoch,
                     &(struct record_ggml_span){
                         .run = mark->run,
                         .kind = kind,
                         .split = mark->work.split,
                         .copy = mark->work.copy,
                         .end_ns = has_time || !doubt_of(end) ? end.latest_ns : ABSENT,
                         .time_ns = has_time ? time_ns : ABSENT,
                         .earlier_splits =
                             kind == SPAN_KIND_SHARED_SPLIT ? mark->work.queue->unseen.splits : 0});
}

/* One observation: the queue's marks up to `sequence` had all been passed at `end_ns`. */
struct sighting {
    struct queue *queue;
    uint64_t sequence, end_ns;
    bool was_blocked;
};

static bool covers(struct sighting sighting, const struct mark *mark)
{
    return mark->work.queue == sighting.queue && mark->sequence <= sighting.sequence;
}

/* Splits that were each queued before the one ahead can have ended kept the device busy without a
 * break. So once the end of one is seen, they have a time together. */
static void end_split(const struct mark *mark, struct moment end)
{
    struct queue *queue = mark->work.queue;
    if (queue->unseen.splits) {
        queue->unseen.doubt_ns +=
            later_of(mark->fed_ns, queue->unseen.earliest_end_ns) - queue->unseen.earliest_end_ns;
    } else {
        queue->unseen.start_ns = mark->ready.earliest_ns;
        queue->unseen.doubt_ns = doubt_of(mark->ready);
    }
    queue->unseen.earliest_end_ns = end.earliest_ns;
    bool has_time = are_precise(mark->ready, end);
    if (has_time)
        queue->split_times_ns[mark->work.split % SPLIT_TIMES_MAX] =
            end.latest_ns - mark->ready.earliest_ns;
    if (!has_time && queue->unseen.splits && !doubt_of(end) &&
        is_precise(queue->unseen.doubt_ns, end.latest_ns - queue->unseen.start_ns))
        report(mark, SPAN_KIND_SHARED_SPLIT, exactly(queue->unseen.start_ns), end);
    else
        report(mark, SPAN_KIND_SPLIT, mark->ready, end);
    queue->unseen.splits = has_time || !doubt_of(end) ? 0 : queue->unseen.splits + 1;
}

static struct moment find_passing(struct mark *mark, struct sighting sighting)
{
    EACH_MARK (unseen)
        if (follows(mark, unseen))
            mark->fed_ns = mark->ready.latest_ns = sighting.end_ns;
    if (mark->sequence == sighting.sequence && sighting.was_blocked)
        return exactly(sighting.end_ns);
    if (mark->kind == MARK_SPLIT_START)
        return mark->ready;
    return (struct moment){.earliest_ns = later_of(mark->ready.earliest_ns, mark->work.returned_ns),
                           .latest_ns = sighting.end_ns};
}

static void remove_mark(struct mark *mark)
{
    memmove(mark, mark + 1, (size_t)(marks.items + --marks.count - mark) * sizeof *mark);
}

static void pass_marks(const struct wait *wait, struct sighting sighting)
{
    for (size_t i = 0; i < marks.count;) {
        struct mark *mark = &marks.items[i];
        if (!covers(sighting, mark)) {
            i++;
            continue;
        }
        struct moment passed = find_passing(mark, sighting);
        if (mark->sequence == wait->split_sequence)
            report(mark, SPAN_KIND_WAIT, exactly(wait->began_ns), exactly(sighting.end_ns));
        if (mark->kind == MARK_SPLIT_END)
            end_split(mark, passed);
        else if (mark->kind == MARK_COPY_END)
            report(mark, SPAN_KIND_COPY, mark->ready, passed);
        if (mark->kind == MARK_COPY_END || (mark->kind == MARK_SPLIT_START && sighting.was_blocked))
            sighting.queue->unseen.splits = 0;
        sighting.queue->free_ns = doubt_of(passed) && mark->expected_ns < passed.latest_ns
                                      ? mark->expected_ns
                                      : passed.latest_ns;
        EACH_MARK (later) {
            if (!follows(later, mark))
                continue;
            later->ready.earliest_ns = later_of(later->ready.earliest_ns, passed.earliest_ns);
            later->ready.latest_ns = later_of(later->ready.latest_ns, passed.latest_ns);
            if (later->work.queue != mark->work.queue)
                later->fed_ns = later_of(later->fed_ns, passed.latest_ns);
        }
        queue_release_event(sighting.queue, mark->event);
        remove_mark(mark);
    }
}

/* By each split's last measured time. It only chooses the order of the waits, and is never
 * reported. */
static void forecast(const void *owner)
{
    uint64_t fed_ns[QUEUE_BITS] = {0};
    EACH_MARK (mark)
        mark->work.queue->expected_ns = mark->work.queue->free_ns;
    EACH_MARK (mark) {
        struct queue *queue = mark->work.queue;
        uint64_t start_ns = later_of(queue->expected_ns, mark->ready.earliest_ns),
                 time_ns = queue->split_times_ns[mark->work.split % SPLIT_TIMES_MAX];
        for (uint64_t rest = mark->feeders; rest; rest &= rest - 1)
            start_ns = later_of(start_ns, fed_ns[__builtin_ctzll(rest)]);
        queue->expected_ns = mark->expected_ns = mark->kind != MARK_SPLIT_END ? start_ns
                                                 : start_ns == ABSENT || !time_ns
                                                     ? ABSENT
                                                     : start_ns + time_ns;
        if (mark->owner == owner)
            fed_ns[__builtin_ctzll(queue->bit)] = mark->expected_ns;
    }
}

/* Other devices' marks are waited for only within one scheduler, whose program needs them anyway:
 * those that were queued earlier, and those that are expected to be passed sooner. */
static void *take_next_event(const struct wait *wait, const void *owner, struct sighting *sighting)
{
    const struct mark *last = last_on(wait->queue, wait->sequence, false);
    struct mark *next = NULL;
    if (!last)
        return NULL;
    forecast(owner);
    EACH_MARK (mark) {
        bool is_wanted = mark->sequence <= wait->sequence
                             ? mark->work.queue == wait->queue || mark->owner == owner
                             : mark->owner == owner && mark->work.queue != wait->queue &&
                                   last->expected_ns != ABSENT &&
                                   mark->expected_ns < last->expected_ns;
        if (mark->event && is_wanted &&
            (!next || (mark->expected_ns < next->expected_ns && next->expected_ns != ABSENT)))
            next = mark;
    }
    if (!next)
        return NULL;
    void *event = next->event;
    *sighting = (struct sighting){.queue = next->work.queue, .sequence = next->sequence};
    next->event = NULL;
    return event;
}

struct wait marks_begin_wait(struct queue *queue, uint64_t sequence)
{
    take_lock();
    const struct mark *last = last_on(queue, sequence, false),
                      *split = last_on(queue, sequence, true);
    struct wait wait = {.queue = queue, .sequence = last ? last->sequence : 0};
    const void *owner = last ? last->owner : NULL;
    wait.split_sequence = split ? split->sequence : 0;
    wait.began_ns = wait.own_began_ns = last ? clock_now_ns() : 0;
    if (last)
        rings_note_blocked(wait.began_ns);
    struct sighting sighting;
    for (void *event; (event = take_next_event(&wait, owner, &sighting));) {
        lock_release(&lock);
        uint64_t start_ns = clock_now_ns();
        sighting.queue->await_event(sighting.queue->device, event, 0, 0, 0, 0);
        wait.own_began_ns = sighting.end_ns = clock_now_ns();
        sighting.was_blocked = sighting.end_ns - start_ns >= REAL_WAIT_NS;
        queue_release_event(sighting.queue, event);
        take_lock();
        pass_marks(&wait, sighting);
    }
    lock_release(&lock);
    return wait;
}

void marks_end_wait(const struct wait *wait, uint64_t end_ns, bool was_blocked)
{
    if (!wait->sequence)
        return;
    rings_note_blocked(0);
    take_lock();
    pass_marks(wait, (struct sighting){.queue = wait->queue,
                                       .sequence = wait->sequence,
                                       .end_ns = end_ns,
                                       .was_blocked = was_blocked});
    lock_release(&lock);
}

void marks_forget(struct queue *queue)
{
    take_lock();
    for (size_t i = marks.count; i-- > 0;)
        if (marks.items[i].work.queue == queue)
            remove_mark(&marks.items[i]);
    lock_release(&lock);
}
