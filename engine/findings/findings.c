#include "engine/findings/finding.h"

/* Where costs are equal, findings keep this order. */
#define FINDING_TYPES(ROW)         \
    ROW(finding_nan)               \
    ROW(finding_infinity)          \
    ROW(finding_failed_call)       \
    ROW(finding_hung_command)      \
    ROW(finding_died)              \
    ROW(finding_loss)              \
    ROW(finding_unseen)            \
    ROW(finding_fallback)          \
    ROW(finding_placement_changed) \
    ROW(finding_oversubscribed)    \
    ROW(finding_descheduled)       \
    ROW(finding_page_faults)       \
    ROW(finding_barrier_bound)     \
    ROW(finding_serial_nodes)      \
    ROW(finding_imbalance)         \
    ROW(finding_device_starved)    \
    ROW(finding_rebuild)           \
    ROW(finding_round_trip)        \
    ROW(finding_unused_upload)     \
    ROW(finding_repeated_upload)   \
    ROW(finding_transfer_bound)    \
    ROW(finding_host_bound)        \
    ROW(finding_slows_down)        \
    ROW(finding_slow_op)           \
    ROW(finding_narrow_vectors)    \
    ROW(finding_leak)              \
    ROW(finding_memory_peak)

#define DECLARE(type) extern const struct finding_type type;
#define ADDRESS(type) &(type),
FINDING_TYPES(DECLARE)
static const struct finding_type *const types[] = {FINDING_TYPES(ADDRESS)};

struct finding *findings_add(struct findings *findings, uint64_t cost_ns, uint64_t whole_ns,
                             const char *advice)
{
    LIST_APPEND(*findings,
                (struct finding){.advice = advice,
                                 .cost_ns = cost_ns,
                                 .share = percent_of(zero_if_absent(cost_ns), whole_ns)});
    return &findings->items[findings->count - 1];
}

bool findings_explain(const struct findings *findings, const void *part)
{
    EACH_ITEM (finding, *findings)
        if (finding->explains == part)
            return true;
    return false;
}

static size_t place_of(const struct finding_type *type)
{
    size_t place = 0;
    while (place + 1 < COUNT_OF(types) && types[place] != type)
        place++;
    return place;
}

/* Adding 1 turns an absent cost into the lowest. */
static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    if (!a->type->comes_first && !b->type->comes_first && a->cost_ns != b->cost_ns)
        return order_of(b->cost_ns + 1, a->cost_ns + 1);
    if (a->type->comes_first != b->type->comes_first)
        return b->type->comes_first - a->type->comes_first;
    return order_of(place_of(a->type), place_of(b->type));
}

struct findings findings_of(const struct report *report)
{
    struct findings findings = {0};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        size_t first = findings.count;
        if (!types[i]->needs_true_times ||
            !(report->totals->checked_runs || report->totals->experts.count))
            types[i]->find(&findings, report);
        for (; first < findings.count; first++)
            findings.items[first].type = types[i];
    }
    LIST_SORT(findings, compare_findings);
    return findings;
}

void findings_fini(struct findings *findings)
{
    EACH_ITEM (finding, *findings) {
        free(finding->message);
        row_fini(&finding->evidence);
    }
    free(findings->items);
}

void findings_fill(struct row *row, const struct table *table, size_t index)
{
    const struct finding *finding = TABLE_ITEM(struct finding, table, index);
    row_put(row, "kind", value_text(finding->type->kind));
    row_put(row, "message", value_text(finding->message));
    row_put(row, "advice", value_text(finding->advice));
    row_put(row, "cost_ns", value_ns(finding->cost_ns));
    row_put(row, "share",
            value_if(finding->cost_ns != ABSENT, value_real(UNIT_PERCENT, finding->share)));
    row_put(row, "evidence", value_row(&finding->evidence));
}
