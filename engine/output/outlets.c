#include "engine/output/outlets.h"

#include "engine/base/log.h"
#include "engine/base/scope.h"

#include <inttypes.h>
#include <string.h>
#include <syslog.h>
#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

/* The lock keeps the dumps of two workers apart. */
static int to_stdout(const struct dump_job *job)
{
    bool locked = lockf(STDOUT_FILENO, F_LOCK, 0) == 0;
    int result = dump_writer_for(job->dump)->write(stdout, job);
    result = fflush(stdout) != 0 && !result ? -errno : result;
    if (locked && lockf(STDOUT_FILENO, F_ULOCK, 0) < 0 && !result)
        result = -errno;
    return result;
}

/* An entry for each line, so that no reader cuts one short. libsystemd is silent about a journal
 * that is not there, so that is checked first. */
static int to_journal(const struct dump_job *job)
{
    if (access("/run/systemd/journal/socket", W_OK) < 0)
        return -errno;
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *out = heap_stream(&text, &size);
    int result = dump_writer_for(job->dump)->write(out, job);
    fclose(out);
    AUTO_FREE char *graph = job->sums ? heap_format("%zu", job->sums->graph->id) : heap_text("all");
    for (char *rest = text, *line; result >= 0 && (line = strsep(&rest, "\n")) && (rest || *line);)
        result = sd_journal_send("MESSAGE=%s", line, "PRIORITY=%d", LOG_INFO,
                                 "SYSLOG_IDENTIFIER=graphtap", "GRAPHTAP_PID=%" PRIu64,
                                 job->totals->model->pid, "GRAPHTAP_FORMAT=%s",
                                 format_names[job->dump->format], "GRAPHTAP_GRAPH=%s", graph, NULL);
    return result;
}

int dump_to_outlet(const struct dump_job *job, enum to outlet)
{
    int result = outlet == TO_JOURNAL ? to_journal(job) : to_stdout(job);
    if (result < 0 && result != DUMP_REFUSED)
        log_line("cannot write the %s dump to %s: %s", format_names[job->dump->format],
                 outlet == TO_JOURNAL ? "the journal" : "standard output", strerror(-result));
    return result;
}
