#include "lib/session.h"

#include "lib/clock.h"
#include "lib/consent.h"
#include "lib/cpus.h"
#include "lib/futex.h"
#include "lib/link.h"
#include "lib/notice.h"

#include <pthread.h>
#include <signal.h>

enum { GREETING_LIMIT_NS = 100000000, PATIENCE_MS = 250, PATIENCE_NS = PATIENCE_MS * 1000000 };

_Atomic uint64_t session_skip_runs, session_every, session_left_out, session_contents_bytes;
atomic_bool session_serializes, session_times_threads, session_checks_values, session_was_attached;
_Atomic uint32_t session_phase;

static THREAD_LOCAL uint32_t thread_id;
static _Atomic uint32_t stopping;
static atomic_bool helper_exists;
static pthread_t helper;
static bool resumed, sends_argv;

static void end_greeting(void)
{
    if (atomic_exchange(&session_phase, SESSION_STARTED) != SESSION_STARTED)
        futex_wake(&session_phase);
}

static int attach(void)
{
    struct record_settings settings = {0};
    int result = link_open(resumed);
    if (result < 0)
        return result;
    do
        result = link_receive_settings(PATIENCE_MS, &settings);
    while (result == -EAGAIN && !atomic_load(&stopping));
    if (result < 0)
        return result;

    int memfd = rings_create(settings.buffer_bytes);
    if (memfd < 0)
        return memfd;
    consent_apply(&settings);
    atomic_store(&session_left_out, settings.left_out);
    atomic_store(&session_contents_bytes, settings.contents_bytes);
    atomic_store(&session_skip_runs, settings.skip_runs);
    atomic_store(&session_every, settings.every ? settings.every : 1);
    atomic_store(&session_serializes, settings.serialize);
    atomic_store(&session_times_threads, settings.thread_times);
    atomic_store(&session_checks_values, settings.check_values);
    cpus_read_quota();
    atomic_store(&session_was_attached, true);

    /* In this order, all that the program does once the daemon has the memory is in the capture. */
    rings_open(settings.armed);
    sends_argv = settings.argv;
    if (sends_argv)
        consent_publish_command_line(atomic_load(&rings_epoch));
    result = link_attach(memfd, settings.buffer_bytes);
    close(memfd);
    resumed |= result == 0;
    return result;
}

static void serve(void)
{
    bool is_to_resume = false;
    do {
        for (struct record_control control; link_receive_control(&control);) {
            rings_pause();
            is_to_resume = control.capturing;
        }
        if (is_to_resume && !(is_to_resume = !rings_resume()) && sends_argv)
            consent_publish_command_line(atomic_load(&rings_epoch));
        notice_publish_pending();
        if (rings_wait_filling(PATIENCE_NS))
            link_wake(rings_sequence());
    } while (link_is_alive() && !atomic_load(&stopping));
}

static void *run_helper(void *unused)
{
    pthread_setname_np(pthread_self(), "graphtap");
    link_isolate();
    clock_init();
    while (!atomic_load(&stopping)) {
        int result = attach();
        end_greeting();
        if (result == 0)
            serve();
        rings_close();
        link_close();
        futex_wait(&stopping, 0, 4ULL * PATIENCE_NS);
    }
    end_greeting();
    return unused;
}

static bool start_helper(void)
{
    sigset_t all, previous;
    if (atomic_load(&stopping))
        return false;
    link_configure();
    consent_configure();
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    bool started = pthread_create(&helper, NULL, run_helper, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    atomic_store(&helper_exists, started);
    return started;
}

static void wait_for_greeting(void)
{
    uint64_t deadline_ns = clock_now_ns() + GREETING_LIMIT_NS;
    for (uint64_t now_ns; atomic_load(&session_phase) == SESSION_GREETING &&
                          (now_ns = clock_now_ns()) < deadline_ns;)
        futex_wait(&session_phase, SESSION_GREETING, deadline_ns - now_ns);
}

void session_start(void)
{
    int kept_errno = errno;
    uint32_t fresh = SESSION_NEW;
    if (!atomic_compare_exchange_strong(&session_phase, &fresh, SESSION_GREETING) || start_helper())
        wait_for_greeting();
    end_greeting();
    errno = kept_errno;
}

uint32_t session_thread(void)
{
    if (UNLIKELY(!thread_id))
        thread_id = (uint32_t)syscall(SYS_gettid);
    return thread_id;
}

/* A program whose main thread calls pthread_exit() ends with its last thread, which must not be
 * the helper: that would keep it alive, or run its exit handlers without its descriptors. */
static void stop_with_main_thread(void *unused)
{
    (void)unused;
    rings_note_exit();
    atomic_store(&stopping, 1);
    if (atomic_exchange(&helper_exists, false)) {
        futex_wake(&stopping);
        rings_interrupt();
        pthread_join(helper, NULL);
    }
}

static pthread_key_t main_thread_key;

/* A child starts over at its own first hooked call, and gets a capture of its own. */
static void start_over_in_child(void)
{
    int kept_errno = errno;
    thread_id = 0;
    resumed = false;
    atomic_store(&helper_exists, false);
    atomic_store(&stopping, 0);
    atomic_store(&session_phase, SESSION_NEW);
    pthread_setspecific(main_thread_key, &main_thread_key);
    rings_forget();
    link_forget();
    errno = kept_errno;
}

__attribute__((destructor)) static void note_exit(void)
{
    rings_note_exit();
}

__attribute__((constructor)) static void watch_process(void)
{
    if (pthread_key_create(&main_thread_key, stop_with_main_thread) != 0) {
        atomic_store(&session_phase, SESSION_STARTED); /* stay off */
        return;
    }
    if (syscall(SYS_gettid) == getpid())
        pthread_setspecific(main_thread_key, &main_thread_key);
    pthread_atfork(NULL, NULL, start_over_in_child);
}
