/* The sink that tells the daemon what to add to a capture's history (engine/capture/history.h). */
#pragma once

#include "engine/model/model.h"

/* It also sends when the stream ends. Its sink frees it. */
struct history_sink *history_sink_new(const struct model *model, int link);
/* While it is off, runs and losses are passed over. */
void history_sink_set_counting(struct history_sink *history, bool is_counting);
void history_sink_send(struct history_sink *history);
