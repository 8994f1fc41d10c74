/* The hooks on the ways in which a program waits for an asynchronous backend. */
#pragma once

#include "drivers/ggml/queue.h"

/* Patches the tables of the queue's backend and of its device. */
void waits_patch(struct queue *queue);
