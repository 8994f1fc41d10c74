/* What the daemon does with one attached process over its life: captures begin and end as the
 * profile, the operator and the disk direct. In between, the host is armed, and sends nothing. */
#pragma once

#include "daemon/recording.h"
#include "daemon/ring_reader.h"

enum session_state {
    SESSION_ARMED,
    SESSION_STARTING, /* what the host sends still belongs to the capture before */
    SESSION_CAPTURING,
    SESSION_FAILED, /* nothing can be written; the host's work is counted */
};

struct session {
    const struct service_options *options;
    struct workers *workers;
    struct process process;
    int fd; /* the connection's */
    struct ring_reader rings;

    enum session_state state;
    struct recording *recording; /* while it captures */
    bool resumed, has_said_failure;
    uint64_t work_left, stop_at_ns; /* ABSENT for no limit */
    uint64_t retry_at_ns, unwritten;

    uint64_t work, lost[LOSS_COUNT], notices;
    uint64_t rate, work_at_mark, mark_ns; /* the first is for a second */
};

/* Once the rings are mapped. */
void session_begin(struct session *session);
/* Drains what the host had published, also if it has died, and ends the capture. */
void session_end(struct session *session, enum ending cause);

/* Validates and passes on what the host has published. -EBADMSG if any of it is invalid. */
int session_drain(struct session *session);
/* About twice a second. */
void session_flush(struct session *session, uint64_t now_ns);

/* The limits are ABSENT for none. A capture that is running only gets them. */
void session_start(struct session *session, uint64_t work, uint64_t stop_at_ns);
void session_stop(struct session *session);

uint64_t session_lost(const struct session *session);
