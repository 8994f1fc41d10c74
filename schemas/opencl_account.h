/* What the OpenCL driver counts in the shared memory itself, so that the daemon has it however the
 * program ends. */
#pragma once

#include "schemas/records.h"

#include <stdalign.h>
#include <stdatomic.h>

// clang-format off
#define EACH_OPENCL_CALL(X) \
    X(clBuildProgram) X(clCloneKernel) X(clCompileProgram) X(clCreateBuffer) \
    X(clCreateBufferWithProperties) X(clCreateCommandQueue) \
    X(clCreateCommandQueueWithProperties) X(clCreateContext) X(clCreateContextFromType) \
    X(clCreateImage) X(clCreateImage2D) X(clCreateImage3D) X(clCreateImageWithProperties) \
    X(clCreateKernel) X(clCreateKernelsInProgram) X(clCreatePipe) X(clCreateProgramWithBinary) \
    X(clCreateProgramWithBuiltInKernels) X(clCreateProgramWithIL) X(clCreateProgramWithSource) \
    X(clCreateSampler) X(clCreateSamplerWithProperties) X(clCreateSubBuffer) \
    X(clCreateSubDevices) X(clCreateUserEvent) X(clEnqueueAcquireEGLObjectsKHR) \
    X(clEnqueueAcquireGLObjects) X(clEnqueueBarrier) X(clEnqueueBarrierWithWaitList) \
    X(clEnqueueCommandBufferKHR) X(clEnqueueCopyBuffer) X(clEnqueueCopyBufferRect) \
    X(clEnqueueCopyBufferToImage) X(clEnqueueCopyImage) X(clEnqueueCopyImageToBuffer) \
    X(clEnqueueFillBuffer) X(clEnqueueFillImage) X(clEnqueueMapBuffer) X(clEnqueueMapImage) \
    X(clEnqueueMarker) X(clEnqueueMarkerWithWaitList) X(clEnqueueMigrateMemObjects) \
    X(clEnqueueNDRangeKernel) X(clEnqueueNativeKernel) X(clEnqueueReadBuffer) \
    X(clEnqueueReadBufferRect) X(clEnqueueReadImage) X(clEnqueueReleaseEGLObjectsKHR) \
    X(clEnqueueReleaseGLObjects) X(clEnqueueSVMFree) X(clEnqueueSVMMap) X(clEnqueueSVMMemFill) \
    X(clEnqueueSVMMemcpy) X(clEnqueueSVMMigrateMem) X(clEnqueueSVMUnmap) X(clEnqueueTask) \
    X(clEnqueueUnmapMemObject) X(clEnqueueWaitForEvents) X(clEnqueueWriteBuffer) \
    X(clEnqueueWriteBufferRect) X(clEnqueueWriteImage) X(clFinish) X(clFlush) \
    X(clGetCommandQueueInfo) X(clGetContextInfo) X(clGetDeviceAndHostTimer) X(clGetDeviceIDs) \
    X(clGetDeviceInfo) X(clGetEventInfo) X(clGetEventProfilingInfo) X(clGetHostTimer) \
    X(clGetImageInfo) X(clGetKernelArgInfo) X(clGetKernelInfo) X(clGetKernelWorkGroupInfo) \
    X(clGetMemObjectInfo) X(clGetPipeInfo) X(clGetPlatformInfo) X(clGetProgramBuildInfo) \
    X(clGetProgramInfo) X(clGetSamplerInfo) X(clGetSupportedImageFormats) X(clLinkProgram) \
    X(clReleaseCommandQueue) X(clReleaseContext) X(clReleaseDevice) X(clReleaseEvent) \
    X(clReleaseKernel) X(clReleaseMemObject) X(clReleaseProgram) X(clReleaseSampler) \
    X(clRetainCommandQueue) X(clRetainContext) X(clRetainDevice) X(clRetainEvent) \
    X(clRetainKernel) X(clRetainMemObject) X(clRetainProgram) X(clRetainSampler) X(clSVMAlloc) \
    X(clSVMFree) X(clSetContextDestructorCallback) X(clSetDefaultDeviceCommandQueue) \
    X(clSetEventCallback) X(clSetKernelArg) X(clSetKernelArgSVMPointer) X(clSetKernelExecInfo) \
    X(clSetMemObjectDestructorCallback) X(clSetProgramSpecializationConstant) \
    X(clSetUserEventStatus) X(clWaitForEvents)
// clang-format on

#define OPENCL_CALL_WORD(name) CALL_##name,
/* All other functions of extensions count as one. */
enum opencl_call { CALL_NONE, EACH_OPENCL_CALL(OPENCL_CALL_WORD) CALL_EXTENSION, CALL_COUNT };

static inline const char *opencl_call_name(unsigned call)
{
#define OPENCL_CALL_NAME(name) #name,
    static const char *const names[] = {"", EACH_OPENCL_CALL(OPENCL_CALL_NAME) "other extensions"};
    return names[call < CALL_COUNT ? call : CALL_NONE];
}

enum {
    CALL_ROWS = 8, /* Threads take turns at these, so that few share one. */
    /* clSetKernelArg takes less time than reading the clock does, so only some calls are timed. The
     * number is prime, so that the sample does not keep to one argument. */
    SET_ARGUMENT_TIMED_EVERY = 61,
};

struct call_count {
    _Atomic uint64_t count, ticks;
};

enum tick_kind { TICKS_UNUSED, TICKS_OF_COUNTER, TICKS_OF_CLOCK };

struct opencl_account {
    alignas(64) _Atomic uint32_t tick_kind;
    _Atomic uint32_t has_failed;   /* A build or a launch has, which is worth a capture. */
    _Atomic uint32_t waiting_call; /* The one that the header's `blocked_since_ns` is of. */
    _Atomic uint32_t first_launch; /* A kernel's number, during the call that first launches it. */
    _Atomic uint64_t timed_arguments; /* The calls of clSetKernelArg that its ticks are of. */
    alignas(64) _Atomic uint64_t alive[OBJECT_KIND_COUNT];
    alignas(64) struct call_count calls[CALL_ROWS][CALL_COUNT];
};
