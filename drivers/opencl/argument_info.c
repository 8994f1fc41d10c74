/* Answers clGetKernelArgInfo() as the runtime would if we had not asked for that information.
 * Runtimes differ in what they give unasked, and PoCL tells no options from empty ones. So the
 * first query for each device and kind of options builds a tiny program to find out. */
#include "drivers/opencl/call.h"
#include "drivers/opencl/program.h"

enum answer { ANSWER_UNKNOWN, ANSWER_GIVEN, ANSWER_REFUSED };
enum { DEVICES_MAX = 64 };

struct known_device {
    struct handle handle;
    _Atomic(enum answer) answers[OWN_OPTIONS_COUNT];
};

static struct handle_table known_devices;

static enum answer try_runtime(cl_context context, cl_device_id device, enum own_options kind)
{
    static const char *const options[OWN_OPTIONS_COUNT] = {
        [OWN_OPTIONS_EMPTY] = "", [OWN_OPTIONS_SOME] = "-w"};
    const char *source = "kernel void probe(global int *out) { *out = 0; }";
    cl_program program = next.clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (!program)
        return ANSWER_GIVEN;
    cl_kernel kernel =
        next.clBuildProgram(program, 1, &device, options[kind], NULL, NULL) == CL_SUCCESS
            ? next.clCreateKernel(program, "probe", NULL)
            : NULL;
    bool is_refused =
        kernel && next.clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, 0, NULL, &(size_t){0}) ==
                      CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    if (kernel)
        next.clReleaseKernel(kernel);
    next.clReleaseProgram(program);
    return is_refused ? ANSWER_REFUSED : ANSWER_GIVEN;
}

static __attribute__((noinline)) cl_device_id first_device_of(cl_program program)
{
    cl_device_id devices[DEVICES_MAX] = {0};
    next.clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, NULL);
    return devices[0];
}

static bool would_be_refused(cl_kernel kernel)
{
    cl_program program = NULL;
    cl_context context = NULL;
    next.clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL);
    enum own_options kind = program_own_options(program);
    cl_device_id device =
        kind != OWN_OPTIONS_HAVE_INFO && next.clGetProgramInfo ? first_device_of(program) : NULL;
    if (!device || next.clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof(cl_context), &context,
                                        NULL) != CL_SUCCESS)
        return false;
    struct known_device *known = handle_find(&known_devices, device);
    if (!known && (known = handle_claim(&known_devices, device, sizeof *known)))
        handle_publish(&known->handle, device);
    if (known && atomic_load(&known->answers[kind]) == ANSWER_UNKNOWN)
        atomic_store(&known->answers[kind], try_runtime(context, device, kind));
    return known && atomic_load(&known->answers[kind]) == ANSWER_REFUSED;
}

/* Any other error comes first, and a refusal writes nothing. */
static cl_int on_get(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t room,
                     void *out, size_t *bytes_out)
{
    bool is_refused = false;
    if (atomic_load(&session_was_attached) &&
        next.clGetKernelArgInfo(kernel, index, name, 0, NULL, &(size_t){0}) == CL_SUCCESS)
        KEEPING_ERRNO(is_refused = would_be_refused(kernel));
    return is_refused ? call_check("clGetKernelArgInfo",
                                   TIMED(CALL_clGetKernelArgInfo, CL_KERNEL_ARG_INFO_NOT_AVAILABLE))
                      : FORWARD(clGetKernelArgInfo, kernel, index, name, room, out, bytes_out);
}

void argument_info_install(cl_icd_dispatch *table)
{
    table->clGetKernelArgInfo = on_get;
}
