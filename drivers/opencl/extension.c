/* Extensions. Their functions lead straight into the vendor's code, so they are wrapped where the
 * program looks them up. All that is known of one is its name, so that decides:
 *
 *     clEnqueue...                           a command that is not seen into
 *     clCommand...                           a command that is recorded into a command buffer
 *     clSetKernelArg...                      an argument that is unknown from then on
 *     clCreateBuffer..., clCreateImage...    a memory object
 *
 * The first argument of an enqueue is taken for its queue only if it is one of the live queues. */
#include "drivers/opencl/command_buffer.h"
#include "drivers/opencl/memory.h"
#include "lib/notice.h"

#include <ctype.h>

/* More than any function has. All are integers or pointers; the surplus is read but never used. */
#define WORDS(W) \
    W(a), W(b), W(c), W(d), W(e), W(f), W(g), W(h), W(i), W(j), W(k), W(l), W(m), W(n), W(o), W(p)
#define AS_PARAMETER(word) uintptr_t word
#define AS_ARGUMENT(word) word
typedef uintptr_t (*any_function)(WORDS(AS_PARAMETER));

enum { NAME_BYTES = 96 };

enum purpose {
    NO_PURPOSE,
    ENQUEUES,
    MAKES_COMMAND_BUFFER,
    RECORDS_COMMAND,
    ENQUEUES_COMMAND_BUFFER,
    SETS_ARGUMENT,
    MAKES_MEMORY
};

struct wrapped {
    _Atomic(any_function) function;
    enum purpose purpose;

    char name[NAME_BYTES];
};

#define EIGHT(X, tens) \
    X(tens##0) X(tens##1) X(tens##2) X(tens##3) X(tens##4) X(tens##5) X(tens##6) X(tens##7)
#define EACH_WRAPPER(X) \
    EIGHT(X, 0) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03) EIGHT(X, 04) EIGHT(X, 05) /* octal */
enum { WRAPPERS = 48 };

static struct wrapped wrapped[WRAPPERS];
static atomic_uint wrapped_count;

static __attribute__((noinline)) void publish(const struct wrapped *call, cl_command_queue queue)
{
    struct command command;
    command_begin_untimed(&command, COMMAND_KIND_EXTENSION, queue, (struct waits){0});
    if (!command.queue) {
        command_lose(&command, command.epoch ? LOSS_HOST_LIMIT : LOSS_NO_DAEMON);
    } else if (command_accepted(&command, CL_SUCCESS)) {
        const struct label *label = label_function(call->name);
        command.kernel = label ? label->number : 0;
        command_publish(&command);
    }
}

typedef cl_int (*buffer_enqueuer)(cl_uint, const cl_command_queue *, const void *, WAIT_PARAMETERS);

static __attribute__((noinline)) cl_int on_enqueue_buffer(const struct wrapped *call,
                                                          const void *caller, cl_uint count,
                                                          const cl_command_queue *queues,
                                                          const void *buffer, WAIT_PARAMETERS)
{
    struct command command;
    BEGIN(clEnqueueCommandBufferKHR, COMMAND_KIND_COMMAND_BUFFER, false,
          command_buffer_queue(buffer, count, queues));
    uint64_t start_ticks = call_begin();
    cl_int status = ((buffer_enqueuer)(void *)atomic_load(&call->function))(count, queues, buffer,
                                                                            WAIT_ARGUMENTS);
    call_end(CALL_clEnqueueCommandBufferKHR, start_ticks, caller);
    if (command_accepted(&command, call_check(call->name, status)))
        KEEPING_ERRNO(command_buffer_publish(buffer, &command));
    return status;
}

static uintptr_t on_call(const struct wrapped *call, const void *caller, WORDS(AS_PARAMETER))
{
    if (call->purpose == ENQUEUES_COMMAND_BUFFER)
        return (uintptr_t)on_enqueue_buffer(call, caller, (cl_uint)a, (const cl_command_queue *)b,
                                            (const void *)c, (cl_uint)d, (const cl_event *)e,
                                            (cl_event *)f);
    uint64_t start_ticks = call_begin();
    uintptr_t result = atomic_load(&call->function)(WORDS(AS_ARGUMENT));
    call_end(CALL_EXTENSION, start_ticks, caller);
    if (call->purpose == MAKES_MEMORY)
        return (uintptr_t)memory_created((cl_mem)result);
    if (call->purpose == MAKES_COMMAND_BUFFER) {
        if (result && b)
            KEEPING_ERRNO(
                command_buffer_created((const void *)result, *(const cl_command_queue *)b));
        return result;
    }
    if (call_check(call->name, (cl_int)result) != CL_SUCCESS)
        return result;
    int kept_errno = errno;
    if (call->purpose == SETS_ARGUMENT)
        kernel_forget_argument((cl_kernel)a, (cl_uint)b);
    else if (call->purpose == ENQUEUES)
        publish(call, (cl_command_queue)a);
    else
        command_buffer_record(call->name, (const uintptr_t[]){a, b, c, d, e, f, g, h});
    errno = kept_errno;
    return result;
}

