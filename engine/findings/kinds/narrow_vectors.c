/* The runtime was built without vector instructions that the CPU has, and its products run there.
 * AVX-512 alone is no finding, since many CPUs gain little by it. */
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

/* docs/questions/time.md repeats these. The narrowest vectors have half the width of AVX2's. */
enum { PRODUCTS_PERCENT = 2, PRODUCTS_MIN_NS = 1000000, GAIN_DIVISOR = 2 };

static const char *missing_word(const struct identity *identity)
{
    static const char *const words[] = {"avx2", "dotprod"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (texts_include(&identity->cpu_offers, words[i]) &&
            !texts_include(&identity->runtime_uses, words[i]))
            return words[i];
    return NULL;
}

struct products {
    uint64_t time_ns; /* Without their share of what the system took from the runs. */
    uint64_t slowest_node_ns;
    const char *op; /* Of the slowest node. */
};

static void add_products(struct products *products, const struct model *model,
                         const struct graph_totals *sums)
{
    uint64_t time_ns = 0;
    for (size_t i = 0; i < sums->graph->nodes.count; i++) {
        const struct node *node = &sums->graph->nodes.items[i];
        if (!(node->traits & (OP_PRODUCT | OP_ATTENTION)) || node->device == ABSENT ||
            model->devices.items[node->device].kind != DEVICE_KIND_CPU ||
            sums->nodes[i].timing == TIMING_DEVICE)
            continue;
        time_ns += sums->nodes[i].time.time_ns;
        if (sums->nodes[i].time.time_ns > products->slowest_node_ns) {
            products->slowest_node_ns = sums->nodes[i].time.time_ns;
            products->op = node->op;
        }
    }
    double taken =
        percent_of(sums->hindrance.descheduled_ns + sums->hindrance.fault_ns, sums->time.time_ns) /
        100;
    products->time_ns += (uint64_t)((double)time_ns * fmax(0, 1 - taken));
}

static void find(struct findings *findings, const struct report *report)
{
    const struct identity *identity = &report->identity;
    const char *missing = missing_word(identity);
    struct products products = {0};
    EACH_ITEM (sums, report->totals->graphs)
        if (missing && (*sums)->pools.count)
            add_products(&products, report->model, *sums);
    uint64_t products_ns = products.time_ns;
    if (products_ns < PRODUCTS_MIN_NS ||
        percent_of(products_ns, report->totals->time_ns) < PRODUCTS_PERCENT)
        return;
    AUTO_FREE char *used = texts_join(&identity->runtime_uses);
    struct finding *finding =
        findings_add(findings, products_ns / GAIN_DIVISOR, report->totals->time_ns,
                     "Use a build for this CPU (ggml: -DGGML_NATIVE=ON, or "
                     "-DGGML_CPU_ALL_VARIANTS=ON for a package).");
    finding->message = heap_format("this CPU has %s, but the runtime uses %s%s; its products took "
                                   "%s, of which vectors twice as wide could save half",
                                   missing, used ? "only " : "no vector instructions",
                                   used ? used : "", show_time(products_ns).text);
    row_put_texts(&finding->evidence, "cpu_offers", &identity->cpu_offers);
    row_put_texts(&finding->evidence, "runtime_uses", &identity->runtime_uses);
    row_put(&finding->evidence, "cpu_library", value_text(report->model->setup.cpu_library));
    row_put(&finding->evidence, "op", value_text(products.op));
    row_put(&finding->evidence, "products_ns", value_ns(products_ns));
}

const struct finding_type finding_narrow_vectors = {
    .kind = "narrow_vectors", .needs_true_times = true, .find = find};
