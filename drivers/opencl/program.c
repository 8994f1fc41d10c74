/* The compiler is asked for argument information, and the program's queries do not show that. */
#include "drivers/opencl/program.h"

#include "drivers/opencl/build_log.h"
#include "drivers/opencl/call.h"
#include "drivers/opencl/numbering.h"
#include "drivers/opencl/objects.h"
#include "lib/clock.h"
#include "lib/grow.h"

#include "lib/session.h"

#include <stdio.h>
#include <xxhash.h>

#define ARGUMENT_INFO "-cl-kernel-arg-info"

struct known_kernel {
    uint64_t name_hash;
    struct label *label;
};

struct program {
    struct handle handle;
    atomic_bool extended; /* its last build had the option added */
    _Atomic(enum own_options) own_options;
    uint64_t source_hash, build_hash; /* The second includes the options of its last build. */
    _Atomic uint64_t number;
    atomic_bool busy; /* its owner owns the list; others do without */
    ARRAY_OF(struct known_kernel) kernels;
};

static struct handle_table programs;
static struct numbering sources, builds;

uint64_t program_number(cl_program handle)
{
    const struct program *program = handle_find(&programs, handle);
    return program ? atomic_load(&program->number) : ABSENT;
}

enum own_options program_own_options(cl_program handle)
{
    const struct program *program = handle_find(&programs, handle);
    return program ? atomic_load(&program->own_options) : OWN_OPTIONS_HAVE_INFO;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return XXH3_64bits_withSeed(text, text ? strlen(text) : 0, hash);
}

static uint64_t hash_programs(uint64_t hash, const cl_program *handles, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct program *part = handle_find(&programs, handles[i]);
        hash =
            XXH3_64bits_withSeed(&(uint64_t){part ? part->build_hash : 0}, sizeof(uint64_t), hash);
    }
    return hash;
}

static struct program *take(cl_program handle)
{
    struct program *program = handle_find(&programs, handle);
    return program && !atomic_exchange(&program->busy, true) ? program : NULL;
}

struct label *program_recall(cl_program handle, const char *kernel_name)
{
    struct program *program = take(handle);
    if (!program)
        return NULL;
    uint64_t hash = XXH3_64bits(kernel_name, strlen(kernel_name));
    struct label *label = NULL;
    for (size_t i = 0; i < program->kernels.count && !label; i++)
        if (program->kernels.items[i].name_hash == hash)
            label = program->kernels.items[i].label;
    atomic_store(&program->busy, false);
    return label;
}

void program_remember(cl_program handle, const char *kernel_name, struct label *label)
{
    struct program *program = take(handle);
    if (!program)
        return;
    (void)ARRAY_PUSH(program->kernels,
                     (struct known_kernel){XXH3_64bits(kernel_name, strlen(kernel_name)), label});
    atomic_store(&program->busy, false);
}

/* The sources are hashed only after the runtime has accepted them. */
static cl_program created(cl_program handle, uint64_t source_hash)
{
    struct program *program = NULL;
    if (handle)
        KEEPING_ERRNO(program =
                          object_claim(&programs, handle, sizeof *program, OBJECT_KIND_PROGRAM));
    if (program) {
        atomic_store(&program->extended, false);
        atomic_store(&program->own_options, OWN_OPTIONS_HAVE_INFO);
        atomic_store(&program->number, ABSENT);
        program->source_hash = program->build_hash = source_hash;
        program->kernels.count = 0;
        object_publish(&program->handle, handle, OBJECT_KIND_PROGRAM);
    }
    return handle;
}

static cl_program on_create_with_source(cl_context context, cl_uint count, const char **texts,
                                        const size_t *lengths, cl_int *status)
{
    cl_program handle =
        FORWARD_MAKING(clCreateProgramWithSource, status, context, count, texts, lengths);
    uint64_t hash = 0;
    for (size_t i = 0; handle && i < count; i++)
        hash = lengths && lengths[i] ? XXH3_64bits_withSeed(texts[i], lengths[i], hash)
                                     : hash_text(hash, texts[i]);
    return created(handle, hash);
}

