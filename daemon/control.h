/* Answers the CLI's requests. A user sees and steers only their own processes; root all. */
#pragma once

#include "daemon/connection.h"

void control_serve(struct connection *asker, const struct record_request *request);

static inline bool control_may_see(const struct connection *asker, uint64_t uid)
{
    return asker->session.process.uid == 0 || asker->session.process.uid == uid;
}

/* The daemon's state as the asker may see it. */
void status_write(FILE *out, const struct connection *asker, bool as_json);
