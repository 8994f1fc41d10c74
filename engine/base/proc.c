#include "engine/base/proc.h"

#include "engine/base/heap.h"
#include "engine/base/numbers.h"
#include "engine/base/scope.h"

#include <inttypes.h>

char *proc_read(uint64_t pid, const char *name, size_t *size)
{
    AUTO_FREE char *path = heap_format("/proc/%" PRIu64 "/%s", pid, name);
    AUTO_FCLOSE FILE *in = fopen(path, "re");
    char *text, piece[BUFSIZ];
    size_t own_size;
    FILE *out = heap_stream(&text, size ? size : &own_size);
    for (size_t count;
         in && !feof(in) && !ferror(in) && (count = fread(piece, 1, sizeof piece, in));)
        fwrite(piece, 1, count, out);
    fclose(out);
    return text;
}

uint64_t proc_number(uint64_t pid, const char *name, const char *key)
{
    AUTO_FREE char *text = proc_read(pid, name, NULL);
    char *at = strstr(text, key), *end = NULL;
    uint64_t number = at ? strtoull(at + strlen(key), &end, 10) : 0;
    return at && end != at + strlen(key) ? number : ABSENT;
}

char *proc_variable(uint64_t pid, const char *name)
{
    size_t size, length = strlen(name);
    AUTO_FREE char *text = proc_read(pid, "environ", &size);
    for (const char *entry = text; entry < text + size; entry += strlen(entry) + 1)
        if (strncmp(entry, name, length) == 0 && entry[length] == '=')
            return heap_text(entry + length + 1);
    return NULL;
}
