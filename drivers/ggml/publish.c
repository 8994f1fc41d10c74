/* Publishes a run: whatever its family's definition still lacks, the changed shapes, the times. */
#include "drivers/ggml/recorder.h"
#include "lib/cpus.h"
#include "lib/graph/sampler.h"
#include "lib/pause.h"
#include "lib/session.h"

enum { STEPS_PER_PIECE = 128, NODES_PER_PIECE = 128, THREADS_PER_PIECE = 256 };

_Static_assert(STEPS_PER_PIECE *ROW_GGML_STEPS_STEPS_MAX < WIRE_RECORD_MAX - 64,
               "a piece must fit");
_Static_assert(NODES_PER_PIECE *(ROW_GGML_NODES_STATES_MAX + ROW_GGML_NODES_TIMES_MAX +
                                 ROW_GGML_NODES_STARTS_MAX) < WIRE_RECORD_MAX - 64,
               "a piece must fit");

_Static_assert(THREADS_PER_PIECE *ROW_GGML_THREADS_TIMES_MAX < WIRE_RECORD_MAX - 64,
               "a piece must fit");

static bool publish_definition(struct family *family, uint32_t epoch)
{
    if (definition_enter_epoch(&family->definition, epoch)) {
        family->buffer_keys.count = 0;
        sent_shapes_forget(&family->sent_shapes, 0, family->sent_shapes.hashes.count);
    }
    return definition_publish(&family->definition);
}

static uint64_t to_ns(uint64_t ticks, double ns_per_tick)
{
    return (int64_t)ticks > 0 ? (uint64_t)(int64_t)((double)(int64_t)ticks * ns_per_tick) : 0;
}

static void stage_steps(struct stage *stage, const struct run *run, uint32_t family, size_t first,
                        double ns_per_tick)
{
    uint8_t *rows = stage->rows.items, *end = rows;
    for (size_t i = first; i < first + STEPS_PER_PIECE && i < run->steps.count; i++) {
        const struct step *step = &run->steps.items[i];
        struct row_ggml_steps_steps row = {
            .kind = step->kind,
            .index = step->index,
            .start_ns = to_ns(step->start_ticks - run->start.ticks, ns_per_tick),
            .time_ns = step->end_ticks == ABSENT
                           ? ABSENT
                           : to_ns(step->end_ticks - step->start_ticks, ns_per_tick),
            .threads =
                step->kind == STEP_KIND_SPLIT ? run->splits.items[step->index].threads : ABSENT,
            .bytes = step->bytes,
        };
        end = row_ggml_steps_steps_put(end, &row);
    }
    STAGE_RECORD(stage, ggml_steps, .family = family, .steps = span_between(rows, end));
}

static void stage_nodes(struct stage *stage, const struct run *run, uint32_t family, size_t first,
                        double ns_per_tick)
{
    uint8_t *states = stage->rows.items, *states_end = states;
    uint8_t *times = states + (size_t)NODES_PER_PIECE * ROW_GGML_NODES_STATES_MAX,
            *times_end = times;
    uint8_t *starts = times + (size_t)NODES_PER_PIECE * ROW_GGML_NODES_TIMES_MAX,
            *starts_end = starts;
    uint64_t next_ticks = 0;
    for (size_t i = first; i < first + NODES_PER_PIECE && i < run->times.count; i++) {
        const struct node_time *time = &run->times.items[i];
        struct row_ggml_nodes_states state = {time->timing,
                                              time->threads_active ? time->threads_active : ABSENT};
        states_end = row_ggml_nodes_states_put(states_end, &state);
        if (time->timing != TIMING_HOOK && time->timing != TIMING_SERIALIZED)
            continue;
        if (time->start_ticks != next_ticks)
            starts_end = row_ggml_nodes_starts_put(
                starts_end, &(struct row_ggml_nodes_starts){
                                i, to_ns(time->start_ticks - run->start.ticks, ns_per_tick)});
        next_ticks = time->start_ticks + time->ticks;
        struct row_ggml_nodes_times row = {
            to_ns(time->ticks, ns_per_tick),
            time->threads_active ? to_ns(time->wait_ticks, ns_per_tick) : ABSENT};
        times_end = row_ggml_nodes_times_put(times_end, &row);
    }
    STAGE_RECORD(stage, ggml_nodes, .family = family, .first = first,
                 .states = span_between(states, states_end),
                 .times = span_between(times, times_end),
                 .starts = span_between(starts, starts_end));
}

