/* Tells which transfers move equal bytes. A sample of them is hashed, each one whole, within a
 * budget of time. Neither the hashes nor their random key leave the process: equal contents only
 * get equal numbers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For memory that is certain to be readable and final now. 0 if it is left out of the sample. */
uint32_t content_sample(const void *host, size_t bytes);

/* Whether the memory of a write that does not block is so while its call lasts. It is if the
 * runtime is free to read it at once: no user event holds the write back, and no unfinished command
 * can change the host's memory. */
bool content_is_settled(void);

/* From now on, commands can depend on a user event or write to the host's own memory. */
void content_note_shared_memory(void);
/* A read or a map has been enqueued without blocking; or all queues have been waited for. */
void content_note_pending_read(bool is_pending);
