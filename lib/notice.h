/* Messages about what a driver has found or cannot see. They go to the daemon, never to the
 * program's streams, once in each epoch. */
#pragma once

enum notice_kind { NOTICE_PROBLEM, NOTICE_INFO };

/* Repeats are ignored, and so is all beyond the first few. */
__attribute__((format(printf, 2, 3))) void notice_add(enum notice_kind kind, const char *format,
                                                      ...);

/* Work is going on that cannot be captured, or not in full. The remedy is a constant. */
__attribute__((format(printf, 2, 3))) void notice_add_unseen(const char *remedy, const char *format,
                                                             ...);

void notice_publish_pending(void);
