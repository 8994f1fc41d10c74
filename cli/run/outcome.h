/* What the private daemon and its workers did, kept until the command has ended. */
#pragma once

#include "daemon/service/observer.h"

extern const struct observer outcome_observer;

/* Call it before the daemon is forked. Returns the descriptor that the observer needs. */
int outcome_open(void);

/* Makes the dumps of the captures that a dead daemon left without. */
void outcome_recover(void);

/* Prints the summaries and the dumps' paths on standard error. False if there is nothing to tell:
 * no capture, and no word from a driver. */
bool outcome_print(void);
