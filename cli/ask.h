/* Requests to a running daemon. */
#pragma once

#include "schemas/records.h"

struct answer {
    char *text;
    int fd; /* negative if none came */
};

void answer_fini(struct answer *answer);

/* Logs its failures, and the daemon's refusal. */
int ask_daemon(struct record_request request, struct answer *answer);

/* Copies all of a passed file. */
int ask_copy(int from_fd, int to_fd);

/* The one argument that is left. If it is missing or no number, says so and gives false. */
bool ask_pid(int argc, char **argv, const char *command, uint64_t *pid);
