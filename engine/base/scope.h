/* Variables that release what they hold when they go out of scope. */
#pragma once

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static inline void scope_close(const int *fd)
{
    int kept_errno = errno;
    if (*fd >= 0)
        close(*fd);
    errno = kept_errno;
}

static inline void scope_free(void *pointer)
{
    free(*(void **)pointer);
}

static inline void scope_fclose(FILE **file)
{
    if (*file)
        fclose(*file);
}

#define AUTO(release) __attribute__((cleanup(release)))
#define AUTO_CLOSE AUTO(scope_close)
#define AUTO_FREE AUTO(scope_free)
#define AUTO_FCLOSE AUTO(scope_fclose)

/* Moves a descriptor out of its scope. */
static inline int take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}
