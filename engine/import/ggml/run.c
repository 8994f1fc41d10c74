/* Puts a run together from its records. */
#include "engine/import/ggml/family.h"

enum { THREADS_MAX = 512, ROWS_MAX = 1 << 23 /* of threads' times or of waits, in one run */ };

/* In a run without spans, an asynchronous split lasts from its call until the wait for it ends. */
static void take_wait(struct run *run, size_t index, enum step_kind kind, struct interval wait)
{
    struct split_run *split = &run->splits[index];
    uint64_t end_ns = wait.start_ns + wait.time_ns;
    add_if_present(&split->wait_ns, wait.time_ns);
    split->is_outstanding = false;
    split->is_end_unknown |= kind == STEP_KIND_WAIT_END_UNKNOWN || end_ns < split->submitted_ns;
    add_if_present(&split->at.time_ns, end_ns - split->submitted_ns);
    if (split->is_end_unknown)
        split->at.time_ns = ABSENT;
    if (run->waits.count < ROWS_MAX)
        LIST_APPEND(run->waits, wait);
}

/* One wait ends all splits that are queued on a device, and is recorded for the latest. */
static void take_split_call(struct run *run, const struct family *family, size_t index,
                            struct interval call, uint64_t threads)
{
    struct split_run *split = &run->splits[index];
    split->has_spans = family->splits.items[index].asynchronous && family->record.spans != ABSENT;
    run->has_queued_work |= family->splits.items[index].asynchronous;
    if (split->has_spans)
        return;
    split->at.start_ns = least_of(split->at.start_ns, call.start_ns);
    split->submitted_ns = call.start_ns;
    split->threads = threads;
    if (!family->splits.items[index].asynchronous) {
        add_if_present(&split->at.time_ns, call.time_ns);
        split->wait_ns = 0;
        return;
    }
    for (size_t earlier = index; earlier-- > 0;) {
        if (family->splits.items[earlier].device == family->splits.items[index].device) {
            run->splits[earlier].is_outstanding = false;
            break;
        }
    }
    split->is_outstanding = true;
}

/* A copy can be made in parts. */
static void add_part(struct node_run *copy, struct interval at)
{
    if (at.time_ns == ABSENT)
        return;
    copy->at.start_ns = least_of(copy->at.start_ns, at.start_ns);
    add_if_present(&copy->at.time_ns, at.time_ns);
    copy->timing = TIMING_HOOK;
}

static void take_steps(struct run *run, const struct family *family, struct span rows)
{
    for (struct row_ggml_steps_steps step; row_ggml_steps_steps_next(&rows, &step);) {
        struct interval at = {.start_ns = run->at.start_ns + step.start_ns,
                              .time_ns = step.time_ns};
        if (step.kind == STEP_KIND_COPY && step.index < family->copies.count) {
            struct node_run *copy = &run->nodes[family->claimed.nodes + step.index];
            add_if_present(&copy->copied_bytes, step.bytes);
            add_part(copy, at);
        }
        if (step.kind == STEP_KIND_COPY || step.index >= family->splits.count ||
            step.time_ns == ABSENT)
            continue;
        if (step.kind == STEP_KIND_SPLIT)
            take_split_call(run, family, step.index, at, step.threads);
        else if (step.kind == STEP_KIND_WAIT || step.kind == STEP_KIND_WAIT_END_UNKNOWN)
            take_wait(run, step.index, step.kind, at);
    }
}

/* Most of a replay's time is spent here. Apart from its caller, it has all registers to itself. */
static __attribute__((noinline)) void take_nodes(struct run *run, size_t node_count,
                                                 const struct record_ggml_nodes *record)
{
    struct span states = record->states, rows = record->times;
    struct node_run *nodes = run->nodes;
    struct row_ggml_nodes_states state;
    for (uint64_t i = record->first; i < node_count; i++) {
        struct node_run *node = &nodes[i];
        if (__builtin_expect(
                states.size >= 2 && states.data[0] < TIMING_COUNT && states.data[1] < 0x80, 1)) {
            state = (struct row_ggml_nodes_states){states.data[0], states.data[1] - 1ULL};
            span_skip(&states, 2);
        } else if (!row_ggml_nodes_states_next(&states, &state)) {
            return;
        }
        if (state.timing == TIMING_HOOK || state.timing == TIMING_SERIALIZED) {
            struct row_ggml_nodes_times times;
            if (!row_ggml_nodes_times_next(&rows, &times))
                return;
            node->at.time_ns = times.time_ns;
            node->wait_ns = times.wait_ns;
            node->threads_active = (uint32_t)zero_if_absent(state.threads_active);
        } else if (state.timing != TIMING_DEVICE && state.timing != TIMING_FUSED) {
            continue;
        }
        node->timing = (uint8_t)state.timing;
    }
}

