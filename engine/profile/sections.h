/* Reads a document's sections against the schema's. */
#pragma once

#include "engine/profile/reader.h"

/* With `inherits`, the profile is a whole one already, and keeps what the document leaves out. */
void sections_read_profile(struct reader *reader, const yaml_node_t *root, bool inherits,
                           struct profile *profile);
