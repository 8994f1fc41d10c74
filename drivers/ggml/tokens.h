/* Counts the tokens of a run, and the sequences that they belong to.
 *
 * Where sequences share one cache, only the attention's mask tells them apart. Its memory is reused
 * during the run, so it is read before that, or as the scheduler copies it. Nothing of it is kept.
 */
#pragma once

#include "drivers/ggml/library.h"

struct tokens {
    uint64_t count, sequences;    /* ABSENT if they are not known. */
    const struct tensor *awaited; /* The mask, if it is a copy that has not been made yet. */
};

struct tokens tokens_find(struct library *library, struct node_list nodes);
/* The source can be NULL. */
void tokens_note_copy(struct tokens *tokens, const struct library *library,
                      const struct tensor *source, const struct tensor *target);
