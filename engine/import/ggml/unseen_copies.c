/* In a build whose scheduler copies without passing a hook, the copies still show in the graph: the
 * scheduler names each "BACKEND#source#turn", and puts it in its source's place. They get nodes
 * without a time. Names repeat, so a source is linked only if just one tensor can be it. */
#include "engine/base/scope.h"
#include "engine/import/ggml/family.h"

/* Each needs a search through the tensors. */
enum { UNSEEN_COPIES_MAX = 4096 };

/* The source's name within a copy's; empty if this is no copy for the device. */
static struct span source_name(const char *name, const char *device)
{
    size_t length = strlen(device);
    const char *last = strrchr(name, '#');
    if (strncmp(name, device, length) != 0 || name[length] != '#' || last == name + length)
        return (struct span){0};
    return span_between((const uint8_t *)name + length + 1, (const uint8_t *)last);
}

static uint64_t find_source(const struct family *family, struct span name, size_t before_node)
{
    uint64_t found = ABSENT;
    for (size_t i = 0; i < family->tensors.count; i++) {
        const char *other = family->tensors.items[i].name;
        if ((i >= before_node && i < family->claimed.nodes) ||
            strncmp(other, (const char *)name.data, name.size) != 0 || other[name.size])
            continue;
        if (found != ABSENT)
            return ABSENT;
        found = i;
    }
    return found;
}

static void add_for_split(const struct model *model, struct family *family, size_t index,
                          bool *is_known)
{
    const struct family_split *split = &family->splits.items[index];
    for (size_t node = split->first; split->device != ABSENT && node < split->first + split->count;
         node++) {
        const struct tensor *tensor = &family->tensors.items[node];
        for (size_t i = 0; !tensor->is_unselected && i < tensor->source_count; i++) {
            uint64_t leaf = family->sources.items[tensor->first_source + i];
            if (leaf == ABSENT || leaf < family->claimed.nodes || is_known[leaf])
                continue;
            is_known[leaf] = true;
            struct span name = source_name(family->tensors.items[leaf].name,
                                           model->devices.items[split->device].name);
            if (name.size && family->copies.count - family->claimed.copies < UNSEEN_COPIES_MAX)
                LIST_APPEND(family->copies, (struct record_ggml_copy){
                                                .split = index,
                                                .source = find_source(family, name, split->first),
                                                .target = leaf});
        }
    }
}

void family_add_unseen_copies(const struct model *model, struct family *family)
{
    AUTO_FREE bool *is_known = heap_new(family->tensors.count, sizeof *is_known);
    EACH_ITEM (copy, family->copies)
        is_known[copy->target] = true;
    for (size_t i = 0; i < family->splits.count; i++)
        add_for_split(model, family, i, is_known);
}
