/* What the private daemon and its workers did, kept until the command has ended. */
#pragma once

#include "daemon/observer.h"

extern const struct observer outcome_observer;

/* Its text starts with "PROGRAM (PID)". */
typedef void (*outcome_describer)(FILE *out, const char *folder, const struct analysis *analysis,
                                  const char *names);

/* Call it before the daemon is forked. Returns the descriptor that the observer needs. */
int outcome_open(outcome_describer describer);

/* Makes the dumps of the captures that a dead daemon left without. */
void outcome_recover(void);

struct told {
    bool captures, notices;
};

/* Prints the first few processes' descriptions, and logs what drivers said of those without one. */
struct told outcome_print(FILE *out, size_t lines_max);
