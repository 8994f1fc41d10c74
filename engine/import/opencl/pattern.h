/* The pattern of a loop's steps: a row of slots, some of which only some steps fill. Commands are
 * matched to it by their tokens alone. */
#pragma once

#include "engine/import/opencl/command.h"

/* The slot of a command that lies within a step and is no part of it. */
#define STRAY UINT32_MAX

struct stretch {
    struct opencl_command *const *commands;
    size_t count;
};

static inline struct stretch stretch_part(struct stretch stretch, size_t start, size_t end)
{
    return (struct stretch){stretch.commands + start, end - start};
}

struct slot {
    uint64_t token;
    bool is_optional;
    uint32_t node; /* Its index among the examples; STRAY if it stands for an inner loop. */
};

struct pattern {
    size_t references;
    LIST_OF(struct slot) slots;
    size_t core_count; /* The slots that every step fills. There is at least one. */
    uint64_t token;    /* Equal for equal cores, wherever they are taken to start. */
    bool has_kernel;   /* Its core has one, or an inner loop. */

    /* One for each node, with the links that any step had. Their distances count nodes. */
    struct commands examples;
    struct step_graph *graph; /* NULL until its first run. */
    struct joint *joint;      /* For step_joiner.c. */
    uint64_t joined_steps;    /* Likewise. */
};

struct step {
    struct pattern *pattern;
    size_t start, count;
    bool has_chore; /* It fills an optional slot. */
    bool has_stray;
    bool starts_burst; /* It does not follow another step directly. */
};

struct steps {
    struct step *items;
    size_t count, capacity;
};

/* It has one reference. */
struct pattern *pattern_new(void);
void pattern_release(struct pattern *pattern);
/* Counts and hashes the core, once the slots are there. */
void pattern_complete(struct pattern *pattern);

enum burst_rule {
    BURST_CONVINCING, /* Only bursts that are too long to be chance. */
    BURST_CONTINUED,  /* Also one of any length at the very start. */
    BURST_ANY,
};

/* Appends the steps that lie in the stretch, with `offset` added to their starts, and gives their
 * commands their slots. Returns the number of commands in them. */
size_t pattern_find_steps(struct pattern *pattern, struct stretch stretch, size_t offset,
                          enum burst_rule rule, struct steps *steps);

/* How many commands at the start of the stretch a step could begin with. */
size_t pattern_count_start(const struct pattern *pattern, struct stretch stretch);

/* Copies the examples out of these steps, which pattern_find_steps() has just found. */
void pattern_take_examples(struct pattern *pattern, struct stretch stretch, struct steps steps);
/* Adds a link to an example, unless it has that one. */
void pattern_add_link(struct opencl_command *example, struct link link);
