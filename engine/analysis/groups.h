/* The sink behind `report --by`: the time of each phase of each model, divided by some keys. */
#pragma once

#include "engine/model/run_sink.h"

enum group_key {
    KEY_THREADS,
    KEY_TOKENS,
    KEY_KV_LENGTH,
    KEY_LAYER,
    KEY_KERNEL,
    KEY_SITE,
    KEY_COUNT
};

extern const char *const group_key_names[KEY_COUNT];

/* A key that was not asked for, or is not known, is ABSENT or NULL. */
struct group_name {
    const char *phase, *model, *kernel;
    const struct site *site;
    uint64_t program; /* That of the kernel. */
    uint64_t numbers[KEY_KERNEL];
};

struct run_group {
    struct group_name name;
    uint64_t runs, time_ns;
    uint64_t tokens, launches; /* Each is 0 where it does not apply. */
};

struct run_groups {
    struct run_sink sink;
    unsigned keys;                    /* A bit for each `enum group_key`. */
    LIST_OF(struct run_group *) rows; /* After the end, in the order of their names. */
    uint64_t left_out_ns;             /* The time of groups beyond the limit. */
    struct group_entry *entries;
    uint64_t runs;
};

/* Its sink frees it. */
struct run_groups *run_groups_new(unsigned keys);