static cl_program on_create_with_binary(cl_context context, cl_uint count,
                                        const cl_device_id *devices, const size_t *lengths,
                                        const unsigned char **binaries, cl_int *statuses,
                                        cl_int *status)
{
    cl_program handle = FORWARD_MAKING(clCreateProgramWithBinary, status, context, count, devices,
                                       lengths, binaries, statuses);
    return created(handle, handle && count ? XXH3_64bits(binaries[0], lengths[0]) : 0);
}

static cl_program on_create_with_built_ins(cl_context context, cl_uint count,
                                           const cl_device_id *devices, const char *names,
                                           cl_int *status)
{
    cl_program handle =
        FORWARD_MAKING(clCreateProgramWithBuiltInKernels, status, context, count, devices, names);
    return created(handle, handle ? hash_text(0, names) : 0);
}

static cl_program on_create_with_il(cl_context context, const void *il, size_t bytes,
                                    cl_int *status)
{
    cl_program handle = FORWARD_MAKING(clCreateProgramWithIL, status, context, il, bytes);
    return created(handle, handle ? XXH3_64bits(il, bytes) : 0);
}

typedef void (*build_callback)(cl_program, void *);

/* The arguments of clBuildProgram, or with `headers` of clCompileProgram. */
struct build {
    cl_program program;
    cl_uint device_count;
    const cl_device_id *devices;
    build_callback notify;
    void *data;
    const struct headers {
        cl_uint count;
        const cl_program *programs;
        const char **names;
    } * headers;
};

static cl_int start_build(const struct build *build, const char *options)
{
    const struct headers *headers = build->headers;
    return headers ? next.clCompileProgram(build->program, build->device_count, build->devices,
                                           options, headers->count, headers->programs,
                                           headers->names, build->notify, build->data)
                   : next.clBuildProgram(build->program, build->device_count, build->devices,
                                         options, build->notify, build->data);
}

/* The flag is set first, since the callback may ask for the options. */
static cl_int build_with_info(const struct build *build, const char *options,
                              struct program *program)
{
    char *extended;
    if (layer_is_armed() && next.clGetKernelArgInfo &&
        !(options && strstr(options, ARGUMENT_INFO)) &&
        asprintf(&extended, "%s " ARGUMENT_INFO, options ? options : "") >= 0) {
        atomic_store(&program->extended, true);
        atomic_store(&program->own_options, !options   ? OWN_OPTIONS_NULL
                                            : *options ? OWN_OPTIONS_SOME
                                                       : OWN_OPTIONS_EMPTY);
        cl_int status = start_build(build, extended);
        KEEPING_ERRNO(free(extended));
        /* OpenCL 1.1 lacks the option. With a callback, the build has been reported already. */
        if ((status != CL_INVALID_BUILD_OPTIONS && status != CL_INVALID_COMPILER_OPTIONS) ||
            build->notify)
            return status;
    }
    atomic_store(&program->extended, false);
    atomic_store(&program->own_options, OWN_OPTIONS_HAVE_INFO);
    return start_build(build, options);
}

/* The number is set first, since a callback may make kernels. */
static struct record_opencl_build identify(struct program *program, const char *options)
{
    if (!program)
        return (struct record_opencl_build){.program = ABSENT, .source = ABSENT};
    program->build_hash = hash_text(program->source_hash, options);
    atomic_store(&program->number, numbering_of(&builds, program->build_hash));
    return (struct record_opencl_build){.program = atomic_load(&program->number),
                                        .source = numbering_of(&sources, program->source_hash)};
}

static cl_int on_either(enum opencl_call call, const struct build *build, const char *options,
                        const void *caller)
{
    struct program *program = take(build->program);
    if (program) {
        program->kernels.count = 0;
        atomic_store(&program->busy, false);
    }
    program = handle_find(&programs, build->program);
    struct record_opencl_build record;
    KEEPING_ERRNO(record = identify(program, options));
    /* A callback may release the program, at any time and on any thread. */
    bool is_held =
        program && (!build->notify || next.clRetainProgram(build->program) == CL_SUCCESS);
    uint64_t start_ticks = call_begin(), start_ns = clock_now_ns();
    cl_int status =
        program ? build_with_info(build, options, program) : start_build(build, options);
    call_end(call, start_ticks, caller);
    record.code = status;
    record.time_ns = clock_now_ns() - start_ns;
    KEEPING_ERRNO(
        build_log_publish(opencl_call_name(call), is_held ? build->program : NULL, record));
    if (is_held && build->notify)
        next.clReleaseProgram(build->program);
    return call_check(opencl_call_name(call), status);
}

