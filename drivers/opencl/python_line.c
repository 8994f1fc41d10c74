/* It uses only functions that CPython exports, and none of its structs, so any release from 3.9 on
 * will do. With an older one, or another interpreter, it finds nothing. */
#include "drivers/opencl/python_line.h"

#include "lib/symbols.h"

#include <pthread.h>
#include <string.h>

static struct {
    void *(*running_thread)(void), *(*own_thread)(void), *(*error)(void), *(*frame)(void);
    void *(*frame_back)(void *), *(*frame_code)(void *), *(*attribute)(void *, void *);
    void *(*intern)(const char *);
    const char *(*text)(void *);
    int (*frame_line)(void *);
    void (*keep)(void *), (*release)(void *), (*clear_error)(void);
    int (*stop_collecting)(void), (*collect)(void); /* Since 3.10. */
    bool is_whole;
} python;

/* An extension module finds the interpreter in the global scope too. */
static void *find(const char *name)
{
    void *function = symbols_libc_dlsym()(RTLD_DEFAULT, name);
    if (!function)
        dlerror();
    return function;
}

static void find_functions(void)
{
    bool is_whole = true;
#define FIND(member, name) (python.member = (__typeof__(python.member))find(name))
#define NEED(member, name) is_whole &= FIND(member, name) != NULL
    if (!FIND(running_thread, "PyThreadState_GetUnchecked"))
        NEED(running_thread, "_PyThreadState_UncheckedGet");
    NEED(own_thread, "PyGILState_GetThisThreadState");
    NEED(error, "PyErr_Occurred");
    NEED(frame, "PyEval_GetFrame");
    NEED(frame_back, "PyFrame_GetBack");
    NEED(frame_code, "PyFrame_GetCode");
    NEED(frame_line, "PyFrame_GetLineNumber");
    NEED(attribute, "PyObject_GetAttr");
    NEED(intern, "PyUnicode_InternFromString");
    NEED(text, "PyUnicode_AsUTF8");
    NEED(keep, "Py_IncRef");
    NEED(release, "Py_DecRef");
    NEED(clear_error, "PyErr_Clear");
    FIND(stop_collecting, "PyGC_Disable");
    FIND(collect, "PyGC_Enable");
    python.is_whole = is_whole;
}

/* The frame keeps its code alive, and the code its file's name. */
static const char *file_of(void *frame, void *attribute)
{
    void *code = python.frame_code(frame), *name = python.attribute(code, attribute);
    const char *file = name ? python.text(name) : NULL;
    python.release(name);
    python.release(code);
    return file;
}

/* pyopencl generates code for each kernel, under a name in angle brackets. */
static bool is_library(const char *file)
{
    return strstr(file, "/pyopencl/") || strstr(file, "/pytools/") ||
           (*file == '<' && strcmp(file, "<string>") != 0 && strcmp(file, "<stdin>") != 0 &&
            strncmp(file, "<ipython", strlen("<ipython")) != 0);
}

static size_t walk_frames(struct python_line *lines, size_t room)
{
    void *attribute = python.intern("co_filename"), *frame = attribute ? python.frame() : NULL;
    size_t count = 0;
    python.keep(frame);
    while (frame) {
        const char *file = file_of(frame, attribute);
        if (file && !is_library(file))
            lines[count++] =
                (struct python_line){.file = file, .line = (unsigned)python.frame_line(frame)};
        void *outer = file && count < room ? python.frame_back(frame) : NULL;
        python.release(frame);
        frame = outer;
    }
    python.release(attribute);
    python.clear_error();
    return count;
}

/* Reading a frame can allocate, and a collection would then run the program's finalizers early. */
size_t python_lines(struct python_line *lines, size_t room)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_functions);
    void *thread = python.is_whole ? python.running_thread() : NULL;
    if (!thread || thread != python.own_thread() || python.error())
        return 0;
    bool was_collecting = python.stop_collecting && python.collect && python.stop_collecting();
    size_t count = walk_frames(lines, room);
    if (was_collecting)
        python.collect();
    return count;
}
