/* Writes to the log of `graphtap run` (schemas/unseen_log.h). Elsewhere there is none. */
#pragma once

#include "schemas/unseen_log.h"

#include <stdbool.h>

bool unseen_is_logged(void);
/* It makes no system call, and is safe in the child of a vfork. */
void unseen_note(enum unseen_cause cause, const char *program, int error);
