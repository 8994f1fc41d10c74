/* Makes the dumps of a capture, as the profile stored in it directs. */
#pragma once

#include "daemon/observer.h"
#include "engine/profile/reader.h"

/* Where the records go if the profile asks for no binary dump. It is removed after the others. */
#define SCRATCH_CAPTURE ".capture.gtap"

struct dump_request {
    bool is_final;    /* the capture has ended, and all are written */
    bool is_snapshot; /* the folder is to be made, beside the capture, which is kept in any case */
    bool due[PROFILE_LIST_MAX]; /* else these of the profile's dumps */
};

/* Logs its failures. */
int dumping_run(const char *folder, const char *capture, const struct dump_request *request,
                const struct observer *observer);

/* A snapshot's dumps go into a folder that has its name without the suffix. The caller frees it. */
char *dumping_snapshot_folder(const char *capture);
