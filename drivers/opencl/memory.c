/* Objects are followed with no daemon too, since one may come later. */
#include "drivers/opencl/memory.h"

#include "drivers/opencl/call.h"
#include "drivers/opencl/content.h"
#include "drivers/opencl/context.h"
#include "drivers/opencl/objects.h"
#include "lib/clock.h"
#include "lib/device/inventory.h"

struct memory {
    struct handle handle;
    struct record_opencl_memory record;
};

enum { RECORD_BYTES = 128 };

/* They change under the inventory's lock. */
static struct handle_table memories, svm_allocations;
static uint64_t allocations;

static void forget(struct memory *memory, uint64_t released_ns)
{
    uint8_t bytes[RECORD_BYTES];
    bool is_svm = memory->record.kind == MEMORY_KIND_SVM;
    struct record_opencl_release record = {memory->record.memory, is_svm, released_ns};
    object_drop(&memory->handle, is_svm ? OBJECT_KIND_SVM : OBJECT_KIND_MEMORY);
    inventory_note(span_between(bytes, record_opencl_release_put(bytes, &record)));
}

struct svm_search {
    uintptr_t address;
    const struct memory *found;
};

static void look_into(const struct handle *entry, void *data)
{
    struct svm_search *search = data;
    const struct memory *memory = (const struct memory *)entry;
    if (search->address - memory->record.memory < memory->record.bytes)
        search->found = memory;
}

/* A buffer over an SVM pointer is a range of that allocation. It sets the record's offset. */
static const struct memory *svm_behind(struct record_opencl_memory *record, const void *host)
{
    struct svm_search search = {.address = (uintptr_t)host,
                                .found = handle_find(&svm_allocations, host)};
    if (!search.found && objects_alive(OBJECT_KIND_SVM))
        handle_visit(&svm_allocations, look_into, &search);
    if (search.found)
        record->offset = search.address - search.found->record.memory;
    return search.found;
}

/* `record` describes the object as if it were an allocation, with its offset in any parent. `host`
 * is the program's memory that it uses, or NULL. */
static void track(struct record_opencl_memory record, cl_mem parent_handle, const void *host)
{
    struct site *site = record.created_ns == ABSENT ? &site_unknown : site_of(call_caller);
    record.site = site->number;
    if (host || record.kind == MEMORY_KIND_SVM)
        content_note_shared_memory();
    bool is_svm = record.kind == MEMORY_KIND_SVM;
    struct handle_table *table = is_svm ? &svm_allocations : &memories;
    const void *key = (const void *)(uintptr_t)record.memory;
    lock_take(&inventory_lock);
    struct memory *memory = handle_find(table, key);
    if (memory) /* its release went past the hooks */
        forget(memory, ABSENT);
    const struct memory *parent = handle_find(&memories, parent_handle);
    if (!parent && host)
        parent = svm_behind(&record, host);
    if (parent) {
        record.buffer = parent->record.buffer;
        record.buffer_bytes = parent->record.buffer_bytes;
        record.offset += parent->record.offset;
        record.created_ns = parent->record.created_ns;
    } else {
        record.buffer = ++allocations;
        record.offset = 0;
    }
    if ((memory = handle_claim(table, key, sizeof *memory))) {
        uint8_t bytes[RECORD_BYTES];
        memory->record = record;
        object_publish_from(site, &memory->handle, key,
                            is_svm ? OBJECT_KIND_SVM : OBJECT_KIND_MEMORY);
        inventory_note(span_between(bytes, record_opencl_memory_put(bytes, &record)));
    }
    lock_release(&inventory_lock);
}