#define DEFINE_WRAPPER(number)                                                             \
    static uintptr_t wrapper_##number(WORDS(AS_PARAMETER))                                 \
    {                                                                                      \
        return on_call(&wrapped[number], __builtin_return_address(0), WORDS(AS_ARGUMENT)); \
    }
EACH_WRAPPER(DEFINE_WRAPPER)
#define NAME_WRAPPER(number) wrapper_##number,
static const any_function wrappers[WRAPPERS] = {EACH_WRAPPER(NAME_WRAPPER)};

static bool starts_with(const char *name, const char *start)
{
    return strncmp(name, start, strlen(start)) == 0;
}

/* An extension's name ends in capitals. Those for OpenGL and EGL come through the layer. */
static enum purpose purpose_of(const char *name)
{
    size_t length = strlen(name);
    if (length < 4 || length >= NAME_BYTES || !isupper((unsigned char)name[length - 1]) ||
        !isupper((unsigned char)name[length - 2]) || strstr(name, "GLObjects"))
        return NO_PURPOSE;
    if (strcmp(name, "clCreateCommandBufferKHR") == 0)
        return MAKES_COMMAND_BUFFER;
    if (strcmp(name, "clEnqueueCommandBufferKHR") == 0)
        return ENQUEUES_COMMAND_BUFFER;
    if (starts_with(name, "clCommand"))
        return RECORDS_COMMAND;
    if (starts_with(name, "clEnqueue") && !starts_with(name, "clEnqueueMap"))
        return ENQUEUES;
    if (starts_with(name, "clSetKernelArg"))
        return SETS_ARGUMENT;
    return starts_with(name, "clCreateBuffer") || starts_with(name, "clCreateImage") ||
                   starts_with(name, "clImportMemory")
               ? MAKES_MEMORY
               : NO_PURPOSE;
}

static void *wrap(const char *name, void *function)
{
    enum purpose purpose = function && name ? purpose_of(name) : NO_PURPOSE;
    if (purpose == NO_PURPOSE)
        return function;
    for (size_t i = 0; i < WRAPPERS; i++)
        if ((void *)atomic_load(&wrapped[i].function) == function &&
            strcmp(wrapped[i].name, name) == 0)
            return (void *)wrappers[i];
    unsigned index =
        atomic_load(&wrapped_count) < WRAPPERS ? atomic_fetch_add(&wrapped_count, 1) : WRAPPERS;
    if (index >= WRAPPERS) {
        notice_add(NOTICE_PROBLEM,
                   "the program has looked up more than %d extension functions; calls of the rest "
                   "are not seen",
                   WRAPPERS);
        return function;
    }
    wrapped[index].purpose = purpose;
    memcpy(wrapped[index].name, name, strlen(name) + 1);
    atomic_store(&wrapped[index].function, (any_function)function);
    return (void *)wrappers[index];
}

static void *on_look_up(const char *name)
{
    return wrap(name, next.clGetExtensionFunctionAddress(name));
}

static void *on_look_up_for(cl_platform_id platform, const char *name)
{
    return wrap(name, next.clGetExtensionFunctionAddressForPlatform(platform, name));
}

/* Another API has had these objects, or gets them now. */
#define DEFINE_HAND_OVER(name, kind, access)                                               \
    static cl_int on_##name(cl_command_queue queue, cl_uint count, const cl_mem *memories, \
                            WAIT_PARAMETERS)                                               \
    {                                                                                      \
        struct command command;                                                            \
        cl_int status = ENQUEUE(name, kind, false, queue, count, memories);                \
        if (command_accepted(&command, status)) {                                          \
            for (size_t i = 0; i < count; i++)                                             \
                command_use(&command, i, access, extent_all(memories[i]));                 \
            command_publish(&command);                                                     \
        }                                                                                  \
        return status;                                                                     \
    }
DEFINE_HAND_OVER(clEnqueueAcquireGLObjects, COMMAND_KIND_ACQUIRE, ACCESS_MAY_WRITE)
DEFINE_HAND_OVER(clEnqueueReleaseGLObjects, COMMAND_KIND_RELEASE, ACCESS_READ)
DEFINE_HAND_OVER(clEnqueueAcquireEGLObjectsKHR, COMMAND_KIND_ACQUIRE, ACCESS_MAY_WRITE)
DEFINE_HAND_OVER(clEnqueueReleaseEGLObjectsKHR, COMMAND_KIND_RELEASE, ACCESS_READ)

void extension_install(cl_icd_dispatch *table)
{
    table->clGetExtensionFunctionAddress = on_look_up;
    table->clGetExtensionFunctionAddressForPlatform = on_look_up_for;
    table->clEnqueueAcquireGLObjects = on_clEnqueueAcquireGLObjects;
    table->clEnqueueReleaseGLObjects = on_clEnqueueReleaseGLObjects;
    table->clEnqueueAcquireEGLObjectsKHR = on_clEnqueueAcquireEGLObjectsKHR;
    table->clEnqueueReleaseEGLObjectsKHR = on_clEnqueueReleaseEGLObjectsKHR;
}
