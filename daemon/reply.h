/* The one answer to a request of the CLI's. */
#pragma once

#include <stdbool.h>

/* `fd` is sent along unless it is negative. */
__attribute__((format(printf, 4, 5))) int reply_send(int asker_fd, bool failed, int fd,
                                                     const char *format, ...);
