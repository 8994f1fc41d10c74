/* What the daemon does with one attached process over its life: captures begin and end as the
 * profile, the operator and the disk direct. In between, the host is armed, and sends nothing. */
#pragma once

#include "daemon/host_memory.h"
#include "daemon/opencl_account.h"
#include "daemon/ring_reader.h"

enum session_state {
    SESSION_ARMED,
    SESSION_CAPTURING,
    SESSION_FAILED, /* nothing can be written; the host's work is counted */
};

/* An operator's last `start` or `stop`. The limits are ABSENT for none. */
struct capture_order {
    enum steering steering;
    uint64_t work_left, stop_at_ns;
};

struct session {
    const struct service_options *options;
    struct workers *workers;
    struct process process;
    struct host_memory *memory; /* NULL until it has begun. */
    struct ring_reader rings;
    bool is_draining;     /* A drain has been left unfinished. */
    unsigned owed_drains; /* That one, and one more if it may lack what is wanted. */
    bool is_gone;         /* The host has ended, and only its rings are left to drain. */

    enum session_state state;
    struct recording *recording; /* while it captures */
    struct told_account *opencl;
    struct capture_order order;
    uint32_t turn;
    bool awaits_epoch; /* What the host sends still belongs to the capture before. */
    bool resumed, is_early, has_said_failure;
    uint64_t retry_at_ns;
    uint64_t unwritten; /* Work that no capture counts yet, since writing has failed. */

    uint64_t taken, settled; /* Work and losses: all that has come, and as in the header. */
    uint64_t work, lost[LOSS_COUNT], lost_in_writing, notices;
    uint64_t rate, work_at_mark, mark_ns; /* the first is for a second */
};

/* Takes over the memory, before the host has it. */
void session_begin(struct session *session, struct host_memory *memory, uint64_t buffer_bytes,
                   struct capture_order order);
/* Drains what the host had published, also if it has died, and ends the capture. */
void session_end(struct session *session, enum ending cause);

/* Asks for all that has been published by now to be drained. */
void session_want_drain(struct session *session);
/* Validates and passes on about so many bytes of that. -EBADMSG if any of it is invalid. */
int session_drain_some(struct session *session, size_t bytes);
/* Both at once, with no limit. */
int session_drain(struct session *session);
/* Sets and returns `is_gone`. */
bool session_check_host(struct session *session);
/* Waits until the run in progress has ended, or the host has, but not beyond that time. */
void session_await_run(struct session *session, uint64_t limit_ns);
/* About twice a second. */
void session_flush(struct session *session, uint64_t now_ns);

/* A capture that is running only gets the order's limits. */
void session_steer(struct session *session, struct capture_order order);

uint64_t session_lost(const struct session *session);
