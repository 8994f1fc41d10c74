#include "daemon/workers.h"

#include "daemon/store.h"
#include "daemon/worker/retention.h"
#include "engine/base/clocks.h"
#include "engine/base/log.h"
#include "engine/base/scope.h"

#include <dirent.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <utlist.h>

enum { WORKERS_MAX = 2, WORKER_NICENESS = 10, WORKER_OOM_SCORE = 500, ATTEMPTS_MAX = 3 };
/* After a sweep comes a pause of so many times its length, since many folders make it slow. */
enum { SWEEP_PAUSE_FACTOR = 2 };
#define SWEEP_PAUSE_MAX_NS (5 * SECOND_NS)

struct job {
    struct job *prev, *next;
    struct workers *workers;
    char *folder, *capture;
    struct dump_request request;
    unsigned attempts;
};

struct workers {
    sd_event *loop;
    const struct service_options *options;
    size_t running; /* Those of the pool. */
    size_t children;
    struct job *started, *waiting;
    bool is_sweeping, owes_sweep; /* The first lasts through the pause after a sweep. */
    sd_event_source *sweep_pause;
    uint64_t sweep_start_ns;
};

struct workers *workers_new(sd_event *loop, const struct service_options *options)
{
    struct workers *workers = heap_new(1, sizeof *workers);
    *workers = (struct workers){.loop = loop, .options = options};
    return workers;
}

static void job_free(struct job *job)
{
    free(job->folder);
    free(job->capture);
    free(job);
}

void workers_free(struct workers *workers)
{
    struct job *job, *next;
    if (!workers)
        return;
    DL_FOREACH_SAFE (workers->waiting, job, next)
        job_free(job);
    sd_event_source_unref(workers->sweep_pause);
    free(workers);
}

bool workers_are_idle(const struct workers *workers)
{
    return !workers->children && !workers->waiting && !workers->owes_sweep;
}

/* A worker that kept the sockets would hide the daemon's death from the hosts. */
static void close_inherited(const int *kept_fds, int observer_fd)
{
    DIR *open_fds = opendir("/proc/self/fd");
    if (!open_fds)
        return;
    for (const struct dirent *entry; (entry = readdir(open_fds));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        const int *kept = kept_fds;
        while (*kept >= 0 && *kept != fd)
            kept++;
        if (fd > STDERR_FILENO && *kept < 0 && fd != observer_fd && fd != dirfd(open_fds))
            close(fd);
    }
    closedir(open_fds);
}

struct child {
    struct workers *workers;
    worker_ended *ended;
    void *context;
};

static int on_child_ended(sd_event_source *source, const siginfo_t *info, void *data)
{
    AUTO_FREE struct child *child = data;
    child->workers->children--;
    child->ended(child->context, info);
    sd_event_source_unref(source);
    return 0;
}

/* The stop signals stay blocked in it: work that has begun is finished. */
int workers_fork(struct workers *workers, const int *kept_fds, worker_ended *ended, void *context)
{
    pid_t pid = fork();
    if (pid < 0)
        return -errno;
    if (pid == 0) {
        close_inherited(kept_fds, workers->options->observer_fd);
        return 0;
    }
    sd_event_source *source;
    struct child *child = heap_copy(
        &(struct child){.workers = workers, .ended = ended, .context = context}, 1, sizeof *child);
    int result = sd_event_add_child(workers->loop, &source, pid, WEXITED, on_child_ended, child);
    if (result < 0) {
        kill(pid, SIGKILL);
        waitpid(pid, NULL, 0);
        free(child);
        return result;
    }
    workers->children++;
    return pid;
}

void workers_give_way(void)
{
    AUTO_FCLOSE FILE *score = fopen("/proc/self/oom_score_adj", "we");
    if (score)
        fprintf(score, "%d", WORKER_OOM_SCORE);
    setpriority(PRIO_PROCESS, 0, WORKER_NICENESS);
}

sd_event *workers_loop(const struct workers *workers)
{
    return workers->loop;
}

static _Noreturn void work(const struct job *job)
{
    workers_give_way();
    if (job->attempts)
        store_remove_half_written(job->folder);
    _exit(dumping_run(job->folder, job->capture, &job->request, job->workers->options->observer) <
          0);
}

