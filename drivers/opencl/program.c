/* Asks the compiler for argument information, which tells what a kernel only reads, and hides that
 * from the program's queries. */
#include "drivers/opencl/handles.h"
#include "drivers/opencl/layer.h"
#include "lib/session.h"

#include <stdio.h>
#include <stdlib.h>

#define ARGUMENT_INFO "-cl-kernel-arg-info"

/* The programs whose last build had the option added. An entry is only read for a built program,
 * and each build sets it, so releases need not be followed. */
static struct handle_table extended_programs;

static void note_extended(cl_program program, bool extended)
{
    struct handle *entry = handle_find(&extended_programs, program);
    if (entry && !extended)
        handle_drop(entry);
    if (!entry && extended && (entry = handle_claim(&extended_programs, program, sizeof *entry)))
        handle_publish(entry, program);
}

static cl_int on_build(cl_program program, cl_uint count, const cl_device_id *devices,
                       const char *options, void (*notify)(cl_program, void *), void *data)
{
    char *extended;
    if (program && session_is_armed() && !(options && strstr(options, ARGUMENT_INFO)) &&
        asprintf(&extended, "%s " ARGUMENT_INFO, options ? options : "") >= 0) {
        note_extended(program, true);
        cl_int status = next.clBuildProgram(program, count, devices, extended, notify, data);
        free(extended);
        /* OpenCL 1.1 lacks the option. With a callback, the build has been reported already. */
        if (status != CL_INVALID_BUILD_OPTIONS || notify)
            return status;
    }
    note_extended(program, false);
    return next.clBuildProgram(program, count, devices, options, notify, data);
}

/* The options as the program gave them, or NULL if the runtime's answer is right as it is. */
static char *original_options(cl_program program, cl_device_id device)
{
    const cl_program_build_info name = CL_PROGRAM_BUILD_OPTIONS;
    size_t bytes = 0;
    if (!handle_find(&extended_programs, program) ||
        next.clGetProgramBuildInfo(program, device, name, 0, NULL, &bytes) != CL_SUCCESS)
        return NULL;
    char *options = calloc(1, bytes + 1), *added = NULL;
    if (options && !next.clGetProgramBuildInfo(program, device, name, bytes, options, NULL))
        added = strstr(options, ARGUMENT_INFO);
    if (!added) {
        free(options);
        return NULL;
    }
    const char *rest = added + strlen(ARGUMENT_INFO); /* a layer below may have added more */
    memmove(added - (added > options), rest, strlen(rest) + 1);
    return options;
}

static cl_int on_get_build_info(cl_program program, cl_device_id device, cl_program_build_info name,
                                size_t room, void *out, size_t *bytes_out)
{
    char *options = name == CL_PROGRAM_BUILD_OPTIONS ? original_options(program, device) : NULL;
    if (!options)
        return next.clGetProgramBuildInfo(program, device, name, room, out, bytes_out);
    cl_int status = layer_answer(options, strlen(options) + 1, room, out, bytes_out);
    free(options);
    return status;
}

void program_install(cl_icd_dispatch *table)
{
    table->clBuildProgram = on_build;
    table->clGetProgramBuildInfo = on_get_build_info;
}
