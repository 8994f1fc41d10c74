/* What ran, and on what. */
#pragma once

#include "engine/analysis/totals.h"
#include "engine/base/value.h"

/* Each list has its texts once. */
struct identity {
    struct texts models, weight_types, devices, cpu_offers, runtime_uses, threads;
};

/* Of one model's graphs; or with NULL, of all. */
struct identity identity_of(const struct totals *totals, const char *model);
void identity_fini(struct identity *identity);

bool texts_include(const struct texts *texts, const char *text);
/* With commas between them; NULL for none. The caller frees it. */
char *texts_join(const struct texts *texts);
