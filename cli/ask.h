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

/* The same, but the failure is only in the answer's text. */
int ask_quietly(struct record_request request, struct answer *answer);

/* Each has a file's name, as FOLDER/NAME, and its descriptor. A capture's files come in order. */
struct file_answers {
    struct answer *items;
    size_t count, capacity;
    char *failure; /* Why there are none, or not all. */
};

int ask_files(uint64_t pid, struct file_answers *files);
void file_answers_fini(struct file_answers *files);

/* ABSENT unless the text is a number. */
uint64_t ask_parse_pid(const char *text);

/* Copies all of a passed file. */
int ask_copy(int from_fd, int to_fd);

/* The one argument that is left. If it is missing or no number, says so and gives false. */
bool ask_pid(int argc, char **argv, const char *command, uint64_t *pid);
