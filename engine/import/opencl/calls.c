#include "engine/import/opencl/calls.h"

#include "engine/model/build.h"

#include <inttypes.h>

/* Later builds are summed by call and outcome. Later kinds of failure count in the last. */
enum { BUILDS_MAX = 1024, FAILURES_MAX = 256, FIRST_INVALID = 30 };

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

static const char *text_or_null(struct model *model, struct span text)
{
    return text.size ? model_text(model, text) : NULL;
}

void calls_take_build(struct model *model, const struct record_opencl_build *record)
{
    if (model->builds.count < BUILDS_MAX) {
        LIST_APPEND(model->builds,
                    (struct call){model_text(model, record->call), error_name(model, record->code),
                                  1, record->time_ns, text_or_null(model, record->kernels),
                                  text_or_null(model, record->log)});
        return;
    }
    if (model->builds.count == BUILDS_MAX)
        LIST_APPEND(model->builds, (struct call){"later builds"});
    model->builds.items[BUILDS_MAX].count++;
    model->builds.items[BUILDS_MAX].time_ns += record->time_ns == ABSENT ? 0 : record->time_ns;
}

void calls_take_failure(struct model *model, const struct record_opencl_failure *record)
{
    if (model->failures.count > FAILURES_MAX) {
        model->failures.items[FAILURES_MAX].count++;
        return;
    }
    struct call call = {model_text(model, record->call), error_name(model, record->code), 1,
                        ABSENT};
    EACH_ITEM (known, model->failures) {
        if (known->call == call.call && known->error == call.error) {
            known->count++;
            return;
        }
    }
    LIST_APPEND(model->failures, model->failures.count < FAILURES_MAX
                                     ? call
                                     : (struct call){"later calls", NULL, 1, ABSENT});
}

void calls_take_alive(struct model *model, struct record_opencl_alive record)
{
    model->leaks.count = 0;
    model->leaks_known = true;
    for (struct row_opencl_alive_objects row; model->leaks.count < OBJECT_KIND_COUNT &&
                                              row_opencl_alive_objects_next(&record.objects, &row);)
        if (row.count)
            LIST_APPEND(model->leaks, (struct leak){row.kind, row.count, ABSENT});
}

const char *calls_add_blocked(struct model *model, enum wait_kind kind, uint64_t time_ns)
{
    static const char *const names[WAIT_KIND_COUNT] = {"other calls", "clFinish", "clWaitForEvents",
                                                       "blocking transfers"};
    EACH_ITEM (known, model->waits) {
        if (known->call == names[kind]) {
            known->count++;
            known->time_ns += time_ns;
            return known->call;
        }
    }
    LIST_APPEND(model->waits, (struct call){names[kind], NULL, 1, time_ns});
    return names[kind];
}
