/* Asks the compiler for argument information, which tells what a kernel only reads, and hides that
 * from the program's queries. */
#include "drivers/opencl/layer.h"
#include "lib/session.h"

#include <stdio.h>
#include <stdlib.h>

#define ARGUMENT_INFO "-cl-kernel-arg-info"
/* The odd spacing marks the option as ours, so nothing need be kept for each program. */
#define ADDED_OPTION "  " ARGUMENT_INFO " "

static cl_int on_build(cl_program program, cl_uint count, const cl_device_id *devices,
                       const char *options, void (*notify)(cl_program, void *), void *data)
{
    char *extended;
    if (!session_is_armed() || (options && strstr(options, ARGUMENT_INFO)) ||
        asprintf(&extended, "%s" ADDED_OPTION, options ? options : "") < 0)
        return next.clBuildProgram(program, count, devices, options, notify, data);
    cl_int status = next.clBuildProgram(program, count, devices, extended, notify, data);
    free(extended);
    /* OpenCL 1.1 lacks the option. With a callback, the build has been reported already. */
    if (status == CL_INVALID_BUILD_OPTIONS && !notify)
        status = next.clBuildProgram(program, count, devices, options, NULL, data);
    return status;
}

/* The options as the program gave them, or NULL if the runtime's answer is right as it is. */
static char *original_options(cl_program program, cl_device_id device)
{
    size_t bytes = 0;
    if (next.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, 0, NULL, &bytes) ||
        bytes < sizeof ADDED_OPTION)
        return NULL;
    char *options = calloc(1, bytes + 1);
    char *added = options && next.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS,
                                                        bytes, options, NULL) == CL_SUCCESS
                      ? strstr(options, ADDED_OPTION)
                      : NULL;
    if (!added) {
        free(options);
        return NULL;
    }
    memmove(added, added + strlen(ADDED_OPTION), strlen(added + strlen(ADDED_OPTION)) + 1);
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
