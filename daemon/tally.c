#include "daemon/tally.h"

#include "daemon/store.h"
#include "engine/base/scope.h"

void tally_init(struct tally *tally, struct metrics *metrics, const struct process *process,
                const char *folder)
{
    *tally = (struct tally){.process = process, .folder = folder, .history_fd = -1};
    metrics_source_init(&tally->metrics, metrics, process->program);
}

void tally_fini(struct tally *tally)
{
    metrics_source_fini(&tally->metrics);
    scope_close(&tally->history_fd);
    free(tally->held.items);
}

void tally_hold(struct tally *tally, struct span record)
{
    LIST_EXTEND(tally->held, record.data, record.size);
}

static int open_history(struct tally *tally, uint64_t minute)
{
    const struct process *process = tally->process;
    AUTO_FREE char *path = heap_format("%s/" HISTORY_FILE, tally->folder);
    tally->head =
        (struct history_head){.pid = process->pid,
                              .started_realtime_ns = process->start_ns == ABSENT
                                                         ? ABSENT
                                                         : clock_read_ns(CLOCK_REALTIME) -
                                                               (monotonic_ns() - process->start_ns),
                              .first_minute = minute - 1};
    snprintf(tally->head.program, sizeof tally->head.program, "%s", process->program);
    store_note_written(tally->folder, "", HISTORY_FILE "\n");
    return history_create(path, &tally->head);
}

/* A failure needs no word of its own, since the capture's file has it too. */
static void add_minute(struct tally *tally, const struct record_minute_change *change)
{
    if (tally->history_fd < 0)
        tally->history_fd = open_history(tally, change->minute);
    history_add(tally->history_fd, &tally->head,
                &(struct minute){.number = change->minute,
                                 .runs = change->runs,
                                 .time_ns = change->time_ns,
                                 .worst_ns = change->worst_ns,
                                 .lost = change->lost});
}

void tally_commit(struct tally *tally)
{
    struct span held = {tally->held.items, tally->held.count}, body;
    struct record record;
    for (unsigned type;
         wire_next_record(&held, &type, &body) && record_decode(type, body, &record);) {
        if (type == RECORD_METRIC_CHANGE)
            metrics_apply(&tally->metrics, &record.metric_change);
        else if (tally->folder)
            add_minute(tally, &record.minute_change);
    }
    tally_discard(tally);
}

void tally_discard(struct tally *tally)
{
    tally->held.count = 0;
}
