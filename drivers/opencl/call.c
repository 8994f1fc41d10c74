#include "drivers/opencl/call.h"

#include "drivers/opencl/kernel.h"
#include "drivers/opencl/site.h"
#include "lib/notice.h"

enum { CALL_NAME_MAX = 128 };

THREAD_LOCAL const void *call_caller;
THREAD_LOCAL size_t call_row_offset;
THREAD_LOCAL int call_untimed_arguments_left;
static THREAD_LOCAL int left_when_counted;
static THREAD_LOCAL bool has_row;

static __attribute__((cold)) void prepare(void)
{
    static atomic_size_t threads;
    if (!has_row)
        call_row_offset = atomic_fetch_add(&threads, 1) % CALL_ROWS * sizeof *call_account()->calls;
    has_row = true;
    atomic_store(&call_account()->tick_kind,
                 atomic_load(&clock_has_counter) ? TICKS_OF_COUNTER : TICKS_OF_CLOCK);
}

uint64_t call_begin(void)
{
    if (!session_epoch() || !session_wants(RUNTIME_OPENCL))
        return 0;
    if (UNLIKELY(!has_row ||
                 !atomic_load_explicit(&call_account()->tick_kind, memory_order_relaxed)))
        prepare();
    if (left_when_counted > call_untimed_arguments_left)
        atomic_fetch_add_explicit(&call_counts()[CALL_clSetKernelArg].count,
                                  (uint64_t)(left_when_counted - call_untimed_arguments_left),
                                  memory_order_relaxed);
    left_when_counted = call_untimed_arguments_left;
    return clock_ticks();
}

void call_restart_argument_sample(void)
{
    left_when_counted = call_untimed_arguments_left = SET_ARGUMENT_TIMED_EVERY - 1;
}

static cl_int record_failure(const char *call, cl_int code, cl_kernel handle, struct span sizes,
                             bool releases_null)
{
    uint32_t epoch = session_epoch();
    if (!epoch || !session_wants(RUNTIME_OPENCL))
        return code;
    int kept_errno = errno;
    const struct kernel *kernel = handle_find(&kernel_table, handle);
    const struct label *label = kernel ? atomic_load(&kernel->label) : NULL;
    struct record_opencl_failure record = {.call = span_of_text(call, CALL_NAME_MAX),
                                           .code = code,
                                           .at_ns = clock_now_ns(),
                                           .site = site_of(call_caller)->number,
                                           .kernel = label ? label->number : 0,
                                           .sizes = sizes,
                                           .releases_null = releases_null};
    if (!RINGS_PUBLISH_LONG(rings_publish, epoch, opencl_failure, &record))
        notice_add(NOTICE_PROBLEM, "the daemon fell behind, and some failed calls were dropped");
    if (label || code == CL_BUILD_PROGRAM_FAILURE || code == CL_COMPILE_PROGRAM_FAILURE ||
        code == CL_LINK_PROGRAM_FAILURE)
        atomic_store(&call_account()->has_failed, true);
    errno = kept_errno;
    return code;
}

cl_int call_fail_on(const char *call, cl_int code, cl_kernel kernel, struct span sizes)
{
    return record_failure(call, code, kernel, sizes, false);
}

cl_int call_fail_to_release(const char *call, cl_int code, const void *handle)
{
    return record_failure(call, code, NULL, (struct span){0}, !handle);
}
