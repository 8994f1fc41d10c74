/* Reads the whole blocks of one file, also of one that is cut short or damaged. */
#pragma once

#include "engine/base/numbers.h"
#include "engine/capture/layout.h"

struct capture_reader;

/* -ENOMSG if the file is no capture, -EPROTONOSUPPORT if it needs a newer release. */
int capture_reader_open(const char *path, struct capture_reader **out);
/* The same for a descriptor, which it takes over in any case. */
int capture_reader_new(int fd, struct capture_reader **out);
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

/* The same for a file that is being written: it waits at a block that is not whole yet. */
bool capture_reader_follow(struct capture_reader *reader, struct capture_block *block);

/* The offsets of all blocks of a kind, found from their heads alone; the caller frees the items.
 * Neither function moves the reader. */
struct numbers capture_reader_find(const struct capture_reader *reader, enum block_kind kind);
bool capture_reader_read_at(struct capture_reader *reader, uint64_t offset,
                            struct capture_block *block);

/* 0 if the head is damaged. */
uint32_t capture_reader_version(const struct capture_reader *reader);
int capture_reader_fd(const struct capture_reader *reader);
uint64_t capture_reader_offset(const struct capture_reader *reader);
uint64_t capture_reader_file_bytes(const struct capture_reader *reader);
