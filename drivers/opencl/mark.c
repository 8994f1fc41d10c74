/* The program's own marks around the runs of an OpenCL loop. They take their place in the sequence
 * of commands. */
#include "drivers/opencl/command.h"
#include "lib/notice.h"
#include "lib/session.h"

#pragma GCC visibility push(default)
#include "lib/graphtap.h"
#pragma GCC visibility pop

enum { NAME_BYTES_MAX = 255 };

static void mark(bool begins, const char *name)
{
    uint32_t epoch = session_epoch();
    if (!epoch || !session_wants(RUNTIME_OPENCL))
        return;
    uint8_t bytes[2 * NAME_BYTES_MAX];
    struct record_opencl_mark record = {atomic_fetch_add(&command_sequence, 1), session_thread(),
                                        begins, span_of_text(name, NAME_BYTES_MAX)};
    if (!rings_publish(epoch, span_between(bytes, record_opencl_mark_put(bytes, &record))))
        KEEPING_ERRNO(notice_add(NOTICE_PROBLEM,
                                 "the daemon fell behind, and some marks of runs were dropped"));
}

void graphtap_opencl_begin_run(const char *name)
{
    mark(true, name);
}

void graphtap_opencl_end_run(void)
{
    mark(false, NULL);
}
