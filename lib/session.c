#include "lib/session.h"

#include "lib/clock.h"
#include "lib/consent.h"
#include "lib/cpus.h"
#include "lib/link.h"
#include "lib/lock.h"
#include "lib/notice.h"
#include "lib/pause.h"
#include "lib/sandbox.h"
#include "lib/unseen.h"

#include <pthread.h>
#include <unistd.h>

/* The pause between attempts doubles from the first to the second, or to the third while a daemon
 * is there and refuses. */
#define PAUSE_MIN_NS 1000000ULL
#define PAUSE_MAX_NS 1000000000ULL
#define REFUSED_PAUSE_MAX_NS 60000000000ULL
#define GREETING_LIMIT_NS 100000000ULL

enum { CPU_CLOCK_KIND_BITS = 3 }; /* Below a thread's inverted id in the id of its CPU clock. */

_Atomic uint64_t session_skip_runs, session_every, session_left_out, session_contents_bytes;
atomic_bool session_serializes, session_times_threads, session_checks_values,
    session_counts_experts, session_records_stacks, session_was_attached;
atomic_uint session_pulses;

static THREAD_LOCAL uint32_t thread_id;
static THREAD_LOCAL bool is_attending;   /* A signal handler must not wait for its own thread. */
static _Atomic uint64_t next_attempt_ns; /* 0 while a daemon is attached; ABSENT for never. */

static struct lock lock; /* It guards the rest, and lib/link.c. */
static struct record_hello hello = {.work_left = ABSENT, .stop_at_ns = ABSENT};
static uint64_t pause_ns = PAUSE_MAX_NS;
static bool has_tried, sends_argv;

static void apply(struct record_settings *settings)
{
    static bool has_clock;
    consent_apply(settings);
    atomic_store(&session_left_out, settings->left_out);
    atomic_store(&session_contents_bytes, settings->contents_bytes);
    atomic_store(&session_skip_runs, settings->skip_runs);
    atomic_store(&session_every, settings->every ? settings->every : 1);
    atomic_store(&session_serializes, settings->serialize);
    atomic_store(&session_times_threads, settings->thread_times);
    atomic_store(&session_checks_values, settings->check_values);
    atomic_store(&session_counts_experts, settings->experts);
    atomic_store(&session_records_stacks, settings->stacks);
    sends_argv = settings->argv;
    if (!has_clock) /* a run in progress must keep its kind of ticks */
        clock_init();
    has_clock = true;
    atomic_store(&session_was_attached, true);
}

static void follow_daemon(void)
{
    if (rings_follow_turn() && sends_argv)
        consent_publish_command_line(atomic_load(&rings_epoch));
    notice_publish_pending();
    cpus_refresh();
    atomic_fetch_add_explicit(&session_pulses, 1, memory_order_relaxed);
}

static int connect_to_daemon(void)
{
    struct record_settings settings = {0};
    bool is_new = !link_is_open();
    int result = is_new ? link_open(hello) : 0;
    int memfd =
        result < 0 ? result : link_receive_settings(is_new ? GREETING_LIMIT_NS : 0, &settings);
    if (memfd == -EAGAIN && result == 0)
        return -EINPROGRESS;
    result = memfd < 0 ? memfd : rings_map(memfd, settings.buffer_bytes);
    if (memfd >= 0) {
        close(memfd);
        link_attach(-result);
    }
    link_close();
    if (result == 0)
        apply(&settings);
    return result;
}

static void plan_next_attempt(int failure)
{
    bool is_absent = failure == -ENOENT || failure == -ECONNREFUSED || failure == -EINPROGRESS;
    uint64_t limit_ns = is_absent ? PAUSE_MAX_NS : REFUSED_PAUSE_MAX_NS;
    pause_ns = pause_ns < limit_ns ? pause_ns : limit_ns;
    atomic_store(&next_attempt_ns, clock_coarse_ns() + pause_ns);
    pause_ns *= 2;
}

static void attempt(void)
{
    bool is_first = !has_tried, was_open = link_is_open();
    has_tried = true;
    if (!sandbox_allows(SANDBOX_CONNECT)) {
        if (!hello.resumed)
            unseen_note(UNSEEN_SANDBOXED, program_invocation_short_name, 0);
        atomic_store(&next_attempt_ns, ABSENT);
        return;
    }
    if (is_first) {
        link_configure();
        consent_configure();
    }
    int result = connect_to_daemon();
    if (result == 0) {
        hello.resumed = true;
        atomic_store(&next_attempt_ns, 0);
        follow_daemon();
        return;
    }
    /* A daemon that has been reached says itself why it hung up. */
    if (is_first && result != -EINPROGRESS && result != -ECONNRESET && result != -ENOMEM)
        unseen_note(UNSEEN_UNREACHABLE, program_invocation_short_name, -result);
    if (result == -EINPROGRESS && !was_open) {
        pause_ns = PAUSE_MIN_NS;
        atomic_store(&session_was_attached, true);
    }
    plan_next_attempt(result);
}

