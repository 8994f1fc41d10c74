/* Turns what the OpenCL driver counts in the shared memory into records. */
#pragma once

#include "daemon/recording.h"
#include "schemas/ring_layout.h"

/* What a capture has been told so far. */
struct told_account;

/* Makes `*told` once the host has used the account; the caller frees it. With no recording, it only
 * takes note. `has_died` says that no call in progress will return. */
void opencl_account_pass_on(struct told_account **told, const struct ring_header *untrusted,
                            struct recording *recording, bool has_died);
