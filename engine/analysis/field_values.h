/* What the files that give the fields their values share. */
#pragma once

#include "engine/analysis/fields.h"

static inline struct value value_only_if_true(bool value)
{
    return value_if(value, value_flag(true));
}

/* The first word of each enum means that it is not known. */
static inline struct value value_word(const char *const *names, unsigned word)
{
    return word ? value_text(names[word]) : NO_VALUE;
}

static inline struct value value_reference(uint64_t id, const char *name)
{
    return (struct value){.type = VALUE_REFERENCE, .number = id, .text = *name ? name : "unnamed"};
}

static inline struct value value_literal(const char *text)
{
    return text && *text ? (struct value){.type = VALUE_LITERAL, .text = text} : NO_VALUE;
}

static inline struct value value_device(const struct totals *totals, uint64_t id)
{
    return id == ABSENT ? NO_VALUE : value_reference(id, model_device_name(totals->model, id));
}

struct value value_of_time(const struct timed *time, enum field field);
struct value value_of_operand(const struct graph_totals *sums, size_t index, enum field field);
/* Also for the parts of a node. */
struct value value_of_node(struct subject subject, enum field field);
/* Each takes NULL too. */
struct value value_of_site(const struct site *site, enum field field);
struct value value_of_work_size(const struct work_size *size, enum field field);
