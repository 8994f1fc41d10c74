#include "drivers/opencl/build_log.h"

#include "drivers/opencl/call.h"
#include "drivers/opencl/label.h"
#include "drivers/opencl/site.h"
#include "lib/clock.h"
#include "lib/consent.h"
#include "lib/notice.h"
#include "lib/session.h"

#include <stdlib.h>

enum { DEVICES_MAX = 64, NAMES_MAX = 512, LOG_MAX = 7168, NOTICE_LOG_MAX = 300 };

/* The program's kernel names, or with a device that one's log. The caller frees it. */
static char *text_of(cl_program program, cl_device_id device)
{
    size_t bytes = 0;
    char *text = NULL;
    for (int turn = 0; turn < 2; turn++) {
        if (device ? next.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, bytes, text,
                                                turn ? NULL : &bytes)
                   : next.clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, bytes, text,
                                           turn ? NULL : &bytes))
            break;
        if (turn)
            return text;
        if (!(text = calloc(1, bytes + 1)))
            break;
    }
    free(text);
    return NULL;
}

/* The first of its devices on which the build has this state. */
static __attribute__((noinline)) cl_device_id device_in(cl_program program, cl_build_status wanted)
{
    cl_device_id devices[DEVICES_MAX] = {0};
    if (program)
        next.clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, NULL);
    for (size_t i = 0; i < DEVICES_MAX && devices[i]; i++) {
        cl_build_status state = CL_BUILD_NONE;
        next.clGetProgramBuildInfo(program, devices[i], CL_PROGRAM_BUILD_STATUS, sizeof state,
                                   &state, NULL);
        if (state == wanted)
            return devices[i];
    }
    return NULL;
}

static __attribute__((noinline)) uint64_t devices_of(cl_program program)
{
    cl_device_id devices[DEVICES_MAX] = {0};
    uint64_t numbers = 0;
    if (program)
        next.clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, NULL);
    for (size_t i = 0; i < DEVICES_MAX && devices[i]; i++) {
        const struct label *device = label_device(devices[i]);
        numbers |= device ? 1ULL << device->number % 64 : 0;
    }
    return numbers;
}

/* The service's log has the first error too. */
static void tell(const char *call, const char *log)
{
    if (!log) {
        notice_add(NOTICE_PROBLEM,
                   "%s failed; the compiler's log is recorded only if the program's GRAPHTAP_ALLOW "
                   "has the word logs",
                   call);
        return;
    }
    const char *error = strstr(log, "error");
    while (error && error > log && error[-1] != '\n')
        error--;
    error = error ? error : log;
    size_t length = strcspn(error, "\n");
    notice_add(NOTICE_PROBLEM, "%s failed: %.*s", call,
               (int)(length < NOTICE_LOG_MAX ? length : NOTICE_LOG_MAX), error);
}

void build_log_publish(const char *call, cl_program program, struct record_opencl_build record)
{
    static atomic_bool told;
    record.end_ns = clock_now_ns();
    uint32_t epoch = session_epoch();
    if (!epoch || !session_wants(RUNTIME_OPENCL))
        return;
    program = next.clGetProgramInfo && next.clGetProgramBuildInfo ? program : NULL;
    bool running = device_in(program, CL_BUILD_IN_PROGRESS) != NULL;
    cl_device_id failed = device_in(program, CL_BUILD_ERROR);
    bool has_kernels = program && record.code == CL_SUCCESS && !running && !failed &&
                       strcmp(call, "clCompileProgram") != 0;
    char *names = has_kernels ? text_of(program, NULL) : NULL;
    char *log = failed && consent_allows(CONSENT_LOGS) ? text_of(program, failed) : NULL;

    record.call = span_of_text(call, NAMES_MAX);
    record.time_ns = running ? ABSENT : record.time_ns;
    record.kernels = span_of_text(names, NAMES_MAX);
    record.log = span_of_text(log, LOG_MAX);
    record.devices = devices_of(program);
    record.site = site_of(call_caller)->number;
    if (!RINGS_PUBLISH_LONG(rings_publish, epoch, opencl_build, &record))
        notice_add(NOTICE_PROBLEM, "the daemon fell behind, and some program builds were dropped");
    if (failed && !atomic_exchange(&told, true))
        tell(call, log);
    free(names);
    free(log);
}
