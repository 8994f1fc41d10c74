/* Messages about what a driver cannot see. They go to the daemon, never to the program's streams,
 * once in each epoch. */
#pragma once

/* Repeats are ignored, and so is all beyond the first few. */
__attribute__((format(printf, 1, 2))) void notice_add(const char *format, ...);

void notice_publish_pending(void);
