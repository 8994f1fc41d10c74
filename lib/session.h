/* The library's relation to the daemon, as the drivers see it.
 *
 * Nothing starts until the first hooked call. That call starts a helper thread and waits at most
 * 100 ms for the daemon's greeting. From then on only the helper waits: it reconnects when the
 * daemon comes back, and passes on the news that a ring has filled. */
#pragma once

#include "lib/host.h"
#include "lib/rings.h"

/* What the daemon asked for. Read them only in an epoch. */
extern _Atomic uint64_t session_skip_runs, session_every;
extern atomic_bool session_serializes, session_times_threads, session_checks_values;
extern _Atomic uint64_t session_left_out, session_contents_bytes; /* the second counts down */

/* Set once a daemon has been attached. Drivers then keep what cannot be had later. */
extern atomic_bool session_was_attached;

extern _Atomic uint32_t session_phase;
enum { SESSION_NEW, SESSION_GREETING, SESSION_STARTED };

void session_start(void);

static inline bool session_has_started(void)
{
    return atomic_load_explicit(&session_phase, memory_order_acquire) == SESSION_STARTED;
}

/* The epoch to publish in, or 0 if no daemon is attached. Keeps errno. */
static inline uint32_t session_epoch(void)
{
    if (UNLIKELY(!session_has_started()))
        session_start();
    /* Pairs with the store in rings_open(). */
    return atomic_load_explicit(&rings_epoch, memory_order_acquire);
}

static inline bool session_is_armed(void)
{
    return session_epoch() || atomic_load_explicit(&session_was_attached, memory_order_relaxed);
}

/* As the last daemon had it. */
static inline bool session_wants(enum runtime runtime)
{
    return !(atomic_load_explicit(&session_left_out, memory_order_relaxed) & runtime);
}

/* The kernel's id of the calling thread. */
uint32_t session_thread(void);
