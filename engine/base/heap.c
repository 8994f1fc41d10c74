#include "engine/base/heap.h"

#include "engine/base/log.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *block)
{
    if (!block) {
        log_line("out of memory");
        exit(1);
    }
    return block;
}

void *heap_new(size_t count, size_t item_bytes)
{
    return checked(calloc(count ? count : 1, item_bytes));
}

void *heap_copy(const void *items, size_t count, size_t item_bytes)
{
    void *copy = heap_resize(NULL, count, item_bytes);
    return count ? memcpy(copy, items, count * item_bytes) : copy;
}

char *heap_text(const char *text)
{
    return checked(strdup(text));
}

char *heap_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

void heap_append(char **text, const char *format, ...)
{
    char *more, *earlier = *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&more, format, arguments);
    va_end(arguments);
    *text = heap_format("%s%s", earlier ? earlier : "", (char *)checked(length < 0 ? NULL : more));
    free(earlier);
    free(more);
}

FILE *heap_stream(char **text, size_t *size)
{
    return checked(open_memstream(text, size));
}

void *heap_resize(void *block, size_t count, size_t item_bytes)
{
    return checked(reallocarray(block, count ? count : 1, item_bytes));
}

void *heap_grow(void *items, size_t *capacity, size_t item_bytes)
{
    *capacity = *capacity ? *capacity * 2 : 4;
    return heap_resize(items, *capacity, item_bytes);
}
