#include "drivers/cuda/submission.h"

#include "lib/clock.h"
#include "lib/notice.h"

enum {
    LAUNCHES_MAX = 1 << 18, /* Beyond these, the oldest are given up. */
    /* CUPTI interpolates between the device's clock and the host's. */
    CLOCK_SLACK_NS = 2000000,
};
#define PATIENCE_NS 5000000000ULL

struct lock cuda_lock;

static struct submission *first, **end = &first, *last_found;
static size_t launch_count;
static unsigned failures_in_a_row;

struct submission *submission_open(void)
{
    struct submission *submission = calloc(1, sizeof *submission);
    if (!submission)
        return NULL;
    *submission = (struct submission){.batch = launch_batch_of_origin(),
                                      .stream = origin_current.stream,
                                      .called_ns = clock_now_ns(),
                                      .is_open = true};
    *end = submission;
    end = &submission->next;
    return submission;
}

bool submission_add(struct submission *submission, struct launch launch, uint32_t correlation)
{
    return ARRAY_RESERVE(submission->correlations, submission->launches.count + 1) &&
           ARRAY_PUSH(submission->launches, launch) &&
           ARRAY_PUSH(submission->correlations, correlation);
}

void submission_remove_last(struct submission *submission)
{
    submission->launches.count = submission->replayed ? 0 : submission->launches.count - 1;
    submission->correlations.count--;
}

bool submission_replay(struct submission *submission, struct recording *recording,
                       uint32_t correlation)
{
    if (!ARRAY_RESERVE(submission->launches, recording->launches.count) ||
        !ARRAY_PUSH(submission->correlations, correlation))
        return false;
    for (size_t i = 0; i < recording->launches.count; i++) {
        struct launch launch = recording->launches.items[i];
        launch.node += launch.node == LAUNCH_NO_NODE ? 0 : (uint32_t)origin_current.first_node;
        submission->launches.items[submission->launches.count++] = launch;
    }
    submission->replayed = recording;
    recording->references++;
    return true;
}

void submission_close(struct submission *submission)
{
    submission->is_open = false;
    launch_count += submission->launches.count;
    origin_add_commands(submission->launches.count);
}

/* The ids wrap around, so they are compared by their distance from the first. */
static size_t place_of_correlation(const struct submission *submission, uint32_t correlation)
{
    const uint32_t *all = submission->correlations.items;
    size_t low = 0, high = submission->correlations.count;
    if (!high || correlation - all[0] > all[high - 1] - all[0])
        return SIZE_MAX;
    while (low + 1 < high) {
        size_t middle = (low + high) / 2;
        *(all[middle] - all[0] <= correlation - all[0] ? &low : &high) = middle;
    }
    return all[low] == correlation ? low : SIZE_MAX;
}

/* A copy can have two records, as when it goes through the host. */
static void answer(struct submission *submission, struct launch *launch,
                   const struct activity *activity)
{
    bool is_kernel = launch->kind == LAUNCH_KIND_KERNEL, is_first = !launch->queue;
    if (is_kernel && (!activity->is_kernel || !is_first ||
                      (launch->subject && launch->subject != activity->subject))) {
        submission->defect = "its kernels' names are not those that were launched";
        return;
    }
    submission->answered += is_first;
    launch->queue = (uint16_t)(activity->stream % UINT16_MAX + 1);
    if (is_kernel || !activity->is_kernel)
        launch->subject = activity->subject;
    if (!activity->start_ns || activity->end_ns < activity->start_ns)
        return;
    if (!launch->start_ns || activity->start_ns < launch->start_ns)
        launch->start_ns = activity->start_ns;
    launch->end_ns = activity->end_ns > launch->end_ns ? activity->end_ns : launch->end_ns;
}

