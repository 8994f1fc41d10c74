/* Starts CUPTI for a backend that runs on CUDA, and stops it when it is not needed or not to be
 * believed. The runtime's events time each split all the same, so stopping loses only the nodes. */
#include "drivers/cuda/activities.h"
#include "drivers/cuda/calls.h"
#include "drivers/cuda/submission.h"
#include "lib/notice.h"
#include "lib/rings.h"
#include "lib/symbols.h"

#include <unistd.h>

enum {
    FAILURES_MAX = 3,       /* So many direct submissions in a row end the tracing. */
    SILENT_SPLITS_MAX = 16, /* And so many splits, if CUPTI has never reported a call. */
};

enum state { STATE_UNTRIED, STATE_RESTING, STATE_TRACING, STATE_OFF };

static struct lock state_lock; /* No callback takes it. */
static _Atomic enum state state;
static void *subscriber;
static pid_t owner;
static atomic_bool has_seen_work;
static atomic_uint silent_splits;

static void step_down(const char *remedy, const char *cause)
{
    notice_add_unseen(remedy, "CUDA splits are timed as wholes, and not by node: %s", cause);
    if (subscriber)
        cupti.Unsubscribe(subscriber);
    subscriber = NULL;
    atomic_store(&state, STATE_OFF);
}

static void hand_on_all(void)
{
    activities_flush(true);
    lock_take(&cuda_lock);
    submissions_hand_on(true);
    lock_release(&cuda_lock);
}

/* It runs before CUDA's own handlers, which were registered earlier. */
static void on_exit_of_program(void)
{
    if (atomic_load(&state) != STATE_TRACING || owner != getpid())
        return;
    hand_on_all();
    launches_publish();
}

static void subscribe(const void *code)
{
    static const char other_remedy[] =
        "`graphtap run -p serialized` times each node, and slows the program.";
    if (!cupti_open(code)) {
        step_down("Install CUPTI, which comes with the CUDA toolkit and as nvidia-cuda-cupti on "
                  "PyPI, and put its folder in LD_LIBRARY_PATH.",
                  "no usable libcupti.so.13 or libcupti.so.12 was found");
        return;
    }
    int result = cupti.Subscribe(&subscriber, calls_on_event, NULL);
    subscriber = result == TRACE_OK ? subscriber : NULL;
    if (result == TRACE_HAS_SUBSCRIBER) {
        step_down("Run the program without the other profiler.",
                  "another profiler, such as Nsight, has taken CUPTI");
    } else if (result != TRACE_OK || !activities_register() || !calls_enable(subscriber)) {
        step_down(other_remedy, "CUPTI does not start, as when it does not suit the CUDA driver");
    } else {
        owner = getpid();
        atexit(on_exit_of_program);
        atomic_store(&state, STATE_RESTING);
    }
}

static bool serves(const void *code, const char *device)
{
    const char *path;
    void *handle = symbols_open_object(code, &path);
    if (strncmp(device, "CUDA", strlen("CUDA")) != 0 && !symbols_find(handle, "cuLaunchKernel") &&
        !symbols_find(handle, "cuptiSubscribe"))
        return false;
    lock_take(&state_lock);
    if (atomic_load(&state) == STATE_UNTRIED)
        subscribe(code);
    lock_release(&state_lock);
    return atomic_load(&state) != STATE_OFF;
}

/* `cause` is NULL to rest until the next run. */
static void stop(const char *cause)
{
    lock_take(&state_lock);
    if (atomic_load(&state) == STATE_TRACING) {
        atomic_store(&state, STATE_RESTING);
        hand_on_all();
        activities_enable(false);
        if (cause)
            step_down("`graphtap run -p serialized` times each node, and slows the program.",
                      cause);
    }
    lock_release(&state_lock);
}

static void begin_call(void)
{
    if (UNLIKELY(atomic_load(&state) == STATE_RESTING)) {
        lock_take(&state_lock);
        bool is_refused = atomic_load(&state) == STATE_RESTING && !activities_enable(true);
        if (atomic_load(&state) == STATE_RESTING)
            atomic_store(&state, STATE_TRACING);
        lock_release(&state_lock);
        if (is_refused)
            stop("CUPTI refuses to trace kernels on this machine");
    }
    if (atomic_load(&state) == STATE_TRACING)
        calls_begin();
}

static void end_call(void)
{
    bool has_work = calls_end();
    if (atomic_load(&has_seen_work))
        return;
    if (has_work)
        atomic_store(&has_seen_work, true);
    else if (origin_current.first_node != ABSENT && ++silent_splits == SILENT_SPLITS_MAX)
        stop("CUPTI reports none of the program's launches");
}

static void note_idle(const void *stream)
{
    lock_take(&cuda_lock);
    submissions_note_idle(stream);
    lock_release(&cuda_lock);
}

static void collect(void)
{
    if (atomic_load(&state) != STATE_TRACING)
        return;
    lock_take(&cuda_lock);
    bool is_due = submissions_are_due();
    lock_release(&cuda_lock);
    if (is_due)
        activities_flush(false);
    lock_take(&cuda_lock);
    unsigned failures = submissions_hand_on(false);
    lock_release(&cuda_lock);
    if (failures >= FAILURES_MAX)
        stop("CUPTI's account has failed its checks again and again");
    else if (!atomic_load(&rings_epoch))
        stop(NULL);
}

__attribute__((constructor)) static void add_api(void)
{
    static const struct launch_api api = {.serves = serves,
                                          .begin_call = begin_call,
                                          .end_call = end_call,
                                          .note_idle = note_idle,
                                          .collect = collect,
                                          .is_checked_by_events = true,
                                          .has_first_walk = true};
    launch_apis_add(&api);
}
