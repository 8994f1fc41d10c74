#include "engine/base/log.h"

#include "engine/base/escape.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

void log_line(const char *format, ...)
{
    char message[2048] = "", *line = NULL;
    size_t size = 0;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    /* One write, so that the lines of several processes do not mix. */
    FILE *buffer = open_memstream(&line, &size), *out = buffer ? buffer : stderr;
    fprintf(out, "%s: ", program_invocation_short_name);
    escape_write(out, message, ESCAPE_PLAIN);
    fputc('\n', out);
    if (buffer && fclose(buffer) == 0)
        fwrite(line, 1, size, stderr);
    free(line);
}