static void track_object(cl_mem handle, uint64_t created_ns)
{
    size_t bytes = 0, offset = 0;
    cl_mem parent = NULL;
    void *host = NULL;
    cl_mem_flags flags = 0;
    cl_context context = NULL;
    cl_mem_object_type type = 0;
    if (next.clGetMemObjectInfo(handle, CL_MEM_SIZE, sizeof bytes, &bytes, NULL) != CL_SUCCESS)
        return;
    next.clGetMemObjectInfo(handle, CL_MEM_TYPE, sizeof type, &type, NULL);
    next.clGetMemObjectInfo(handle, CL_MEM_CONTEXT, sizeof(cl_context), &context, NULL);
    next.clGetMemObjectInfo(handle, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent, NULL);
    next.clGetMemObjectInfo(handle, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    if (flags & CL_MEM_USE_HOST_PTR)
        next.clGetMemObjectInfo(handle, CL_MEM_HOST_PTR, sizeof host, &host, NULL);
    if (parent)
        next.clGetMemObjectInfo(handle, CL_MEM_OFFSET, sizeof offset, &offset, NULL);
    enum memory_kind kind = type == CL_MEM_OBJECT_PIPE    ? MEMORY_KIND_PIPE
                            : type > CL_MEM_OBJECT_BUFFER ? MEMORY_KIND_IMAGE
                                                          : MEMORY_KIND_BUFFER;
    track((struct record_opencl_memory){(uintptr_t)handle, kind, 0, bytes, offset, bytes,
                                        context_only_device(context), created_ns},
          parent, host);
}

bool memory_is_known(cl_mem handle)
{
    return handle_find(&memories, handle);
}

void memory_adopt(cl_mem handle)
{
    if (UNLIKELY(!handle_find(&memories, handle)) && handle)
        KEEPING_ERRNO(track_object(handle, ABSENT));
}

cl_mem memory_created(cl_mem handle)
{
    if (handle)
        KEEPING_ERRNO(track_object(handle, clock_now_ns()));
    return handle;
}

void memory_svm_created(cl_context context, const void *address, size_t bytes)
{
    KEEPING_ERRNO(
        track((struct record_opencl_memory){(uintptr_t)address, MEMORY_KIND_SVM, 0, bytes, 0, bytes,
                                            context_only_device(context), clock_now_ns()},
              NULL, NULL));
}

static void release(struct handle *entry)
{
    if (!handle_release(entry))
        return;
    uint64_t now_ns = clock_now_ns();
    lock_take(&inventory_lock);
    KEEPING_ERRNO(forget((struct memory *)entry, now_ns));
    lock_release(&inventory_lock);
}

void memory_svm_freed(const void *address)
{
    release(handle_find(&svm_allocations, address));
}

static void stage_one(const struct handle *entry, void *stage)
{
    const struct record_opencl_memory *record = &((const struct memory *)entry)->record;
    STAGE_RECORD((struct stage *)stage, opencl_memory, record->memory, record->kind, record->buffer,
                 record->buffer_bytes, record->offset, record->bytes, record->device,
                 record->created_ns, record->site);
}

static void stage_all(struct stage *stage)
{
    objects_report_all();
    STAGE_RECORD(stage, opencl_inventory,
                 .objects = objects_alive(OBJECT_KIND_MEMORY) + objects_alive(OBJECT_KIND_SVM));
    if (objects_alive(OBJECT_KIND_MEMORY))
        handle_visit(&memories, stage_one, stage);
    if (objects_alive(OBJECT_KIND_SVM))
        handle_visit(&svm_allocations, stage_one, stage);
}

#define CREATE(name, ...) memory_created(FORWARD_MAKING(name, status, __VA_ARGS__))

static cl_mem on_create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host,
                               cl_int *status)
{
    return CREATE(clCreateBuffer, context, flags, bytes, host);
}

static cl_mem on_create_buffer_with(cl_context context, const cl_mem_properties *properties,
                                    cl_mem_flags flags, size_t bytes, void *host, cl_int *status)
{
    return CREATE(clCreateBufferWithProperties, context, properties, flags, bytes, host);
}

static cl_mem on_create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                   const void *region, cl_int *status)
{
    return CREATE(clCreateSubBuffer, parent, flags, type, region);
}

static cl_mem on_create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                              const cl_image_desc *shape, void *host, cl_int *status)
{
    return CREATE(clCreateImage, context, flags, format, shape, host);
}

static cl_mem on_create_image_with(cl_context context, const cl_mem_properties *properties,
                                   cl_mem_flags flags, const cl_image_format *format,
                                   const cl_image_desc *shape, void *host, cl_int *status)
{
    return CREATE(clCreateImageWithProperties, context, properties, flags, format, shape, host);
}

static cl_mem on_create_image_2d(cl_context context, cl_mem_flags flags,
                                 const cl_image_format *format, size_t width, size_t height,
                                 size_t row_pitch, void *host, cl_int *status)
{
    return CREATE(clCreateImage2D, context, flags, format, width, height, row_pitch, host);
}

static cl_mem on_create_image_3d(cl_context context, cl_mem_flags flags,
                                 const cl_image_format *format, size_t width, size_t height,
                                 size_t depth, size_t row_pitch, size_t slice_pitch, void *host,
                                 cl_int *status)
{
    return CREATE(clCreateImage3D, context, flags, format, width, height, depth, row_pitch,
                  slice_pitch, host);
}

static cl_mem on_create_pipe(cl_context context, cl_mem_flags flags, cl_uint packet_bytes,
                             cl_uint packets, const cl_pipe_properties *properties, cl_int *status)
{
    return CREATE(clCreatePipe, context, flags, packet_bytes, packets, properties);
}

static cl_int on_retain(cl_mem handle)
{
    return object_retained(&memories, handle, FORWARD(clRetainMemObject, handle));
}

static cl_int on_release(cl_mem handle)
{
    release(handle_find(&memories, handle));
    return FORWARD_RELEASE(clReleaseMemObject, handle);
}

void memory_install(cl_icd_dispatch *table)
{
    static struct inventory_source source = {.stage = stage_all};
    inventory_add_source(&source);
    table->clCreateBuffer = on_create_buffer;
    table->clCreateBufferWithProperties = on_create_buffer_with;
    table->clCreateSubBuffer = on_create_sub_buffer;
    table->clCreateImage = on_create_image;
    table->clCreateImageWithProperties = on_create_image_with;
    table->clCreateImage2D = on_create_image_2d;
    table->clCreateImage3D = on_create_image_3d;
    table->clCreatePipe = on_create_pipe;
    table->clRetainMemObject = on_retain;
    table->clReleaseMemObject = on_release;
}