static cl_int on_build(cl_program program, cl_uint count, const cl_device_id *devices,
                       const char *options, build_callback notify, void *data)
{
    return on_either(CALL_clBuildProgram, &(struct build){program, count, devices, notify, data},
                     options, __builtin_return_address(0));
}

static cl_int on_compile(cl_program program, cl_uint count, const cl_device_id *devices,
                         const char *options, cl_uint header_count, const cl_program *headers,
                         const char **header_names, build_callback notify, void *data)
{
    return on_either(CALL_clCompileProgram,
                     &(struct build){program, count, devices, notify, data,
                                     &(struct headers){header_count, headers, header_names}},
                     options, __builtin_return_address(0));
}

static void inherit_own_options(struct program *program, const cl_program *inputs, size_t count)
{
    for (size_t i = 0; program && i < count; i++)
        if (program_own_options(inputs[i]) != OWN_OPTIONS_HAVE_INFO)
            atomic_store(&program->own_options, program_own_options(inputs[i]));
}

/* Its options are left alone: Intel's runtime rejects ours here. */
static cl_program on_link(cl_context context, cl_uint count, const cl_device_id *devices,
                          const char *options, cl_uint input_count, const cl_program *inputs,
                          build_callback notify, void *data, cl_int *status)
{
    cl_int own_status = CL_SUCCESS;
    status = status ? status : &own_status;
    uint64_t start_ns = clock_now_ns();
    cl_program program = FORWARD_MAKING(clLinkProgram, status, context, count, devices, options,
                                        input_count, inputs, notify, data);
    /* A callback may have released the program already, and the work may outlast the call. */
    struct program *entry =
        program && !notify
            ? handle_find(&programs, created(program, hash_programs(0, inputs, input_count)))
            : NULL;
    struct record_opencl_build record;
    KEEPING_ERRNO(record = identify(entry, options));
    inherit_own_options(entry, inputs, input_count);
    record.code = *status;
    record.time_ns = notify ? ABSENT : clock_now_ns() - start_ns;
    KEEPING_ERRNO(build_log_publish("clLinkProgram", notify ? NULL : program, record));
    return program;
}

/* The options as the program gave them, or NULL if the runtime's answer is right as it is. */
static char *original_options(cl_program handle, cl_device_id device)
{
    const cl_program_build_info name = CL_PROGRAM_BUILD_OPTIONS;
    const struct program *program = handle_find(&programs, handle);
    size_t bytes = 0;
    if (!program || !atomic_load(&program->extended) ||
        next.clGetProgramBuildInfo(handle, device, name, 0, NULL, &bytes) != CL_SUCCESS)
        return NULL;
    char *options = calloc(1, bytes + 1), *added = NULL;
    if (options && !next.clGetProgramBuildInfo(handle, device, name, bytes, options, NULL))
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
        return FORWARD(clGetProgramBuildInfo, program, device, name, room, out, bytes_out);
    cl_int status = layer_answer(options, strlen(options) + 1, room, out, bytes_out);
    free(options);
    return call_check("clGetProgramBuildInfo", status);
}

static cl_int on_retain(cl_program handle)
{
    return object_retained(&programs, handle, FORWARD(clRetainProgram, handle));
}

static cl_int on_release(cl_program handle)
{
    object_release(&programs, handle, OBJECT_KIND_PROGRAM);
    return FORWARD_RELEASE(clReleaseProgram, handle);
}

void program_install(cl_icd_dispatch *table)
{
    table->clCreateProgramWithSource = on_create_with_source;
    table->clCreateProgramWithBinary = on_create_with_binary;
    table->clCreateProgramWithBuiltInKernels = on_create_with_built_ins;
    table->clCreateProgramWithIL = on_create_with_il;
    table->clBuildProgram = on_build;
    table->clCompileProgram = on_compile;
    table->clLinkProgram = on_link;
    table->clGetProgramBuildInfo = on_get_build_info;
    table->clRetainProgram = on_retain;
    table->clReleaseProgram = on_release;
}