static bool offer(struct submission *submission, const struct activity *activity)
{
    size_t place = place_of_correlation(submission, activity->correlation);
    if (place == SIZE_MAX)
        return false;
    if (submission->replayed)
        place = recording_place_of(submission->replayed, activity->graph_node);
    if (place < submission->launches.count)
        answer(submission, &submission->launches.items[place], activity);
    else if (activity->is_kernel)
        submission->defect = "a replayed graph ran kernels that were not seen in its capture";
    last_found = submission;
    return true;
}

void submissions_take(const struct activity *activity)
{
    if (last_found && offer(last_found, activity))
        return;
    for (struct submission *submission = first; submission && !offer(submission, activity);)
        submission = submission->next;
}

void submissions_note_drops(void)
{
    for (struct submission *submission = first; submission; submission = submission->next)
        submission->has_drops = true;
}

void submissions_note_idle(const void *stream)
{
    for (struct submission *submission = first; submission; submission = submission->next)
        if (submission->stream == stream && !submission->is_open && !submission->idle_ns)
            submission->idle_ns = clock_now_ns();
}

bool submissions_are_due(void)
{
    const struct submission *submission = first;
    while (submission && !submission->idle_ns)
        submission = submission->next;
    return submission || launch_count > LAUNCHES_MAX / 2;
}

static const char *find_defect(const struct submission *submission, uint64_t now_ns)
{
    uint64_t ended_by_ns = submission->idle_ns ? submission->idle_ns : now_ns;
    if (submission->defect)
        return submission->defect;
    for (size_t i = 0; i < submission->launches.count; i++) {
        const struct launch *launch = &submission->launches.items[i];
        if (launch->start_ns && (launch->start_ns + CLOCK_SLACK_NS < submission->called_ns ||
                                 launch->end_ns > ended_by_ns + CLOCK_SLACK_NS))
            return "its times lie outside their split";
        if (!launch->queue && launch->kind == LAUNCH_KIND_KERNEL && submission->idle_ns &&
            !submission->has_drops)
            return "it reported fewer kernels than were launched";
    }
    return NULL;
}

static void hand_on(struct submission *submission, uint64_t now_ns)
{
    const char *defect = find_defect(submission, now_ns);
    for (size_t i = 0; defect && i < submission->launches.count; i++)
        submission->launches.items[i].start_ns = 0;
    if (defect) {
        notice_add_unseen("`graphtap run -p serialized` times each node. If only replays fail, "
                          "GGML_CUDA_DISABLE_GRAPHS=1 also does.",
                          "CUPTI's account failed a check, so CUDA splits are timed as wholes: %s",
                          defect);
        if (submission->replayed)
            submission->replayed->is_broken = true;
    }
    if (submission->launches.count && !submission->replayed)
        failures_in_a_row = defect ? failures_in_a_row + 1 : 0;
    launches_add(submission->batch, submission->launches.items, submission->launches.count);
    launch_count -= submission->launches.count;
    recording_release(submission->replayed);
    free(submission->launches.items);
    free(submission->correlations.items);
    free(submission);
}

static bool is_settled(const struct submission *submission, uint64_t now_ns)
{
    return submission->answered >= submission->launches.count || submission->defect ||
           (submission->idle_ns &&
            (submission->has_drops || now_ns > submission->idle_ns + PATIENCE_NS));
}

/* Those of one stream go in their order, since a later run's end tells that no more will come of
 * an earlier one. */
static bool is_first_of_stream(const struct submission *submission)
{
    const struct submission *other = first;
    while (other->stream != submission->stream)
        other = other->next;
    return other == submission;
}

unsigned submissions_hand_on(bool is_last_chance)
{
    uint64_t now_ns = clock_now_ns();
    last_found = NULL;
    for (end = &first; *end;) {
        struct submission *submission = *end;
        if (submission->is_open ||
            !(is_last_chance || launch_count > LAUNCHES_MAX ||
              (is_settled(submission, now_ns) && is_first_of_stream(submission)))) {
            end = &submission->next;
            continue;
        }
        *end = submission->next;
        hand_on(submission, now_ns);
    }
    return failures_in_a_row;
}