static void take_threads(struct run *run, size_t node_count, struct span rows)
{
    for (struct row_ggml_threads_times row; row_ggml_threads_times_next(&rows, &row);)
        if (run->threads.count < ROWS_MAX && row.node < node_count && row.thread < THREADS_MAX)
            LIST_APPEND(run->threads, (struct thread_run){.node = row.node,
                                                          .thread = row.thread,
                                                          .busy_ns = row.busy_ns});
}

/* The kernel's time is also that of other calls, so no fault is given more than one can take. */
static uint64_t fault_ns_of(const struct record_ggml_run *record)
{
    const uint64_t minor_max_ns = 100000, major_max_ns = 20000000;
    return record->fault_ns == ABSENT
               ? ABSENT
               : least_of(least_of(record->fault_ns, record->time_ns),
                          zero_if_absent(record->faults) * minor_max_ns +
                              zero_if_absent(record->major_faults) * major_max_ns);
}

static void take_starts(struct run *run, size_t node_count, struct span rows)
{
    for (struct row_ggml_nodes_starts row; row_ggml_nodes_starts_next(&rows, &row);)
        if (row.node < node_count && run->nodes[row.node].at.time_ns != ABSENT)
            run->nodes[row.node].at.start_ns = run->at.start_ns + row.start_ns;
}

/* If the last run is still not whole, the host has counted it as dropped. */
static void begin_run(struct ggml_importer *importer, struct family *family,
                      const struct record_ggml_run *record)
{
    struct run_assembler *assembler = importer->import->assembler;
    run_assembler_discard(assembler, family->run);
    family->run = NULL;
    family->record = *record;
    family->record.run = record->run == ABSENT ? record->start_ns : record->run;
    family->pieces_missing = record->pieces;
    import_note_time(importer->import, record->start_ns);
    struct graph_entry *entry =
        record->time_ns == ABSENT ? NULL : family_graph(importer, family, run_class_of(record));
    if (!entry)
        return;
    struct run *run = family->run = run_assembler_begin(assembler, entry, family->shapes);
    run->thread = record->thread;
    run->at = (struct interval){.start_ns = record->start_ns, .time_ns = record->time_ns};
    run->tokens = record->tokens;
    run->sequences = record->sequences;
    run->kv_length = record->tokens == ABSENT ? ABSENT : family_kv_length(family);
    run->host_ns = record->host_ns;
    run->descheduled_ns = record->descheduled_ns == ABSENT
                              ? ABSENT
                              : least_of(record->descheduled_ns, record->time_ns);
    run->faults = record->faults;
    run->major_faults = record->major_faults;
    run->fault_ns = fault_ns_of(record);
    run->cpus = record->cpus;
    run->cpu_quota = record->cpu_quota;
    run->is_checked = record->checked_nodes != 0;
}

static void end_run(struct ggml_importer *importer, struct family *family)
{
    struct import *import = importer->import;
    const struct record_ggml_run *record = &family->record;
    contents_give(importer, family);
    importer->last_family = record->family;
    if (family->run) {
        family_report_memory(importer, family);
        run_assembler_add(import->assembler, family->run, record->run,
                          (struct run_parts){.commands = record->commands,
                                             .launches = record->launches,
                                             .spans = zero_if_absent(record->spans)});
        family->run = NULL;
        return;
    }
    if (record->time_ns == ABSENT)
        family_skip_run(importer, family);
    else
        import_lose(import, LOSS_MODEL_LIMIT, 1);
    run_assembler_skip(import->assembler, record->run, record->commands + record->launches);
}

