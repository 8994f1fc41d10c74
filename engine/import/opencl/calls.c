#include "engine/import/opencl/calls.h"

#include <fnmatch.h>
#include <inttypes.h>

enum { FIRST_INVALID = 30 };

/* By the negated code: from 0, and from FIRST_INVALID on after "INVALID_". */
static const char *const errors[] = {"SUCCESS",
                                     "DEVICE_NOT_FOUND",
                                     "DEVICE_NOT_AVAILABLE",
                                     "COMPILER_NOT_AVAILABLE",
                                     "MEM_OBJECT_ALLOCATION_FAILURE",
                                     "OUT_OF_RESOURCES",
                                     "OUT_OF_HOST_MEMORY",
                                     "PROFILING_INFO_NOT_AVAILABLE",
                                     "MEM_COPY_OVERLAP",
                                     "IMAGE_FORMAT_MISMATCH",
                                     "IMAGE_FORMAT_NOT_SUPPORTED",
                                     "BUILD_PROGRAM_FAILURE",
                                     "MAP_FAILURE",
                                     "MISALIGNED_SUB_BUFFER_OFFSET",
                                     "EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
                                     "COMPILE_PROGRAM_FAILURE",
                                     "LINKER_NOT_AVAILABLE",
                                     "LINK_PROGRAM_FAILURE",
                                     "DEVICE_PARTITION_FAILED",
                                     "KERNEL_ARG_INFO_NOT_AVAILABLE"};
static const char *const invalid[] = {"VALUE",
                                      "DEVICE_TYPE",
                                      "PLATFORM",
                                      "DEVICE",
                                      "CONTEXT",
                                      "QUEUE_PROPERTIES",
                                      "COMMAND_QUEUE",
                                      "HOST_PTR",
                                      "MEM_OBJECT",
                                      "IMAGE_FORMAT_DESCRIPTOR",
                                      "IMAGE_SIZE",
                                      "SAMPLER",
                                      "BINARY",
                                      "BUILD_OPTIONS",
                                      "PROGRAM",
                                      "PROGRAM_EXECUTABLE",
                                      "KERNEL_NAME",
                                      "KERNEL_DEFINITION",
                                      "KERNEL",
                                      "ARG_INDEX",
                                      "ARG_VALUE",
                                      "ARG_SIZE",
                                      "KERNEL_ARGS",
                                      "WORK_DIMENSION",
                                      "WORK_GROUP_SIZE",
                                      "WORK_ITEM_SIZE",
                                      "GLOBAL_OFFSET",
                                      "EVENT_WAIT_LIST",
                                      "EVENT",
                                      "OPERATION",
                                      "GL_OBJECT",
                                      "BUFFER_SIZE",
                                      "MIP_LEVEL",
                                      "GLOBAL_WORK_SIZE",
                                      "PROPERTY",
                                      "IMAGE_DESCRIPTOR",
                                      "COMPILER_OPTIONS",
                                      "LINKER_OPTIONS",
                                      "DEVICE_PARTITION_COUNT",
                                      "PIPE_SIZE",
                                      "DEVICE_QUEUE",
                                      "SPEC_ID"};

/* NULL for success. An extension's code stays a number. */
static const char *error_name(struct model *model, int64_t code)
{
    char name[64];
    uint64_t place = 0 - (uint64_t)code;
    if (!code)
        return NULL;
    if (place < COUNT_OF(errors))
        snprintf(name, sizeof name, "CL_%s", errors[place]);
    else if (place - FIRST_INVALID < COUNT_OF(invalid))
        snprintf(name, sizeof name, "CL_INVALID_%s", invalid[place - FIRST_INVALID]);
    else if (place - FIRST_INVALID == COUNT_OF(invalid))
        snprintf(name, sizeof name, "CL_MAX_SIZE_RESTRICTION_EXCEEDED");
    else
        snprintf(name, sizeof name, "%" PRId64, code);
    return model_text(model, span_of_text(name, sizeof name));
}

void calls_take_build(struct import *import, const struct record_opencl_build *record,
                      const struct site *site)
{
    struct arena texts = {0};
    struct call call = {.call = model_text(import->model, record->call),
                        .error = error_name(import->model, record->code),
                        .count = 1,
                        .time_ns = record->time_ns,
                        .site = site,
                        .program = record->program,
                        .source = record->source,
                        .devices = record->devices,
                        .has_end = record->end_ns != ABSENT,
                        .kernels =
                            record->kernels.size ? arena_text(&texts, record->kernels) : NULL,
                        .log = record->log.size ? arena_text(&texts, record->log) : NULL};
    import_event(import,
                 (struct event){.kind = EVENT_BUILD, .at_ns = record->end_ns, .call = call});
    arena_fini(&texts);
}

/* Programs ask for what may not be there: a GPU, an optional kernel, a cached binary, more memory.
 */
static enum failure_kind kind_of(const char *call)
{
    if (fnmatch("cl@(Get*|CreateSubDevices)", call, FNM_EXTMATCH) == 0)
        return FAILURE_HARMLESS;
    if (fnmatch("cl@(Build|Compile|Link)Program", call, FNM_EXTMATCH) == 0)
        return FAILURE_OF_BUILD;
    return fnmatch("clCreate*", call, 0) == 0 ? FAILURE_OF_CREATION : FAILURE_OF_WORK;
}

void calls_take_failure(struct import *import, const struct record_opencl_failure *record,
                        const struct kernel *kernel, const struct site *site)
{
    struct call call = {.call = model_text(import->model, record->call),
                        .error = error_name(import->model, record->code),
                        .count = 1,
                        .time_ns = ABSENT,
                        .kernels = kernel ? kernel->name : NULL,
                        .program = kernel ? kernel->program : ABSENT,
                        .site = site};
    struct span sizes = record->sizes;
    call.failure = record->releases_null ? FAILURE_HARMLESS : kind_of(call.call);
    work_size_read(&call.work_size, &sizes);
    import_event(import,
                 (struct event){.kind = EVENT_FAILURE, .at_ns = record->at_ns, .call = call});
}

void calls_take_counts(struct import *import, const struct record_opencl_calls *record)
{
    struct call call = {.call = model_text(import->model, record->call),
                        .count = record->count,
                        .time_ns = record->time_ns,
                        .program = ABSENT,
                        .is_sampled = record->is_sampled};
    import_event(import, (struct event){.kind = EVENT_CALLS, .at_ns = ABSENT, .call = call});
}

void calls_take_wait(struct import *import, enum wait_kind kind, uint64_t thread,
                     struct interval at)
{
    static const char *const names[WAIT_KIND_COUNT] = {"other calls", "clFinish", "clWaitForEvents",
                                                       "blocking transfers"};
    import_note_time(import, at.start_ns);
    import_event(import, (struct event){.kind = EVENT_WAIT,
                                        .at_ns = at.start_ns,
                                        .wait = {.call = names[kind], .thread = thread, .at = at}});
}
