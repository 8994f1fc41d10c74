/* What a test asks of a host program, as arguments of the form name=value. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* user=UID becomes that user. */
void scenario_init(int argc, char **argv);
/* NULL if it was not given. */
const char *scenario_text(const char *name);
long scenario_number(const char *name, long fallback);
bool scenario_is(const char *name, const char *value);

/* Call it before each round.
 *     pause=N   before round N, says "paused" on standard error and waits for a line of input
 *     pace=US   sleeps so long before each round
 *     setuid=N  before round N, becomes the user nobody
 *     close=N   before round N, closes every descriptor above 2 and reuses the numbers */
void scenario_before_round(long round);

/* Runs `work` on workers=N threads at once (default: this one alone), and prints each one's result.
 * Before that, on passers=N threads, one after the other. */
void scenario_run_workers(uint64_t (*work)(long worker));

/* Calls `in_callback`, if the program that has loaded this one as a library has it. */
void scenario_in_callback(void);

/* Ends the program as end=abort, kill, _exit or pthread_exit asks; else returns status=N.
 * end=exec starts it again, for 20 rounds. */
int scenario_end(void);

uint64_t scenario_checksum(uint64_t checksum, const void *bytes, size_t size);
uint64_t scenario_now_ns(void);
_Noreturn void scenario_fail(const char *what, long code);
