/* Gives the places that call OpenCL their names. Addresses within one function are one site. */
#pragma once

#include "engine/import/importer.h"

struct sites *sites_new(struct model *model);
void sites_free(struct sites *sites);
void sites_define(struct sites *sites, const struct record_opencl_site *record);
/* By the host's number. It lasts as long as the model; NULL if it is not known. */
const struct site *sites_find(struct sites *sites, uint64_t number);