static void attend(bool is_last_chance)
{
    if (rings_are_mapped() && rings_take_news()) {
        follow_daemon();
        return;
    }
    if (rings_are_mapped()) {
        if (!rings_unmap(&hello))
            return;
        pause_ns = PAUSE_MIN_NS;
    }
    uint64_t due_ns = atomic_load(&next_attempt_ns);
    if (due_ns != ABSENT && (is_last_chance || clock_coarse_ns() >= due_ns))
        attempt();
}

struct attendance {
    int kept_errno, cancel_state;
};

/* The greeting makes calls that are cancellation points. */
static struct attendance begin_attending(void)
{
    struct attendance attendance = {.kept_errno = errno};
    is_attending = true;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &attendance.cancel_state);
    lock_take(&lock);
    return attendance;
}

static void end_attending(struct attendance attendance)
{
    lock_release(&lock);
    pthread_setcancelstate(attendance.cancel_state, NULL);
    is_attending = false;
    errno = attendance.kept_errno;
}

static __attribute__((noinline)) void attend_alone(bool is_last_chance)
{
    if (is_attending)
        return;
    struct attendance attendance = begin_attending();
    attend(is_last_chance);
    end_attending(attendance);
}

/* Threads that come during a greeting wait for its end, so that their work is captured too. */
void session_attend(void)
{
    uint64_t due_ns = atomic_load_explicit(&next_attempt_ns, memory_order_relaxed);
    if (!due_ns || (due_ns != ABSENT && clock_coarse_ns() >= due_ns))
        attend_alone(false);
}

void session_enter_sandbox(unsigned uses)
{
    if (is_attending || !(uses & ~atomic_load(&sandbox_forbidden)))
        return;
    struct attendance attendance = begin_attending();
    bool ends_connecting = uses & SANDBOX_CONNECT && sandbox_allows(SANDBOX_CONNECT);
    if (ends_connecting) {
        hello.is_early = !has_tried;
        attend(true);
        link_close();
        notice_add(NOTICE_INFO,
                   "a system call filter that forbids connecting: the program's "
                   "children are not captured, nor is its work after a restart of the daemon");
    }
    atomic_fetch_or(&sandbox_forbidden, uses);
    end_attending(attendance);
}

void session_turn_off(void)
{
    session_enter_sandbox(SANDBOX_EVERY_USE);
    KEEPING_ERRNO(notice_add(NOTICE_PROBLEM, "the program has entered seccomp's strict mode, in "
                                             "which its work can be neither timed nor counted"));
    atomic_store(&session_left_out, RUNTIME_ALL);
    atomic_store(&next_attempt_ns, ABSENT);
}

/* The id of a thread's CPU clock holds the thread's own, and takes no system call. */
static __attribute__((noinline, cold)) uint32_t find_thread_id(void)
{
    clockid_t clock = -1;
    pthread_getcpuclockid(pthread_self(), &clock);
    return ~(uint32_t)clock >> CPU_CLOCK_KIND_BITS;
}

uint32_t session_thread(void)
{
    if (UNLIKELY(!thread_id))
        thread_id = find_thread_id();
    return thread_id;
}

/* A fork waits for a greeting, so that the child inherits none of its descriptors unknown. */
static void before_fork(void)
{
    if (!is_attending)
        lock_take(&lock);
}

static void after_fork(void)
{
    if (!is_attending)
        lock_release(&lock);
}

/* A child starts over at its own first hooked call, and gets a capture of its own. */
static void start_over_in_child(void)
{
    int kept_errno = errno;
    thread_id = 0;
    hello = (struct record_hello){.work_left = ABSENT, .stop_at_ns = ABSENT};
    has_tried = false;
    pause_ns = PAUSE_MAX_NS;
    atomic_store(&next_attempt_ns, 0);
    rings_forget();
    pause_forget();
    link_close();
    lock = (struct lock){0};
    errno = kept_errno;
}

/* Work that no daemon has counted gets one more chance. */
__attribute__((destructor)) static void note_exit(void)
{
    if (rings_have_uncounted_work())
        attend_alone(true);
    pause_end(NULL);
    rings_note_exit();
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork, start_over_in_child);
}
