/* A graph's passing values need much memory, compared with its weights and state. */
#include "engine/analysis/parts.h"
#include "engine/base/scope.h"
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

/* docs/questions/memory.md repeats these. */
enum { PEAK_PERCENT = 25, PEAK_MIN_BYTES = 64 << 20 };

static void find(struct findings *findings, const struct report *report)
{
    const struct memory_use *highest = report->memory.items;
    if (!report->memory.count || highest->peak_bytes < PEAK_MIN_BYTES)
        return;
    uint64_t held_bytes = memory_held_bytes(report->totals, highest->sums);
    if (percent_of(highest->peak_bytes, held_bytes) < PEAK_PERCENT)
        return;
    AUTO_FREE uint8_t *transformer_parts = parts_find(highest->sums->graph);
    struct finding *finding = findings_add(
        findings, ABSENT, 0,
        transformer_parts
            ? "Try a smaller batch or context, or flash attention (llama.cpp: -ub, -fa)."
            : "Try a smaller batch, or smaller inputs.");
    finding->message = heap_format(
        "%s needs %s for intermediate tensors, besides %s of weights and state; the largest is %s",
        words_for_graph(highest->sums->graph).text, show_bytes(highest->peak_bytes).text,
        show_bytes(held_bytes).text, words_for_tensor(highest->sums, highest->alive.items).text);
    put_memory_use(&finding->evidence, report, highest);
}

const struct finding_type finding_memory_peak = {.kind = "memory_peak", .find = find};
