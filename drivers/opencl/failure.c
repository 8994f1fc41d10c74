/* Failed calls, and hooks for the calls of which nothing else is wanted. */
#include "drivers/opencl/failure.h"

#include "lib/notice.h"
#include "lib/session.h"

enum { CALL_MAX = 128 };

cl_int failure_note(const char *call, cl_int code)
{
    int kept_errno = errno;
    uint8_t bytes[2 * CALL_MAX];
    struct record_opencl_failure record = {span_of_text(call, CALL_MAX), code};
    uint32_t epoch = session_epoch();
    if (epoch &&
        !rings_publish(epoch, span_between(bytes, record_opencl_failure_put(bytes, &record))))
        notice_add(NOTICE_PROBLEM, "the daemon fell behind, and some failed calls were dropped");
    errno = kept_errno;
    return code;
}

/* Every argument of these is an integer or a pointer, and they are all passed in registers. */
// clang-format off
#define EACH_PLAIN_CALL(X) \
    X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateSubDevices) \
    X(clRetainDevice) X(clReleaseDevice) X(clGetContextInfo) X(clGetSupportedImageFormats) \
    X(clGetMemObjectInfo) X(clGetImageInfo) X(clGetPipeInfo) X(clGetSamplerInfo) \
    X(clGetProgramInfo) X(clGetKernelInfo) X(clGetKernelArgInfo) X(clGetKernelWorkGroupInfo) \
    X(clSetEventCallback) X(clSetUserEventStatus) \
    X(clSetMemObjectDestructorCallback) X(clSetContextDestructorCallback) \
    X(clSetDefaultDeviceCommandQueue) X(clSetProgramSpecializationConstant) \
    X(clGetDeviceAndHostTimer) X(clGetHostTimer)
// clang-format on

typedef cl_int (*plain_call)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

#define DEFINE(name)                                                                         \
    static cl_int on_##name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, \
                            uintptr_t f)                                                     \
    {                                                                                        \
        return failure_check(#name, ((plain_call)(void *)next.name)(a, b, c, d, e, f));      \
    }
EACH_PLAIN_CALL(DEFINE)

void failure_install(cl_icd_dispatch *table)
{
#define INSTALL(name) table->name = (__typeof__(table->name))(void *)on_##name;
    EACH_PLAIN_CALL(INSTALL)
}
