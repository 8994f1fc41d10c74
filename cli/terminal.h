/* What only a terminal gets: colour, and the progress of a long replay. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* False for a file, a pipe, a dumb terminal, and with NO_COLOR. */
bool terminal_has_colour(FILE *stream);

/* Replays will show their progress on standard error, once terminal_allow_progress() has been
 * called: also in processes that are forked between the two. */
void terminal_prepare_progress(void);
void terminal_allow_progress(void);
