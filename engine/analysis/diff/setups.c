/* What differs between the set-ups of two captures. */
#include "engine/analysis/diff/changes.h"
#include "engine/analysis/identity.h"
#include "engine/base/scope.h"

#include <inttypes.h>

enum aspect {
    MODEL,
    WEIGHT_TYPES,
    BUILD,
    CPU_LIBRARY,
    RUNTIME_USES,
    DEVICES,
    THREADS,
    CPUS,
    ASPECT_COUNT
};

static const char *const aspect_names[ASPECT_COUNT] = {
    "model", "weight_types", "build", "cpu_library", "runtime_uses", "devices", "threads", "cpus"};

static int compare_texts(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

static char *sorted(struct texts *texts)
{
    LIST_SORT(*texts, compare_texts);
    return texts_join(texts);
}

/* Those of the pool that took the most time. */
static char *cpus_of(const struct totals *totals)
{
    struct pool_use most = {.cpus = ABSENT};
    EACH_ITEM (sums, totals->graphs)
        EACH_ITEM (use, (*sums)->pools)
            most = use->time_ns >= most.time_ns ? *use : most;
    char *text = most.cpus == ABSENT ? NULL : heap_format("%" PRIu64, most.cpus);
    if (text && most.cpu_quota != ABSENT)
        heap_append(&text, " with a quota of %g", (double)most.cpu_quota / 1000);
    return text;
}

static void describe(const struct totals *totals, char **texts)
{
    AUTO(identity_fini) struct identity identity = identity_of(totals, NULL);
    const struct setup *setup = &totals->model->setup;
    texts[MODEL] = sorted(&identity.models);
    texts[WEIGHT_TYPES] = sorted(&identity.weight_types);
    texts[BUILD] = setup->build ? heap_text(setup->build) : NULL;
    texts[CPU_LIBRARY] = setup->cpu_library ? heap_text(setup->cpu_library) : NULL;
    texts[RUNTIME_USES] = texts_join(&identity.runtime_uses);
    texts[DEVICES] = sorted(&identity.devices);
    texts[THREADS] = sorted(&identity.threads);
    texts[CPUS] = cpus_of(totals);
}

/* What one capture does not tell is no difference. */
void setups_compare(struct diff *diff)
{
    char *texts[SIDES][ASPECT_COUNT];
    describe(diff->totals[BEFORE], texts[BEFORE]);
    describe(diff->totals[AFTER], texts[AFTER]);
    for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        char *before = texts[BEFORE][aspect], *after = texts[AFTER][aspect];
        if (before && after && strcmp(before, after) != 0) {
            LIST_APPEND(diff->differences, (struct difference){.what = aspect_names[aspect],
                                                               .sides = {before, after}});
            diff->pools_differ |= aspect == THREADS || aspect == CPUS;
            diff->code_differs |=
                aspect == BUILD || aspect == CPU_LIBRARY || aspect == RUNTIME_USES;
        } else {
            free(before);
            free(after);
        }
    }
}
