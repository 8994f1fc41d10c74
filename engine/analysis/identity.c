#include "engine/analysis/identity.h"

#include "engine/base/scope.h"

#include <inttypes.h>

enum { TEXTS_MAX = 64 };

bool texts_include(const struct texts *texts, const char *text)
{
    EACH_ITEM (known, *texts)
        if (strcmp(*known, text) == 0)
            return true;
    return false;
}

char *texts_join(const struct texts *texts)
{
    char *all = NULL;
    EACH_ITEM (text, *texts)
        heap_append(&all, "%s%s", all ? ", " : "", *text);
    return all;
}

static void add(struct texts *texts, const char *text)
{
    if (text && *text && texts->count < TEXTS_MAX && !texts_include(texts, text))
        LIST_APPEND(*texts, heap_text(text));
}

static void add_words(struct texts *texts, const char *words)
{
    AUTO_FREE char *copy = heap_text(words ? words : "");
    for (char *rest = copy; rest;)
        add(texts, strsep(&rest, " "));
}

/* Norms and biases are always floating, so only the weights of products tell a quantisation. */
static void add_graph(struct identity *identity, const struct model *model,
                      const struct graph_totals *sums)
{
    const struct graph *graph = sums->graph;
    add(&identity->models, graph->model);
    EACH_ITEM (split, graph->splits)
        add(&identity->devices, model_device_name(model, split->device));
    EACH_ITEM (node, graph->nodes) {
        const struct operand *first =
            node_is_product(node) ? &graph->operands.items[product_weights(graph, node)] : NULL;
        if (first && first->role == ROLE_CONSTANT)
            add(&identity->weight_types, first->type);
    }
    EACH_ITEM (pool, sums->pools) {
        AUTO_FREE char *threads = heap_format("%" PRIu64, pool->threads);
        add(&identity->threads, threads);
    }
}

struct identity identity_of(const struct totals *totals, const char *model)
{
    struct identity identity = {0};
    EACH_ITEM (sums, totals->graphs)
        if ((*sums)->runs && (!model || (*sums)->graph->model == model))
            add_graph(&identity, totals->model, *sums);
    add_words(&identity.cpu_offers, totals->model->setup.cpu_offers);
    add_words(&identity.runtime_uses, totals->model->setup.runtime_uses);
    return identity;
}

void identity_fini(struct identity *identity)
{
    struct texts *const lists[] = {&identity->models,       &identity->weight_types,
                                   &identity->devices,      &identity->cpu_offers,
                                   &identity->runtime_uses, &identity->threads};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        texts_fini(lists[i]);
}
