#include "engine/profile/path.h"

#include "engine/base/heap.h"
#include "engine/base/scope.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { SAFE_NAME_MAX = 100 };

static bool take(const char **at, const char *word)
{
    bool found = strncmp(*at, word, strlen(word)) == 0;
    *at += found ? strlen(word) : 0;
    return found;
}

const char *path_problem(const char *pattern)
{
    if (*pattern == '/')
        return "must be relative to the process's folder";
    for (const char *part = pattern;; part++) {
        size_t length = strcspn(part, "/");
        if (length == 2 && strncmp(part, "..", 2) == 0)
            return "must not leave the process's folder by \"..\"";
        part += length;
        if (!*part) {
            if (!length || (length == 1 && part[-1] == '.'))
                return "must name a file";
            break;
        }
    }
    for (const char *at = pattern; (at = strchr(at, '{'));)
        if (!take(&at, "{graph}") && !take(&at, "{program}") && !take(&at, "{pid}"))
            return "has an unknown placeholder; there are {graph}, {program} and {pid}";
    return NULL;
}

bool path_names_graph(const char *pattern)
{
    return strstr(pattern, "{graph}") != NULL;
}

char *path_safe_name(const char *program)
{
    char *name = heap_format("%.*s", SAFE_NAME_MAX, *program ? program : "unnamed");
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == name || !strchr("._+-", *at)))
            *at = '_';
    return name;
}

char *path_expand(const char *pattern, const char *program, uint64_t pid, uint64_t graph)
{
    AUTO_FREE char *name = path_safe_name(program);
    char *path;
    size_t size;
    FILE *out = heap_stream(&path, &size);
    while (*pattern) {
        if (take(&pattern, "{graph}"))
            fprintf(out, "%" PRIu64, graph);
        else if (take(&pattern, "{pid}"))
            fprintf(out, "%" PRIu64, pid);
        else if (take(&pattern, "{program}"))
            fputs(name, out);
        else
            fputc(*pattern++, out);
    }
    fclose(out);
    return path;
}
