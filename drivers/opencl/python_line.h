/* The lines of Python that the calling thread is running. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct python_line {
    const char *file; /* It lasts until the thread returns to Python. */
    uint64_t line;
};

/* The innermost lines outside pyopencl, from the inside out. It gives none unless they can be read
 * safely: this thread holds the interpreter's lock, and no exception is on its way. */
size_t python_lines(struct python_line *lines, size_t room);
