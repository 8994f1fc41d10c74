/* Command lines, tensors' contents, kernels' arguments and compilers' logs can hold keys, prompts
 * and source code. They are sent only if the process's own GRAPHTAP_ALLOW names them. */
#pragma once

#include "schemas/records.h"

#include <stdatomic.h>

enum consent { CONSENT_ARGV = 1, CONSENT_CONTENTS = 2, CONSENT_ARGUMENTS = 4, CONSENT_LOGS = 8 };

extern atomic_uint consent_given;

static inline bool consent_allows(enum consent wanted)
{
    return atomic_load_explicit(&consent_given, memory_order_relaxed) & wanted;
}

/* The rest is for lib/session.c, under its lock. */

/* Reads the environment. If that lacks the variable, it counts as it was at loading. */
void consent_configure(void);
/* Takes out of the settings what is not allowed, and leaves a notice of that. */
void consent_apply(struct record_settings *settings);
void consent_publish_command_line(uint32_t epoch);
