#include "drivers/cuda/calls.h"

#include "drivers/cuda/submission.h"
#include "lib/notice.h"

static const struct {
    uint32_t id;
    enum trace_call_kind kind;
} calls[] = {
#define CALL_ROWS(name, kind, id, twin_id) {id, TRACE_CALL_##kind}, {twin_id, TRACE_CALL_##kind},
    TRACE_CALLS(CALL_ROWS)};

enum { CALL_COUNT = sizeof calls / sizeof *calls };

static THREAD_LOCAL struct {
    struct submission *submission;
    struct recording *capture; /* The launches that this call of the backend has captured. */
    uint64_t created_node;     /* The id of the graph node that the driver's call has made. */
    bool is_watched, has_work;
    bool is_added;           /* The driver's call in progress is in the submission. */
    bool has_unseen_capture; /* A graph was captured outside any run. */
} thread;

bool calls_enable(void *subscriber)
{
    bool has_all =
        cupti.EnableCallback(1, subscriber, TRACE_DOMAIN_RESOURCE, TRACE_NODE_CREATED) ==
            TRACE_OK &&
        cupti.EnableCallback(1, subscriber, TRACE_DOMAIN_RESOURCE, TRACE_NODE_CLONED) == TRACE_OK;
    for (size_t i = 0; i < CALL_COUNT; i++)
        has_all &=
            cupti.EnableCallback(1, subscriber, TRACE_DOMAIN_DRIVER, calls[i].id) == TRACE_OK;
    return has_all;
}

void calls_begin(void)
{
    thread.is_watched = true;
    thread.has_work = thread.is_added = false;
}

static void close_submission(void)
{
    if (thread.submission)
        submission_close(thread.submission);
    thread.submission = NULL;
}

bool calls_end(void)
{
    lock_take(&cuda_lock);
    close_submission();
    thread.has_unseen_capture |= thread.capture != NULL;
    recording_release(thread.capture);
    lock_release(&cuda_lock);
    thread.capture = NULL;
    thread.is_watched = false;
    return thread.has_work;
}

/* Its record can come before the call returns, so it is added at once. */
static void enter_launch(enum trace_call_kind kind, const struct trace_call *call)
{
    struct launch launch = {
        .subject = kind == TRACE_CALL_KERNEL ? launches_kernel_number(call->kernel) : 0,
        .node = (uint32_t)origin_current.node,
        .kind = kind == TRACE_CALL_KERNEL ? LAUNCH_KIND_KERNEL
                : kind == TRACE_CALL_COPY ? LAUNCH_KIND_COPY
                                          : LAUNCH_KIND_FILL};
    thread.created_node = 0;
    if (!thread.submission)
        thread.submission = submission_open();
    thread.is_added =
        thread.submission && submission_add(thread.submission, launch, call->correlation);
}

/* A launch that has made a graph node was captured, and has not run. */
static void leave_launch(const struct trace_call *call)
{
    bool has_failed = call->result && *call->result;
    if (thread.is_added && thread.created_node && !has_failed &&
        (thread.capture || (thread.capture = recording_new()))) {
        struct launch launch =
            thread.submission->launches.items[thread.submission->launches.count - 1];
        launch.node -= launch.node == LAUNCH_NO_NODE ? 0 : (uint32_t)origin_current.first_node;
        recording_add(thread.capture, launch, thread.created_node);
    }
    if (thread.is_added && (thread.created_node || has_failed))
        submission_remove_last(thread.submission);
    thread.is_added = false;
}

/* The backend launches a graph in the call in which it has captured it. That ties the two, whether
 * it has instantiated the executable graph or updated it. */
static void enter_replay(const struct trace_call *call)
{
    const void *executable = *(const void *const *)call->parameters;
    if (thread.capture || thread.has_unseen_capture)
        recording_bind(executable, thread.capture);
    thread.capture = NULL;
    thread.has_unseen_capture = false;
    if (!thread.is_watched)
        return;
    struct recording *recording = recording_of(executable);
    if (!recording)
        notice_add_unseen(
            "Start the capture before the program, or wait until ggml captures its "
            "graphs again, as when the context grows.",
            "a CUDA graph was built before recording began, so its replays are timed as wholes");
    close_submission();
    if (recording && !recording->is_broken && (thread.submission = submission_open()))
        thread.is_added = submission_replay(thread.submission, recording, call->correlation);
}

static void leave_replay(const struct trace_call *call)
{
    if (thread.is_added && call->result && *call->result)
        submission_remove_last(thread.submission);
    thread.is_added = false;
    if (thread.is_watched)
        close_submission();
}

static void on_call(uint32_t id, const struct trace_call *call)
{
    size_t place = 0;
    while (place < CALL_COUNT && calls[place].id != id)
        place++;
    bool is_replay = place < CALL_COUNT && calls[place].kind == TRACE_CALL_GRAPH;
    if (place == CALL_COUNT || (!is_replay && !thread.is_watched))
        return;
    thread.has_work = true;
    lock_take(&cuda_lock);
    if (call->site != TRACE_SITE_ENTER)
        (is_replay ? leave_replay : leave_launch)(call);
    else if (is_replay)
        enter_replay(call);
    else
        enter_launch(calls[place].kind, call);
    lock_release(&cuda_lock);
}

static uint64_t id_of(void *node)
{
    uint64_t id;
    return cupti.GetGraphNodeId(node, &id) == TRACE_OK ? id : 0;
}

static void on_graph_node(uint32_t id, const struct trace_graph_node *node)
{
    if (!thread.is_watched)
        thread.has_unseen_capture = true;
    else if (id == TRACE_NODE_CREATED && thread.is_added)
        thread.created_node = id_of(node->node);
    else if (id == TRACE_NODE_CLONED && thread.capture)
        recording_add_clone(thread.capture, id_of(node->original_node), id_of(node->node));
}

void calls_on_event(void *data, uint32_t domain, uint32_t id, const void *facts)
{
    (void)data;
    int kept_errno = errno;
    /* An exception has left the backend's call. */
    thread.is_watched &= origin_current.stream != NULL;
    if (domain == TRACE_DOMAIN_DRIVER)
        on_call(id, facts);
    else if (domain == TRACE_DOMAIN_RESOURCE &&
             (id == TRACE_NODE_CREATED || id == TRACE_NODE_CLONED))
        on_graph_node(id, ((const struct trace_resource *)facts)->graph_node);
    errno = kept_errno;
}
