#include "drivers/ggml/experts.h"

#include "drivers/ggml/placement.h"
#include "drivers/ggml/run.h"
#include "lib/session.h"

#include <stdlib.h>

enum { WEIGHTS = 0, CHOICE = 2, EXPERTS_MAX = 1024 };

bool experts_are_wanted(void)
{
    return atomic_load_explicit(&session_counts_experts, memory_order_relaxed);
}

/* NULL if they cannot be read. */
static const uint8_t *bytes_of(struct run *run, const struct tensor *tensor)
{
    const struct library *library = run->library;
    size_t bytes = library->call.nbytes(tensor);
    if (placement_is_host_memory(library, tensor))
        return read_pointer(tensor, library->at.data);
    if (!bytes || !library->call.backend_tensor_get || !ARRAY_RESIZE(run->experts.choice, bytes))
        return NULL;
    library->call.backend_tensor_get(tensor, run->experts.choice.items, 0, bytes);
    return run->experts.choice.items;
}

static void stage_counts(struct run *run, size_t node, const uint64_t *counts, size_t experts)
{
    struct stage *stage = &run->experts.records;
    uint8_t *rows = stage_rows(stage, experts * ROW_GGML_EXPERTS_COUNTS_MAX), *end = rows;
    for (size_t i = 0; rows && i < experts; i++)
        end = row_ggml_experts_counts_put(end, &(struct row_ggml_experts_counts){counts[i]});
    if (rows)
        STAGE_RECORD(stage, ggml_experts, .run = run->id, .node = node,
                     .counts = span_between(rows, end));
}

void experts_count(struct run *run, size_t node)
{
    const struct library *library = run->library;
    const struct tensor *product = run->nodes.items[node], *const *sources =
                                                               tensor_sources(library, product);
    if (!experts_are_wanted() || strcmp(library->call.op_desc(product), "MUL_MAT_ID") != 0 ||
        !sources[CHOICE] || sources[CHOICE] == run->experts.last_choice)
        return;
    run->experts.last_choice = sources[CHOICE];
    const uint64_t *sizes = tensor_sizes(library, sources[CHOICE]), *strides = sizes + DIMENSIONS,
                   experts = tensor_sizes(library, sources[WEIGHTS])[2];
    const uint8_t *choice =
        experts && experts <= EXPERTS_MAX ? bytes_of(run, sources[CHOICE]) : NULL;
    uint64_t *counts = choice ? calloc(experts, sizeof *counts) : NULL;
    if (!counts)
        return;
    for (size_t token = 0; token < sizes[1]; token++) {
        for (size_t i = 0; i < sizes[0]; i++) {
            uint32_t expert = read_u32(choice, token * strides[1] + i * strides[0]);
            if (expert < experts)
                counts[expert]++;
        }
    }
    stage_counts(run, node, counts, experts);
    free(counts);
}
