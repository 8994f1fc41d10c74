#include "drivers/ggml/check.h"

#include "drivers/ggml/run.h"
#include "lib/consent.h"
#include "lib/session.h"

bool check_is_wanted(void)
{
    return atomic_load_explicit(&session_checks_values, memory_order_relaxed);
}

/* SET_ROWS gives the whole cache as its result, with the rows that nothing has written yet. */
static bool is_to_be_read(const struct run *run, size_t index)
{
    const struct library *library = run->library;
    const struct tensor *node = run->nodes.items[index];
    return check_is_wanted() && !run->check.nan.is_found && scan_is_floating(library, node) &&
           tensor_is_selected(library, node) &&
           strcmp(library->call.op_desc(node), "SET_ROWS") != 0;
}

static bool overlap(const struct library *library, const struct tensor *a, const struct tensor *b)
{
    uintptr_t a_start = (uintptr_t)read_pointer(a, library->at.data);
    uintptr_t b_start = (uintptr_t)read_pointer(b, library->at.data);
    return a_start < b_start + library->call.nbytes(b) &&
           b_start < a_start + library->call.nbytes(a);
}

static size_t source_count(const struct library *library)
{
    return library->at.source_count < SOURCES_MAX ? library->at.source_count : SOURCES_MAX;
}

/* NULL for none. A copy names its own result as a source. */
static const struct tensor *source_of(const struct library *library, const struct tensor *node,
                                      size_t position)
{
    bool is_target = position == 1 && strcmp(library->call.op_desc(node), "CPY") == 0;
    return is_target ? NULL : tensor_sources(library, node)[position];
}

void check_before(struct run *run, size_t index, bool on_device)
{
    const struct library *library = run->library;
    const struct tensor *node = run->nodes.items[index];
    for (size_t i = 0; i < source_count(library) && is_to_be_read(run, index); i++) {
        const struct tensor *source = source_of(library, node, i);
        if (source && overlap(library, source, node))
            KEEPING_ERRNO(run->check.overwritten[i] =
                              scan_tensor(library, source, on_device, &run->check.room));
    }
}

static void read_result(struct run *run, size_t index, bool on_device)
{
    const struct library *library = run->library;
    const struct tensor *node = run->nodes.items[index];
    struct check *check = &run->check;
    struct scan result = scan_tensor(library, node, on_device, &check->room);
    check->nodes += result.elements != ABSENT;
    struct suspect *suspect = result.nans ? &check->nan : &check->infinity;
    if ((!result.nans && !result.infinities) || suspect->is_found)
        return;
    *suspect = (struct suspect){index, true, result};
    for (size_t i = 0; i < source_count(library); i++) {
        const struct tensor *source = source_of(library, node, i);
        suspect->inputs[i] = !source ? (struct scan){ABSENT}
                             : overlap(library, source, node)
                                 ? check->overwritten[i]
                                 : scan_tensor(library, source, on_device, &check->room);
    }
}

void check_after(struct run *run, size_t node, bool on_device)
{
    if (is_to_be_read(run, node))
        KEEPING_ERRNO(read_result(run, node, on_device));
}

/* The range of one token's index is that token, so ranges count as contents. */
static uint8_t *put_row(uint8_t *end, uint64_t input, const struct scan *scan)
{
    if (scan->elements == ABSENT)
        return end;
    bool has_range = scan->min <= scan->max && consent_allows(CONSENT_CONTENTS);
    struct row_ggml_values_tensors row = {input,
                                          scan->elements,
                                          scan->nans,
                                          scan->infinities,
                                          scan->negative_infinities,
                                          has_range ? read_u32(&scan->min, 0) : ABSENT,
                                          has_range ? read_u32(&scan->max, 0) : ABSENT};
    return row_ggml_values_tensors_put(end, &row);
}

static void stage_suspect(const struct run *run, const struct suspect *suspect, uint32_t family,
                          struct stage *stage)
{
    uint8_t *rows = suspect->is_found
                        ? stage_rows(stage, (SOURCES_MAX + 1UL) * ROW_GGML_VALUES_TENSORS_MAX)
                        : NULL;
    if (!rows)
        return;
    uint8_t *end = put_row(rows, ABSENT, &suspect->result);
    for (size_t i = 0; i < source_count(run->library); i++)
        end = put_row(end, i, &suspect->inputs[i]);
    STAGE_RECORD(stage, ggml_values, .family = family, .run = run->id, .node = suspect->node,
                 .tensors = span_between(rows, end));
}

void check_stage(const struct run *run, uint32_t family, struct stage *stage)
{
    stage_suspect(run, &run->check.infinity, family, stage);
    stage_suspect(run, &run->check.nan, family, stage);
}
