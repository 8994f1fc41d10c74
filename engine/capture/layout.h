/* The frame of a .gtap file. docs/capture-format.md is the full description. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <xxhash.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "these structs are written as they are");

#define CAPTURE_MAGIC "GTAP\r\n\x1a\n"
#define BLOCK_MAGIC "GBLK"

enum { CAPTURE_VERSION = 2, BLOCK_BYTES_MAX = 1 << 22 /* stored or raw */ };

struct capture_head {
    char magic[8];
    uint32_t version;
    uint32_t required_features; /* a reader refuses a bit that it does not know */
    uint64_t optional_features;
    uint64_t checksum;
};

enum block_kind {
    BLOCK_TABLE = 1,
    BLOCK_PROFILE,
    BLOCK_RECORDS,
    BLOCK_END,
    BLOCK_FILE_START,     /* It holds one file_start record. */
    BLOCK_DEFINITIONS,    /* It repeats records of earlier files, so that this one opens alone. */
    BLOCK_GRAPH_IDS,      /* A worker appends it at any place, so it has no number. */
    BLOCK_PACKED_RECORDS, /* A reader gives it out as BLOCK_RECORDS. */
};

struct block_head {
    char magic[4];
    uint32_t kind;
    uint64_t number; /* counts from 0, so that a missing block shows */
    uint32_t stored_bytes, raw_bytes;
    uint64_t checksum;
};

static inline uint64_t capture_head_checksum(const struct capture_head *head)
{
    return XXH3_64bits(head, offsetof(struct capture_head, checksum));
}

static inline uint64_t block_checksum(const struct block_head *head, const void *stored)
{
    return XXH3_64bits_withSeed(stored, head->stored_bytes,
                                XXH3_64bits(head, offsetof(struct block_head, checksum)));
}
