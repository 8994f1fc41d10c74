/* ggml's RPC backend sends a split and returns, and its synchronize and its events do not wait for
 * the server. The server works in order, so the answer to the next read is what ends a split. */
#pragma once

#include "drivers/ggml/marks.h"

/* Before November 2025 the backend waited for each split within its call. */
bool remote_queues_work(const char *device, const void *code);

/* Has the reads from these nodes' buffers watched. */
void remote_watch_buffers(const struct library *library, struct node_list nodes);

/* If the tensor is on a server with work in progress, waits for that by reading one byte. */
void remote_await_work(const struct library *library, const struct tensor *tensor);
/* The same whether or not any work is known. */
void remote_read_byte(const struct library *library, const struct tensor *tensor);

/* Whether a read that took so long has had to wait for the server's work. */
bool remote_was_blocked(const struct queue *queue, uint64_t time_ns);
