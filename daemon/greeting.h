/* Answers a host's `hello`: chooses its profile, applies the limits, and gives it its memory. */
#pragma once

#include "daemon/connection.h"

/* Logs or tells why it refuses. */
int greeting_answer(struct connection *connection, const struct record_hello *hello);
/* Whether the user may open one more connection. It logs a refusal. */
bool greeting_admits_connection(struct clients *clients, uint64_t uid);
