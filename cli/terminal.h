/* What only a terminal gets: colour, and the progress of a long replay. */
#pragma once

#include "engine/output/render/terminal_text.h"

/* No colour for a file, a pipe, a dumb terminal, and with NO_COLOR. Only a terminal has a width. */
struct text_style terminal_style(FILE *stream, bool in_full);

/* Replays will show their progress on standard error, once terminal_allow_progress() has been
 * called: also in processes that are forked between the two. */
void terminal_prepare_progress(void);
void terminal_allow_progress(void);
