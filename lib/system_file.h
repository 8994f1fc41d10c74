/* Reads the small files of /proc and /sys. */
#pragma once

#include "lib/sandbox.h"

#include <fcntl.h>
#include <stdint.h>
#include <unistd.h>

/* Writes a number into a path, with less stack than printf() takes. Returns the new end. */
static inline char *system_file_put_number(char *at, uint32_t number)
{
    char *end = at + 1;
    for (uint32_t rest = number; rest >= 10; rest /= 10)
        end++;
    *end = '\0';
    for (char *digit = end; digit > at; number /= 10)
        *--digit = (char)('0' + number % 10);
    return end;
}

/* Returns the number of bytes, after which it puts a NUL. There are none if the file cannot be
 * read, or the program's sandbox forbids trying. */
static inline size_t system_file_read(const char *path, char *text, size_t room)
{
    int fd = sandbox_allows(SANDBOX_READ) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    ssize_t size = fd < 0 ? 0 : read(fd, text, room - 1);
    size = size > 0 ? size : 0;
    text[size] = '\0';
    if (fd >= 0)
        close(fd);
    return (size_t)size;
}
