/* Reads the whole blocks of a capture, also of one that is cut short or damaged. */
#pragma once

#include "engine/capture/layout.h"
#include "schemas/wire.h"

struct capture_reader;

/* -ENOMSG if the file is no capture, -EPROTONOSUPPORT if it needs a newer release. */
int capture_reader_new(const char *path, struct capture_reader **out);
void capture_reader_free(struct capture_reader *reader);

/* The cause of such an error, in words. */
const char *capture_error_text(int error);

struct capture_block {
    uint32_t kind;     /* enum block_kind, or a newer one */
    struct span raw;   /* valid until the next call */
    bool after_damage; /* something before this block is missing or corrupt */
};

/* False when no whole block is left. `after_damage` then tells a corrupt end from a cut one. */
bool capture_reader_next(struct capture_reader *reader, struct capture_block *block);

uint64_t capture_reader_offset(const struct capture_reader *reader);
uint64_t capture_reader_file_bytes(const struct capture_reader *reader);
