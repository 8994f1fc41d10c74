/* The functions that the driver needs from a loader that has no layers. */
#pragma once

/* Hooked, and so exported. The calls that only find platforms and devices are not, so that a
 * program which probes for OpenCL finds none where there is none. */
// clang-format off
#define EACH_EXPORTED(X) \
    X(clCreateContext) X(clCreateContextFromType) X(clRetainContext) X(clReleaseContext) \
    X(clCreateSampler) X(clCreateSamplerWithProperties) X(clRetainSampler) X(clReleaseSampler) \
    X(clCreateCommandQueue) X(clCreateCommandQueueWithProperties) X(clGetCommandQueueInfo) \
    X(clRetainCommandQueue) X(clReleaseCommandQueue) X(clCreateBuffer) \
    X(clCreateBufferWithProperties) X(clCreateSubBuffer) X(clCreateImage) \
    X(clCreateImageWithProperties) X(clCreateImage2D) X(clCreateImage3D) X(clCreatePipe) \
    X(clRetainMemObject) X(clReleaseMemObject) X(clSVMAlloc) X(clSVMFree) \
    X(clCreateProgramWithSource) X(clCreateProgramWithBinary) \
    X(clCreateProgramWithBuiltInKernels) X(clCreateProgramWithIL) X(clBuildProgram) \
    X(clCompileProgram) X(clLinkProgram) X(clGetProgramBuildInfo) X(clRetainProgram) \
    X(clReleaseProgram) X(clCreateKernel) X(clCreateKernelsInProgram) X(clCloneKernel) \
    X(clSetKernelArg) X(clSetKernelArgSVMPointer) X(clSetKernelExecInfo) X(clRetainKernel) \
    X(clReleaseKernel) X(clCreateUserEvent) X(clGetEventProfilingInfo) X(clRetainEvent) \
    X(clReleaseEvent) X(clFinish) X(clFlush) X(clGetEventInfo) X(clWaitForEvents) X(clEnqueueNDRangeKernel) X(clEnqueueTask) \
    X(clEnqueueNativeKernel) X(clEnqueueReadBuffer) X(clEnqueueWriteBuffer) \
    X(clEnqueueCopyBuffer) X(clEnqueueFillBuffer) X(clEnqueueReadBufferRect) \
    X(clEnqueueWriteBufferRect) X(clEnqueueCopyBufferRect) X(clEnqueueMigrateMemObjects) \
    X(clEnqueueReadImage) X(clEnqueueWriteImage) X(clEnqueueCopyImage) X(clEnqueueFillImage) \
    X(clEnqueueCopyImageToBuffer) X(clEnqueueCopyBufferToImage) X(clEnqueueMapBuffer) \
    X(clEnqueueMapImage) X(clEnqueueUnmapMemObject) X(clEnqueueSVMFree) X(clEnqueueSVMMemcpy) \
    X(clEnqueueSVMMemFill) X(clEnqueueSVMMap) X(clEnqueueSVMUnmap) X(clEnqueueSVMMigrateMem) \
    X(clEnqueueMarker) X(clEnqueueMarkerWithWaitList) X(clEnqueueBarrier) \
    X(clEnqueueBarrierWithWaitList) X(clEnqueueWaitForEvents) X(clEnqueueAcquireGLObjects) \
    X(clEnqueueReleaseGLObjects) X(clGetExtensionFunctionAddress) \
    X(clGetExtensionFunctionAddressForPlatform) X(clGetKernelArgInfo) X(clGetContextInfo)
// clang-format on

/* Only asked. */
// clang-format off
#define EACH_ASKED(X) \
    X(clGetPlatformInfo) X(clGetDeviceInfo) X(clGetMemObjectInfo) \
    X(clGetImageInfo) X(clGetProgramInfo) X(clGetKernelInfo) \
    X(clGetKernelWorkGroupInfo) X(clSetEventCallback)
// clang-format on
