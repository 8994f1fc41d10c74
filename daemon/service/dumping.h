/* Makes the dumps of a finished capture, as the profile stored in it directs. */
#pragma once

#include "daemon/service/observer.h"

/* Where the records go if the profile asks for no binary dump. It is removed after the others. */
#define SCRATCH_CAPTURE ".capture.gtap"

/* Logs its failures. */
int dumping_run(const char *folder, const char *capture, const struct observer *observer);