void family_take_run(struct ggml_importer *importer, struct family *family,
                     const struct record *record)
{
    if (record->type == RECORD_GGML_RUN) {
        begin_run(importer, family, &record->ggml_run);
    } else if (!family->pieces_missing) {
        return;
    } else {
        if (family->run && record->type == RECORD_GGML_STEPS)
            take_steps(family->run, family, record->ggml_steps.steps);
        else if (family->run && record->type == RECORD_GGML_THREADS)
            take_threads(family->run, family->claimed.nodes, record->ggml_threads.times);
        else if (family->run) {
            take_nodes(family->run, family->claimed.nodes, &record->ggml_nodes);
            take_starts(family->run, family->claimed.nodes, record->ggml_nodes.starts);
        }
        family->pieces_missing--;
    }
    if (!family->pieces_missing)
        end_run(importer, family);
}

/* The run lasts until its last split does. If that end is not known, only the wait is added. */
void ggml_take_late_wait(struct import *import, const struct record_ggml_wait *wait)
{
    struct run *run = run_assembler_find(import->assembler, wait->run);
    if (!run || wait->split >= run->graph->splits.count ||
        (wait->kind != STEP_KIND_WAIT && wait->kind != STEP_KIND_WAIT_END_UNKNOWN))
        return;
    take_wait(run, wait->split, wait->kind,
              (struct interval){.start_ns = wait->start_ns, .time_ns = wait->time_ns});
    if (wait->kind == STEP_KIND_WAIT_END_UNKNOWN)
        run->at.time_ns += wait->time_ns;
    else
        run_last_until(run, wait->start_ns + wait->time_ns);
    run_assembler_update(import->assembler, run);
}

/* An eval callback cuts a split into pieces. It has a time only if all of them have. */
static void take_split_span(struct split_run *split, enum span_kind kind, struct interval at)
{
    split->is_shared |= kind == SPAN_KIND_SHARED_SPLIT;
    split->is_end_unknown |= at.time_ns == ABSENT || split->is_shared;
    split->at.start_ns = least_of(split->at.start_ns, at.start_ns);
    add_if_present(&split->at.time_ns, at.time_ns);
    if (split->is_end_unknown)
        split->at = INTERVAL_ABSENT;
}

/* Copies come after the other nodes. ABSENT if there is no such copy. */
static uint64_t node_of_copy(const struct graph *graph, uint64_t copy)
{
    size_t first = graph->nodes.count;
    while (first && graph->nodes.items[first - 1].inserted)
        first--;
    return copy < graph->nodes.count - first ? first + copy : ABSENT;
}

static void add_span(struct run *run, const struct record_ggml_span *record, struct interval at)
{
    bool is_copy = record->kind == SPAN_KIND_COPY;
    struct device_span span = {.kind = is_copy ? DEVICE_SPAN_TRANSFER : DEVICE_SPAN_COMPUTE,
                               .device = run->graph->splits.items[record->split].device,
                               .split = record->split,
                               .node = is_copy ? node_of_copy(run->graph, record->copy) : ABSENT,
                               .at = at,
                               .earlier_splits = record->earlier_splits};
    if (is_copy && span.node == ABSENT)
        return;
    if (is_copy) {
        run->nodes[span.node].has_spans = true;
        add_part(&run->nodes[span.node], at);
    } else {
        take_split_span(&run->splits[span.split], record->kind, at);
    }
    if (at.time_ns != ABSENT && span.device != ABSENT)
        LIST_APPEND(run->spans, span);
    if (record->end_ns != ABSENT)
        run_last_until(run, record->end_ns);
}

void ggml_take_span(struct import *import, const struct record_ggml_span *record)
{
    struct run *run = run_assembler_find(import->assembler, record->run);
    if (!run)
        return;
    struct interval at = INTERVAL_ABSENT;
    if (record->end_ns != ABSENT && record->time_ns <= record->end_ns)
        at = (struct interval){.start_ns = record->end_ns - record->time_ns,
                               .time_ns = record->time_ns};
    bool has_split = record->split < run->graph->splits.count;
    if (record->kind != SPAN_KIND_WAIT) {
        if (has_split)
            add_span(run, record, at);
        run_assembler_take_span(import->assembler, run);
    } else if (has_split && run->waits.count < ROWS_MAX) {
        add_if_present(&run->splits[record->split].wait_ns, at.time_ns);
        LIST_APPEND(run->waits, at);
    }
}
