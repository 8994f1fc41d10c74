#include "daemon/opencl_account.h"

#include "engine/base/clocks.h"

struct told_account {
    uint64_t counts[CALL_COUNT], ticks[CALL_COUNT], alive[OBJECT_KIND_COUNT];
    uint64_t waiting_since_ns;
};

/* The processor's counter is the same for all processes, so its rate is measured here. */
static double counter_tick_ns(void)
{
#ifdef __x86_64__
    static uint64_t first_ns, first_ticks;
    enum { MEASURED_NS_MIN = 100000 };
    if (!first_ns) {
        first_ns = monotonic_ns();
        first_ticks = __builtin_ia32_rdtsc();
    }
    while (monotonic_ns() - first_ns < MEASURED_NS_MIN)
        continue;
    return (double)(monotonic_ns() - first_ns) / (double)(__builtin_ia32_rdtsc() - first_ticks);
#else
    return 1;
#endif
}

static uint64_t whole_ns(double time_ns)
{
    return time_ns < (double)INT64_MAX ? (uint64_t)time_ns : INT64_MAX;
}

static void pass_on_calls(struct told_account *told, const struct opencl_account *account,
                          struct recording *recording)
{
    double tick_ns = account->tick_kind == TICKS_OF_COUNTER ? counter_tick_ns() : 1;
    for (unsigned call = CALL_NONE + 1; call < CALL_COUNT; call++) {
        uint64_t count = 0, ticks = 0;
        for (size_t row = 0; row < CALL_ROWS; row++) {
            count += account->calls[row][call].count;
            ticks += account->calls[row][call].ticks;
        }
        bool is_sampled = call == CALL_clSetKernelArg;
        if (is_sampled)
            ticks = whole_ns((double)ticks * (double)count /
                             (double)greatest_of(account->timed_arguments, 1));
        if (count <= told->counts[call])
            continue;
        if (recording)
            RECORDING_ADD(
                recording, opencl_calls, .call = span_of_text(opencl_call_name(call), SIZE_MAX),
                .count = count - told->counts[call],
                .time_ns = whole_ns((double)excess_of(ticks, told->ticks[call]) * tick_ns),
                .is_sampled = is_sampled);
        told->counts[call] = count;
        told->ticks[call] = greatest_of(ticks, told->ticks[call]);
    }
}

static void pass_on_alive(struct told_account *told, const struct opencl_account *account,
                          struct recording *recording, bool is_due)
{
    uint8_t rows[OBJECT_KIND_COUNT * ROW_OPENCL_ALIVE_OBJECTS_MAX], *end = rows;
    for (unsigned kind = 0; kind < OBJECT_KIND_COUNT; kind++) {
        uint64_t count = account->alive[kind];
        is_due |= count != told->alive[kind];
        told->alive[kind] = count;
        end = row_opencl_alive_objects_put(
            end, &(struct row_opencl_alive_objects){.kind = kind, .count = count});
    }
    if (is_due && recording)
        RECORDING_ADD(recording, opencl_alive, .objects = span_between(rows, end));
}

static void pass_on_unreturned(struct told_account *told, const struct ring_header *header,
                               struct recording *recording, bool has_died)
{
    uint64_t since_ns = header->blocked_since_ns,
             kernel = has_died ? header->opencl.first_launch : 0;
    unsigned call = header->opencl.waiting_call;
    if (!call || (!has_died && excess_of(monotonic_ns(), since_ns) < SECOND_NS))
        since_ns = 0;
    call = since_ns ? call : kernel ? CALL_clEnqueueNDRangeKernel : CALL_NONE;
    if (recording && (since_ns != told->waiting_since_ns || kernel))
        RECORDING_ADD(recording, opencl_unreturned,
                      .call = span_of_text(opencl_call_name(call), SIZE_MAX),
                      .since_ns = absent_if_zero(since_ns), .kernel = kernel);
    told->waiting_since_ns = since_ns;
}

void opencl_account_pass_on(struct told_account **told, const struct ring_header *untrusted,
                            struct recording *recording, bool has_died)
{
    const struct opencl_account *account = &untrusted->opencl;
    if (account->tick_kind == TICKS_UNUSED)
        return;
    if (recording && (account->has_failed || (has_died && account->first_launch)))
        recording_keep(recording);
    /* Until there is a file, records would pile up and make one. */
    if (recording && !recording->file.number)
        return;
    bool is_first = !*told;
    *told = *told ? *told : heap_new(1, sizeof **told);
    pass_on_calls(*told, account, recording);
    pass_on_alive(*told, account, recording, is_first);
    pass_on_unreturned(*told, untrusted, recording, has_died);
}
