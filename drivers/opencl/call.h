/* How hooks forward a call, so that it is counted and timed, and its failure is recorded. */
#pragma once

#include "drivers/opencl/layer.h"
#include "lib/clock.h"
#include "lib/session.h"

/* The return address of this thread's latest forwarded call. */
extern THREAD_LOCAL const void *call_caller;
/* Where this thread's row lies among the counts, in bytes. */
extern THREAD_LOCAL size_t call_row_offset;

static inline struct opencl_account *call_account(void)
{
    return &rings_header()->opencl;
}

static inline struct call_count *call_counts(void)
{
    return (struct call_count *)((char *)call_account()->calls + call_row_offset);
}

/* This thread's calls of clSetKernelArg until the next that is timed. Those that have been made are
 * counted at its next call_begin(). */
extern THREAD_LOCAL int call_untimed_arguments_left;
void call_restart_argument_sample(void);

/* Gives the ticks at the start; or 0 if calls are not being counted. */
uint64_t call_begin(void);

static inline void call_count(enum opencl_call call, uint64_t start_ticks)
{
    uint64_t ticks = clock_ticks() - start_ticks;
    struct call_count *own = &call_counts()[call];
    atomic_fetch_add_explicit(&own->count, 1, memory_order_relaxed);
    /* A thread that moves to another CPU can read an earlier time. */
    atomic_fetch_add_explicit(&own->ticks, (int64_t)ticks < 0 ? 0 : ticks, memory_order_relaxed);
}

static inline void call_end(enum opencl_call call, uint64_t start_ticks, const void *caller)
{
    call_caller = caller;
    if (start_ticks)
        call_count(call, start_ticks);
}

/* The thread is about to wait for a device in this call. */
static inline void call_note_waiting(enum opencl_call call, uint64_t since_ns)
{
    atomic_store_explicit(&call_account()->waiting_call, call, memory_order_relaxed);
    rings_note_blocked(since_ns);
}

/* Records the failure of the latest call. `kernel` and `sizes` can be none. Returns `code`, and
 * keeps errno. */
__attribute__((cold)) cl_int call_fail_on(const char *call, cl_int code, cl_kernel kernel,
                                          struct span sizes);

static inline cl_int call_check(const char *call, cl_int code)
{
    return LIKELY(code == CL_SUCCESS) ? CL_SUCCESS
                                      : call_fail_on(call, code, NULL, (struct span){0});
}

/* The same for a call that releases `handle`. */
__attribute__((cold)) cl_int call_fail_to_release(const char *call, cl_int code,
                                                  const void *handle);

/* These are for the hook's own body, since they take its return address. */
#define TIMED(call, ...)                                          \
    __extension__({                                               \
        uint64_t start_ticks = call_begin();                      \
        __auto_type timed_result = (__VA_ARGS__);                 \
        call_end(call, start_ticks, __builtin_return_address(0)); \
        timed_result;                                             \
    })

#define FORWARD(name, ...) call_check(#name, TIMED(CALL_##name, next.name(__VA_ARGS__)))

#define FORWARD_RELEASE(name, handle)                                                  \
    __extension__({                                                                    \
        cl_int code = TIMED(CALL_##name, next.name(handle));                           \
        LIKELY(code == CL_SUCCESS) ? code : call_fail_to_release(#name, code, handle); \
    })

/* For a call that returns what it makes, and whose last argument, `status`, may be NULL. */
#define FORWARD_MAKING(name, status, ...)                                               \
    __extension__({                                                                     \
        cl_int own_code = CL_SUCCESS, *code_out = (status);                             \
        code_out = code_out ? code_out : &own_code;                                     \
        __auto_type made_object = TIMED(CALL_##name, next.name(__VA_ARGS__, code_out)); \
        if (!made_object || *code_out != CL_SUCCESS)                                    \
            call_check(#name, *code_out);                                               \
        made_object;                                                                    \
    })
