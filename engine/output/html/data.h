/* What the page shows, as JSON. page/types.d.ts describes it; it is no interface for others. */
#pragma once

#include "engine/output/formats.h"

void html_write_data(FILE *out, const struct dump_job *job);
