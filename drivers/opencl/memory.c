#include "drivers/opencl/memory.h"

#include "drivers/opencl/command.h"
#include "drivers/opencl/handles.h"
#include "lib/notice.h"
#include "lib/session.h"

#include <stdlib.h>

struct memory {
    struct handle handle;
    struct range range;
    atomic_uint *sharers; /* of the allocation: a released parent lives on in its sub-buffers */
};

static struct handle_table memories;
static _Atomic uint64_t allocations;

static void forget(struct memory *memory)
{
    if (atomic_fetch_sub(memory->sharers, 1) == 1) {
        free(memory->sharers);
        command_note_release(memory->range.buffer);
    }
    handle_drop(&memory->handle);
}

static struct memory *track(cl_mem handle)
{
    size_t bytes = 0, offset = 0;
    cl_mem parent_handle = NULL;
    struct memory *stale = handle_find(&memories, handle);
    if (stale) /* its release went past the layer */
        forget(stale);
    if (next.clGetMemObjectInfo(handle, CL_MEM_SIZE, sizeof bytes, &bytes, NULL) != CL_SUCCESS)
        return NULL;
    next.clGetMemObjectInfo(handle, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent_handle,
                            NULL);
    struct memory *parent = handle_find(&memories, parent_handle);

    struct memory *memory = handle_claim(&memories, handle, sizeof *memory);
    if (!memory)
        return NULL;
    memory->sharers = parent ? parent->sharers : calloc(1, sizeof *memory->sharers);
    if (!memory->sharers) {
        handle_drop(&memory->handle);
        return NULL;
    }
    atomic_fetch_add(memory->sharers, 1);
    if (parent) {
        next.clGetMemObjectInfo(handle, CL_MEM_OFFSET, sizeof offset, &offset, NULL);
        memory->range = range_part(parent->range, offset, bytes);
    } else {
        memory->range = (struct range){atomic_fetch_add(&allocations, 1) + 1, bytes, 0, bytes};
    }
    handle_publish(&memory->handle, handle);
    return memory;
}

struct range memory_lookup(cl_mem handle)
{
    const struct memory *memory = handle_find(&memories, handle);
    return memory ? memory->range : (struct range){0};
}

struct range memory_range(cl_mem handle)
{
    const struct memory *memory = handle_find(&memories, handle);
    if (!memory)
        KEEPING_ERRNO(memory = track(handle));
    return memory ? memory->range : (struct range){0};
}

/* Objects are tracked with no daemon too, since one may come later. */
static cl_mem created(cl_mem handle)
{
    if (handle)
        KEEPING_ERRNO(track(handle));
    return handle;
}

static cl_mem on_create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host,
                               cl_int *status)
{
    return created(next.clCreateBuffer(context, flags, bytes, host, status));
}

static cl_mem on_create_buffer_with(cl_context context, const cl_mem_properties *properties,
                                    cl_mem_flags flags, size_t bytes, void *host, cl_int *status)
{
    return created(
        next.clCreateBufferWithProperties(context, properties, flags, bytes, host, status));
}

static cl_mem on_create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                   const void *region, cl_int *status)
{
    return created(next.clCreateSubBuffer(parent, flags, type, region, status));
}

static cl_mem on_create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                              const cl_image_desc *shape, void *host, cl_int *status)
{
    return created(next.clCreateImage(context, flags, format, shape, host, status));
}

static cl_mem on_create_image_with(cl_context context, const cl_mem_properties *properties,
                                   cl_mem_flags flags, const cl_image_format *format,
                                   const cl_image_desc *shape, void *host, cl_int *status)
{
    return created(
        next.clCreateImageWithProperties(context, properties, flags, format, shape, host, status));
}

static cl_mem on_create_image_2d(cl_context context, cl_mem_flags flags,
                                 const cl_image_format *format, size_t width, size_t height,
                                 size_t row_pitch, void *host, cl_int *status)
{
    return created(
        next.clCreateImage2D(context, flags, format, width, height, row_pitch, host, status));
}

static cl_mem on_create_image_3d(cl_context context, cl_mem_flags flags,
                                 const cl_image_format *format, size_t width, size_t height,
                                 size_t depth, size_t row_pitch, size_t slice_pitch, void *host,
                                 cl_int *status)
{
    return created(next.clCreateImage3D(context, flags, format, width, height, depth, row_pitch,
                                        slice_pitch, host, status));
}

static cl_int on_retain(cl_mem handle)
{
    cl_int status = next.clRetainMemObject(handle);
    if (status == CL_SUCCESS)
        handle_retain(handle_find(&memories, handle));
    return status;
}

static cl_int on_release(cl_mem handle)
{
    struct handle *entry = handle_find(&memories, handle);
    if (handle_release(entry))
        KEEPING_ERRNO(forget((struct memory *)entry));
    return next.clReleaseMemObject(handle);
}

static void *on_svm_alloc(cl_context context, cl_svm_mem_flags flags, size_t bytes,
                          cl_uint alignment)
{
    void *memory = next.clSVMAlloc(context, flags, bytes, alignment);
    if (memory)
        KEEPING_ERRNO(notice_add(NOTICE_PROBLEM,
                                 "the program uses shared virtual memory; its transfers and the "
                                 "edges through it are not recorded"));
    return memory;
}

void memory_install(cl_icd_dispatch *table)
{
    table->clCreateBuffer = on_create_buffer;
    table->clCreateBufferWithProperties = on_create_buffer_with;
    table->clCreateSubBuffer = on_create_sub_buffer;
    table->clCreateImage = on_create_image;
    table->clCreateImageWithProperties = on_create_image_with;
    table->clCreateImage2D = on_create_image_2d;
    table->clCreateImage3D = on_create_image_3d;
    table->clRetainMemObject = on_retain;
    table->clReleaseMemObject = on_release;
    table->clSVMAlloc = on_svm_alloc;
}
