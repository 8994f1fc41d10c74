#include "lib/cxx/probe.h"

#include "lib/host.h"

#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE_BYTES_MIN = 4096, SIGNAL_SET_BYTES = 8, VECTOR_BYTES_MAX = 1 << 28 };

/* The kernel copies a signal set before it finds the operation invalid. Every sandbox allows this
 * call, and it changes nothing. */
static bool is_page_readable(uintptr_t page)
{
    bool is_readable;
    KEEPING_ERRNO(is_readable = page &&
                                syscall(SYS_rt_sigprocmask, -1, page, NULL, SIGNAL_SET_BYTES) < 0 &&
                                errno == EINVAL);
    return is_readable;
}

bool probe_is_readable(const void *address, size_t bytes)
{
    uintptr_t end = (uintptr_t)address + bytes;
    for (uintptr_t page = (uintptr_t)address / PAGE_BYTES_MIN * PAGE_BYTES_MIN; page < end;
         page += PAGE_BYTES_MIN)
        if (!is_page_readable(page))
            return false;
    return end > (uintptr_t)address;
}

EARLY void *probe_word(const void *object, ptrdiff_t index)
{
    void *const *word = (void *const *)((uintptr_t)object + (uintptr_t)index * sizeof *word);
    return (uintptr_t)word % sizeof *word == 0 && probe_is_readable(word, sizeof *word) ? *word
                                                                                        : NULL;
}

EARLY const char *probe_text(const void *text, size_t limit)
{
    for (size_t i = 0; i < limit; i++) {
        const char *at = (const char *)((uintptr_t)text + i);
        if ((!i || (uintptr_t)at % PAGE_BYTES_MIN == 0) && !probe_is_readable(at, 1))
            return NULL;
        if (!*at)
            return text;
    }
    return NULL;
}

bool probe_vector(const void *address, size_t item_bytes, struct probed_vector *out)
{
    *out = (struct probed_vector){.begin = probe_word(address, 0)};
    if ((uintptr_t)out->begin < PAGE_BYTES_MIN)
        return false;
    out->end = probe_word(address, 1);
    out->room_end = probe_word(address, 2);
    uintptr_t bytes = (uintptr_t)out->end - (uintptr_t)out->begin,
              room = (uintptr_t)out->room_end - (uintptr_t)out->begin;
    return bytes && bytes <= room && room <= VECTOR_BYTES_MAX && bytes % item_bytes == 0 &&
           probe_is_readable(out->begin, bytes);
}
