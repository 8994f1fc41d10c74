#include "engine/import/opencl/sites.h"

#include "engine/base/scope.h"
#include "engine/import/symbol_finder.h"

#include <inttypes.h>

enum { SITES_MAX = 1 << 14, STACK_BYTES_MAX = 4096 };

struct named_site {
    UT_hash_handle hh;
    const char *key; /* Its stack, or else its name. */
    const struct site *site;
};

struct sites {
    struct model *model;
    struct symbol_finder *finder;
    struct named_site *named;
    LIST_OF(const struct site *) by_number;
};

struct sites *sites_new(struct model *model)
{
    struct sites *sites = heap_new(1, sizeof *sites);
    sites->model = model;
    sites->finder = symbol_finder_new();
    return sites;
}

void sites_free(struct sites *sites)
{
    symbol_finder_free(sites->finder);
    HASH_TABLE_FREE(sites->named, NO_FINI);
    free(sites->by_number.items);
    free(sites);
}

const struct site *sites_find(struct sites *sites, uint64_t number)
{
    return number < sites->by_number.count ? sites->by_number.items[number] : NULL;
}

/* There is at least one. */
static struct texts names_of(struct sites *sites, const struct record_opencl_site *record)
{
    struct texts names = {0};
    AUTO_FREE char *path =
        heap_format("%.*s", (int)record->file.size, (const char *)record->file.data);
    const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
    if (record->line != ABSENT)
        TEXTS_ADD(&names, "%s:%" PRIu64, file, record->line);
    else
        symbol_finder_name(sites->finder, path, record->identity, record->address, &names);
    if (!names.count)
        TEXTS_ADD(&names, "%s+0x%" PRIx64, file, record->function);
    return names;
}

static const struct site *intern(struct sites *sites, struct site site)
{
    const char *key = site.stack ? site.stack : site.name;
    struct named_site *named;
    HASH_FIND_PTR(sites->named, &key, named);
    if (!named) {
        site.id = HASH_COUNT(sites->named) + 1;
        named = heap_new(1, sizeof *named);
        named->key = key;
        named->site = arena_copy(&sites->model->sites, &site, sizeof site);
        HASH_ADD_PTR(sites->named, key, named);
    }
    return named->site;
}

void sites_define(struct sites *sites, const struct record_opencl_site *record)
{
    struct model *model = sites->model;
    if (!record->site || record->site > SITES_MAX || sites_find(sites, record->site))
        return;
    AUTO(texts_fini) struct texts names = names_of(sites, record);
    const struct site *caller = sites_find(sites, record->caller);
    AUTO_FREE char *stack = NULL;
    if (caller || (model->profile && model->profile->capture.stacks))
        EACH_ITEM (name, names)
            heap_append(&stack, "%s%s", stack ? SITE_SEPARATOR : "", *name);
    if (caller)
        heap_append(&stack, SITE_SEPARATOR "%s", caller->stack ? caller->stack : caller->name);
    while (sites->by_number.count <= record->site)
        LIST_APPEND(sites->by_number, NULL);
    sites->by_number.items[record->site] = intern(
        sites,
        (struct site){.name = model_text(model, span_of_text(names.items[0], STACK_BYTES_MAX)),
                      .stack = model_text_or_null(model, span_of_text(stack, STACK_BYTES_MAX))});
}
