#include "daemon/reply.h"

#include "schemas/message.h"
#include "schemas/records.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

int reply_send(int asker_fd, bool failed, int fd, const char *format, ...)
{
    char text[PATH_MAX] = "";
    uint8_t message[PATH_MAX + 64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct record_reply record = {failed, span_of_text(text, sizeof text)};
    return message_send(asker_fd, span_between(message, record_reply_put(message, &record)), fd);
}
