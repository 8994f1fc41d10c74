/* The sink behind the metrics. It sums up the runs since it last sent, with the analyses that a
 * report uses, and sends the daemon the changes. */
#pragma once

#include "engine/model/model.h"

/* It also sends when the stream ends. Its sink frees it. */
struct metrics_sink *metrics_sink_new(const struct model *model, int link);
/* While it is off, runs and events are passed over. */
void metrics_sink_set_counting(struct metrics_sink *metrics, bool is_counting);
void metrics_sink_send(struct metrics_sink *metrics);
