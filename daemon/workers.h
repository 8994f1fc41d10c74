/* A bounded pool of processes that make dumps, so that the daemon's loop never waits for one. A job
 * whose worker crashes is tried again. SIGCHLD must be blocked. */
#pragma once

#include "daemon/options.h"
#include "daemon/worker/dumping.h"

#include <systemd/sd-event.h>

struct workers *workers_new(sd_event *loop, const struct service_options *options);
void workers_free(struct workers *workers);

/* Forks a worker outside the pool, which keeps the descriptors before the first negative one in
 * `kept_fds`, and no other of the daemon's. Returns 0 in the worker, and a negative errno on
 * failure. `ended` is called once the worker has been waited for. */
typedef void worker_ended(void *context, const siginfo_t *info);
int workers_fork(struct workers *workers, const int *kept_fds, worker_ended *ended, void *context);
/* In a worker: lets the profiled programs come first, for CPU time and for memory. */
void workers_give_way(void);
sd_event *workers_loop(const struct workers *workers);

/* The jobs of one capture run one after the other, and those that wait are merged. */
void workers_submit(struct workers *workers, const char *folder, const char *capture,
                    const struct dump_request *request);
/* Has the limits on size and age applied, if there are any. That also follows each job. */
void workers_sweep(struct workers *workers);
bool workers_are_idle(const struct workers *workers);