static void start_waiting(struct workers *workers);

/* A capture whose dumps are given up no longer stays beyond the limits. */
static void on_job_ended(void *context, const siginfo_t *info)
{
    struct job *job = context;
    struct workers *workers = job->workers;
    bool has_crashed = info->si_code != CLD_EXITED,
         tries_again = has_crashed && ++job->attempts < ATTEMPTS_MAX;
    if (has_crashed)
        log_line("the worker for %s was ended by a signal (%s); %s", job->capture,
                 strsignal(info->si_status),
                 tries_again ? "another tries again" : "`graphtap dump` can try again");
    DL_DELETE(workers->started, job);
    workers->running--;
    if (tries_again) {
        DL_PREPEND(workers->waiting, job);
    } else {
        if (has_crashed && job->request.is_final)
            store_clear_pending(job->folder);
        workers_sweep(workers);
        job_free(job);
    }
    start_waiting(workers);
}

static void start(struct workers *workers, struct job *job)
{
    int result = workers_fork(workers, (int[]){-1}, on_job_ended, job);
    if (result == 0)
        work(job);
    if (result > 0) {
        workers->running++;
        DL_APPEND(workers->started, job);
        return;
    }
    log_line("no worker for %s: %s; `graphtap dump` can make its dumps", job->capture,
             strerror(-result));
    job_free(job);
}

static struct job *job_for(struct job *jobs, const char *capture)
{
    while (jobs && strcmp(jobs->capture, capture) != 0)
        jobs = jobs->next;
    return jobs;
}

static void start_waiting(struct workers *workers)
{
    for (struct job *job = workers->waiting, *next;
         job && workers->waiting && workers->running < WORKERS_MAX; job = next) {
        next = job->next;
        if (!job_for(workers->started, job->capture)) {
            DL_DELETE(workers->waiting, job);
            start(workers, job);
        }
    }
}

void workers_submit(struct workers *workers, const char *folder, const char *capture,
                    const struct dump_request *request)
{
    struct job *job = job_for(workers->waiting, capture);
    if (!job) {
        job = heap_new(1, sizeof *job);
        *job = (struct job){
            .workers = workers, .folder = heap_text(folder), .capture = heap_text(capture)};
        DL_APPEND(workers->waiting, job);
    }
    job->request.is_final |= request->is_final;
    job->request.is_snapshot |= request->is_snapshot;
    for (size_t i = 0; i < PROFILE_LIST_MAX; i++)
        job->request.due[i] |= request->due[i];
    start_waiting(workers);
}

static int on_sweep_pause_over(sd_event_source *source, uint64_t time_us, void *data)
{
    (void)time_us;
    struct workers *workers = data;
    workers->sweep_pause = sd_event_source_unref(source);
    workers->is_sweeping = false;
    if (workers->owes_sweep)
        workers_sweep(workers);
    return 0;
}

static void on_sweep_ended(void *context, const siginfo_t *info)
{
    struct workers *workers = context;
    uint64_t pause_ns = least_of((monotonic_ns() - workers->sweep_start_ns) * SWEEP_PAUSE_FACTOR,
                                 SWEEP_PAUSE_MAX_NS);
    if (info->si_code != CLD_EXITED)
        log_line("the worker that applies the limits on disk was ended by a signal (%s)",
                 strsignal(info->si_status));
    if (sd_event_add_time_relative(workers->loop, &workers->sweep_pause, CLOCK_MONOTONIC,
                                   pause_ns / 1000, 1, on_sweep_pause_over, workers) < 0)
        workers->is_sweeping = workers->owes_sweep = false;
}

/* It has a worker of its own, at the daemon's priority, so that the limits hold under any load. */
void workers_sweep(struct workers *workers)
{
    const struct service_options *options = workers->options;
    workers->owes_sweep = workers->is_sweeping;
    if (workers->is_sweeping || !options_delete_files(options))
        return;
    workers->sweep_start_ns = monotonic_ns();
    int result = workers_fork(workers, (int[]){-1}, on_sweep_ended, workers);
    if (result == 0) {
        retention_sweep(options->output, options->limits);
        _exit(0);
    }
    workers->is_sweeping = result > 0;
}
