/* Messages for a person, one line each on standard error. */
#pragma once

/* Puts the program's name in front. Control characters are shown escaped, since a message can
 * quote a file or a client. */
__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);
