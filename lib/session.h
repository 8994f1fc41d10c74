/* The library's relation to the daemon, as the drivers see it.
 *
 * The library has no thread, and nothing starts until the first hooked call. That call connects,
 * waits at most 100 ms for the daemon's memory, maps it and closes the socket. Later calls look at
 * one word of that memory for news. With no daemon, they try to connect about once a second. */
#pragma once

#include "lib/host.h"
#include "lib/rings.h"

/* What the daemon asked for. Read them only in an epoch. */
extern _Atomic uint64_t session_skip_runs, session_every;
extern atomic_bool session_serializes, session_times_threads, session_checks_values,
    session_counts_experts, session_records_stacks;
extern _Atomic uint64_t session_left_out, session_contents_bytes; /* the second counts down */

/* Set once a daemon has been reached. Drivers then keep what cannot be had later. */
extern atomic_bool session_was_attached;

/* It goes up about twice a second, as long as a daemon is attached and hooks are called. */
extern atomic_uint session_pulses;

/* Connects, disconnects, or follows the daemon's `start` and `stop`. Keeps errno. */
void session_attend(void);

/* The epoch to publish in, or 0 if nothing is captured. Keeps errno. */
static inline uint32_t session_epoch(void)
{
    if (UNLIKELY(rings_have_news()))
        session_attend();
    /* Pairs with the store in begin_epoch() of rings.c. */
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

/* These bits of `enum sandbox_use` are about to be forbidden. If connecting is among them, this is
 * the last chance, and it is taken. Keeps errno. */
void session_enter_sandbox(unsigned uses);
/* For seccomp's strict mode, in which even the clock cannot be read. */
void session_turn_off(void);
