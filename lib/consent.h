/* Command lines and tensor contents hold keys and prompts. They are sent only if the daemon asks
 * and the process's own GRAPHTAP_ALLOW names them. */
#pragma once

#include "schemas/records.h"

/* Reads the environment. Call it from the program's thread, where that is safe. */
void consent_configure(void);
bool consent_allows_contents(void);

/* Takes out of the settings what is not allowed, and leaves a notice of that. */
void consent_apply(struct record_settings *settings);

void consent_publish_command_line(uint32_t epoch);
