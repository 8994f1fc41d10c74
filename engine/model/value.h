/* What the files that give the fields their values share. */
#pragma once

#include "engine/model/fields.h"

#define NOTHING ((struct value){0})

static inline struct value number(uint64_t value)
{
    return (struct value){.present = value != ABSENT, .number = value};
}

static inline struct value text(const char *value)
{
    return (struct value){.present = value != NULL, .text = value};
}

static inline struct value only_if_true(bool value)
{
    return (struct value){.present = value, .number = 1};
}

/* The first word of each enum means that it is not known. */
static inline struct value word(const char *const *names, unsigned value)
{
    return value ? text(names[value]) : NOTHING;
}

static inline struct value list(const uint64_t *items, size_t count, bool present)
{
    return (struct value){.present = present, .list = items, .count = count};
}

static inline struct value reference(uint64_t id, const char *name)
{
    return (struct value){.present = true, .number = id, .text = name ? name : "unnamed"};
}

static inline struct value device_reference(const struct model *model, uint64_t id)
{
    return id == ABSENT ? NOTHING : reference(id, model->devices.items[id].name);
}

struct value value_of_time(const struct timed *time, enum field field);
struct value value_of_operand(const struct model *model, const struct operand *operand,
                              enum field field);
/* Also for the parts of a node. */
struct value value_of_node(struct subject subject, enum field field);
