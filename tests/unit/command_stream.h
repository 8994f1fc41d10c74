/* A made-up capture of OpenCL commands without times. Kernel 0 is named A, and kernel 1 B. */
#pragma once

#include "tests/unit/sample.h"

enum { BUFFER_BYTES = 16, KERNELS = 64, BUFFERS = 99 };

struct command_stream {
    struct sample sample;
    uint64_t sequence, thread; /* Those of the next command. */
};

void commands_begin(struct command_stream *stream);
/* ABSENT makes it an upload. */
void commands_add(struct command_stream *stream, uint64_t kernel, const struct rows *uses);
/* A capital letter is a kernel that may update one buffer; a dot is an upload to it. */
void commands_add_letters(struct command_stream *stream, const char *letters, size_t times);
/* The kernel reads one buffer and may write another. They are counted from 1. */
void commands_add_mapping(struct command_stream *stream, uint64_t kernel, uint64_t from,
                          uint64_t to);
/* Kernel N reads buffer N + 1 and may write the next; and also `shared`, unless that is 0. */
void commands_add_link(struct command_stream *stream, uint64_t kernel, uint64_t shared);

/* Ends the stream. Each graph is given as its letters and its runs, in the order of these texts:
 * ".*1 AB*20". A node that only some runs have is followed by their number: "AB(5)*20". */
void commands_assert_graphs(struct command_stream *stream, const char *expected);