static void stage_threads(struct stage *stage, const struct run *run, uint32_t family, size_t first,
                          double ns_per_tick)
{
    uint8_t *rows = stage->rows.items, *end = rows;
    for (size_t i = first; i < first + THREADS_PER_PIECE && i < run->thread_times.count; i++) {
        const struct thread_time *time = &run->thread_times.items[i];
        struct row_ggml_threads_times row = {time->node, time->thread,
                                             to_ns(time->busy_ticks, ns_per_tick)};
        end = row_ggml_threads_times_put(end, &row);
    }
    STAGE_RECORD(stage, ggml_threads, .family = family, .times = span_between(rows, end));
}

static size_t pieces_for(size_t count, size_t per_piece)
{
    return (count + per_piece - 1) / per_piece;
}

/* Returns why the run was lost, or LOSS_UNKNOWN if it was not. */
static enum loss publish(struct recorder *recorder)
{
    const struct run *run = &recorder->run;
    struct stage *stage = &recorder->stage;
    uint64_t time_ns;
    struct usage end = usage_now(); /* A preemption in it is the run's doing. */
    double ns_per_tick = clock_scale_since(run->start, &time_ns);
    pause_begin(&end, true);
    recorder->end_usage = end;
    recorder->end_thread = session_thread();
    struct hindrance hindrance = hindrance_of(run, &end, &recorder->delays, ns_per_tick);

    struct family *last = recorder->last_family;
    enum steadiness steadiness = steady_judge(&recorder->steady, run);
    bool trusted = last && steadiness == STEADY_TRUSTED;
    recorder->last_family = NULL;
    if (run->out_of_memory)
        return LOSS_HOST_LIMIT;
    struct family *family = trusted ? last : family_find(&recorder->families, run);
    if (!family)
        return LOSS_HOST_LIMIT;

    enum batch batch = recorder->last_batch =
        trusted ? recorder->last_batch : family_batch(family, run);
    uint64_t is_batched_decode = batch == BATCH_BATCH && run->tokens.sequences != ABSENT &&
                                 run->tokens.sequences == run->tokens.count;
    bool wanted = sampler_wants_run(family->content + 2 * (batch + is_batched_decode), run->epoch);
    if (!trusted && (!publish_definition(family, run->epoch) ||
                     (wanted && !shapes_publish(&recorder->shapes, family, run))))
        return LOSS_RING_FULL;
    if (last && steadiness == STEADY_TO_BE_CHECKED &&
        (family != last || (wanted && recorder->shapes.changed)))
        steady_distrust();
    if (trusted || wanted)
        recorder->last_family = family;

    size_t steps = wanted ? pieces_for(run->steps.count, STEPS_PER_PIECE) : 0;
    size_t nodes = wanted ? pieces_for(run->times.count, NODES_PER_PIECE) : 0;
    size_t threads = wanted ? pieces_for(run->thread_times.count, THREADS_PER_PIECE) : 0;
    cpus_note_caller();
    stage_clear(stage);
    if (!stage_rows(stage, WIRE_RECORD_MAX))
        return LOSS_HOST_LIMIT;
    STAGE_RECORD(stage, ggml_run, .family = family->number, .batch = batch,
                 .pieces = steps + nodes + threads, .thread = session_thread(),
                 .start_ns = run->start.ns, .time_ns = wanted ? time_ns : ABSENT,
                 .commands = atomic_load(&run->commands), .cpus = cpus_allowed(),
                 .cpu_quota = cpus_quota(), .checked_nodes = run->check.nodes, .run = run->id,
                 .tokens = run->tokens.count, .sequences = run->tokens.sequences,
                 .host_ns = run->host_ns, .descheduled_ns = hindrance.descheduled_ns,
                 .faults = hindrance.faults, .major_faults = hindrance.major_faults,
                 .fault_ns = hindrance.fault_ns, .spans = run->span_count,
                 .launches = atomic_load(&run->launches));
    for (size_t i = 0; i < steps; i++)
        stage_steps(stage, run, family->number, i * STEPS_PER_PIECE, ns_per_tick);
    for (size_t i = 0; i < nodes; i++)
        stage_nodes(stage, run, family->number, i * NODES_PER_PIECE, ns_per_tick);
    for (size_t i = 0; i < threads; i++)
        stage_threads(stage, run, family->number, i * THREADS_PER_PIECE, ns_per_tick);
    check_stage(run, family->number, stage);
    stage_append(stage, wanted ? stage_span(&run->experts.records) : (struct span){0});
    if (stage->failed || run->spans.failed)
        return LOSS_HOST_LIMIT;
    if (rings_publish_work(run->epoch, stage_span(stage)) < stage->bytes.count)
        return LOSS_RING_FULL;
    if (wanted && run->spans.bytes.count)
        rings_publish(run->epoch, stage_span(&run->spans));
    return LOSS_UNKNOWN;
}

void recorder_publish(struct recorder *recorder)
{
    enum loss cause = publish(recorder);
    if (cause != LOSS_UNKNOWN)
        rings_lose(cause);
}
