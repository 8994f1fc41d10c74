/* Sends a dump to standard output or to the journal, whole. These functions log their failures. */
#pragma once

#include "engine/output/formats.h"

int dump_to_outlet(const struct dump_job *job, enum to outlet);
