/* Hooks for the calls of which only the count, the time and any failure are wanted. */
#include "drivers/opencl/call.h"

/* Every argument of these is an integer or a pointer, and they are all passed in registers. */
// clang-format off
#define EACH_PLAIN_CALL(X) \
    X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateSubDevices) \
    X(clRetainDevice) X(clReleaseDevice) X(clGetSupportedImageFormats) X(clGetMemObjectInfo) \
    X(clGetImageInfo) X(clGetPipeInfo) X(clGetSamplerInfo) X(clGetProgramInfo) X(clGetKernelInfo) \
    X(clGetKernelWorkGroupInfo) X(clSetEventCallback) X(clSetUserEventStatus) \
    X(clSetMemObjectDestructorCallback) X(clSetContextDestructorCallback) \
    X(clSetDefaultDeviceCommandQueue) X(clSetProgramSpecializationConstant) \
    X(clGetDeviceAndHostTimer) X(clGetHostTimer)
// clang-format on

typedef cl_int (*plain_call)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

#define DEFINE(name)                                                                              \
    static cl_int on_##name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e,      \
                            uintptr_t f)                                                          \
    {                                                                                             \
        return call_check(#name,                                                                  \
                          TIMED(CALL_##name, ((plain_call)(void *)next.name)(a, b, c, d, e, f))); \
    }
EACH_PLAIN_CALL(DEFINE)

void query_install(cl_icd_dispatch *table)
{
#define INSTALL(name) table->name = (__typeof__(table->name))(void *)on_##name;
    EACH_PLAIN_CALL(INSTALL)
}
