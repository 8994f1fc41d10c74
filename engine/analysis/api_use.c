#include "engine/analysis/api_use.h"

/* Later builds and programs are summed in one entry, and so are later kinds of failure. */
enum { BUILDS_MAX = 1024, PROGRAMS_MAX = 4096, KINDS_MAX = 256 };

static const char *keep_text(struct api_use *use, const char *text)
{
    return text ? arena_text(&use->texts, span_of_text(text, SIZE_MAX)) : NULL;
}

/* Its index plus one; or 0. */
static size_t place_of(const struct api_use *use, uint64_t program)
{
    size_t place = use->programs.count;
    while (place && use->programs.items[place - 1].sum.program != program)
        place--;
    return place;
}

static void add_to_program(struct api_use *use, const struct call *build)
{
    uint64_t program = use->programs.count < PROGRAMS_MAX || place_of(use, build->program)
                           ? build->program
                           : ABSENT;
    size_t place = place_of(use, program);
    if (!place) {
        struct call first = {.call = build->call,
                             .program = program,
                             .source = build->source,
                             .site = build->site,
                             .time_ns = ABSENT};
        LIST_APPEND(
            use->programs,
            (struct program_builds){.sum = first, .first_time_ns = zero_if_absent(build->time_ns)});
        place = use->programs.count;
    }
    struct program_builds *own = &use->programs.items[place - 1];
    own->device_sets += !own->sum.count++ || (build->devices & ~own->sum.devices);
    own->sum.devices |= build->devices;
    add_if_present(&own->sum.time_ns, build->time_ns);
    if (!own->sum.kernels && program != ABSENT)
        own->sum.kernels = keep_text(use, build->kernels);
    if (build->error) {
        own->sum.error = build->error;
        own->sum.log = own->sum.log ? own->sum.log : keep_text(use, build->log);
        own->was_mended = false;
    }
    for (size_t i = 0; !build->error && build->source != ABSENT && i < use->programs.count; i++)
        use->programs.items[i].was_mended |= use->programs.items[i].sum.source == build->source;
}

static void add_build(struct api_use *use, struct call build)
{
    add_to_program(use, &build);
    if (use->builds.count < BUILDS_MAX) {
        build.kernels = keep_text(use, build.kernels);
        build.log = keep_text(use, build.log);
        LIST_APPEND(use->builds, build);
        return;
    }
    if (use->builds.count == BUILDS_MAX)
        LIST_APPEND(use->builds, (struct call){.call = "later builds", .program = ABSENT});
    use->builds.items[BUILDS_MAX].count++;
    use->builds.items[BUILDS_MAX].time_ns += zero_if_absent(build.time_ns);
}

static void add_calls(struct calls *calls, struct call more)
{
    size_t place = 0;
    while (place < calls->count && place < KINDS_MAX &&
           strcmp(calls->items[place].call, more.call) != 0)
        place++;
    if (place == calls->count)
        LIST_APPEND(*calls, (struct call){.call = place < KINDS_MAX ? more.call : "later calls",
                                          .time_ns = ABSENT,
                                          .program = ABSENT});
    calls->items[place].count += more.count;
    calls->items[place].is_sampled |= more.is_sampled;
    add_if_present(&calls->items[place].time_ns, more.time_ns);
}

static bool is_same_failure(const struct call *a, const struct call *b)
{
    return a->call == b->call && a->error == b->error && a->kernels == b->kernels &&
           a->program == b->program && a->failure == b->failure &&
           memcmp(&a->work_size, &b->work_size, sizeof a->work_size) == 0;
}

static void add_failure(struct api_use *use, const struct event *event)
{
    size_t place = 0;
    while (place < use->failures.count && place < KINDS_MAX &&
           !is_same_failure(&use->failures.items[place].call, &event->call))
        place++;
    if (place == use->failures.count) {
        struct call others = {.call = "later calls",
                              .time_ns = ABSENT,
                              .program = ABSENT,
                              .failure = FAILURE_HARMLESS};
        LIST_APPEND(use->failures,
                    (struct failure){.call = place < KINDS_MAX ? event->call : others});
        use->failures.items[place].call.count = 0;
    }
    struct failure *failure = &use->failures.items[place];
    failure->call.count++;
    failure->last_ns = event->at_ns;
    failure->later_successes = 0;
    use->awaits_successes |= failure->call.failure != FAILURE_HARMLESS;
}

static void add_unused_upload(struct api_use *use, const struct unused_upload *upload)
{
    EACH_ITEM (known, use->unused_uploads) {
        if (known->device == upload->device && known->bytes == upload->bytes &&
            known->site == upload->site) {
            known->count += upload->count;
            add_if_present(&known->time_ns, upload->time_ns);
            return;
        }
    }
    if (use->unused_uploads.count < KINDS_MAX)
        LIST_APPEND(use->unused_uploads, *upload);
}

bool api_use_take_event(struct api_use *use, const struct event *event)
{
    switch (event->kind) {
    case EVENT_WAIT:
        add_calls(
            &use->waits,
            (struct call){.call = event->wait.call, .count = 1, .time_ns = event->wait.at.time_ns});
        return true;
    case EVENT_CALLS:
        add_calls(&use->calls, event->call);
        return true;
    case EVENT_FAILURE:
        add_failure(use, event);
        return true;
    case EVENT_BUILD:
        add_build(use, event->call);
        return true;
    case EVENT_UNUSED_UPLOAD:
        add_unused_upload(use, &event->unused_upload);
        return true;
    case EVENT_UNFINISHED_COMMAND:
        use->unfinished = event->unfinished_command;
        return true;
    case EVENT_LEAKS:
        use->has_leaks = true;
        LIST_EXTEND(use->leaks, event->leaks.items, event->leaks.count);
        return true;
    default:
        return false;
    }
}

/* Runs come later than the failures around them do. */
void api_use_take_run(struct api_use *use, const struct run *run)
{
    if (!use->awaits_successes)
        return;
    use->awaits_successes = false;
    EACH_ITEM (failure, use->failures) {
        if (failure->call.failure == FAILURE_HARMLESS ||
            failure->later_successes >= failure->call.count)
            continue;
        use->awaits_successes = true;
        EACH_ITEM (command, run->commands)
            failure->later_successes +=
                zero_if_absent(command_time_before(
                    command, zero_if_absent(command->queue_delay_ns))) > failure->last_ns &&
                (!failure->call.kernels || command->name == failure->call.kernels);
    }
}

static int compare_calls(const void *left, const void *right)
{
    const struct call *a = left, *b = right;
    int order = order_of(zero_if_absent(b->time_ns), zero_if_absent(a->time_ns));
    return order ? order : order_of(a->program, b->program);
}

void api_use_end(struct api_use *use)
{
    LIST_SORT(use->calls, compare_calls);
    LIST_SORT(use->programs, compare_calls); /* Each starts with its sum. */
}

void api_use_fini(struct api_use *use)
{
    void *const lists[] = {use->builds.items,   use->waits.items,    use->calls.items,
                           use->failures.items, use->programs.items, use->unused_uploads.items,
                           use->leaks.items};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        free(lists[i]);
    arena_fini(&use->texts);
}
