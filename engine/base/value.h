/* Typed data. An answer is made of these once, and engine/output renders it as text, JSON or CSV.
 *
 * A value owns nothing. A row owns its nested rows and what it was asked to copy. A table makes its
 * rows on demand, so a long one takes no memory. */
#pragma once

#include "engine/base/arena.h"
#include "engine/base/histogram.h"
#include "engine/base/numbers.h"
#include "schemas/fields.h"

#include <math.h>

enum value_type {
    VALUE_ABSENT,
    VALUE_FLAG,
    VALUE_NUMBER,
    VALUE_REAL,
    VALUE_TEXT,
    VALUE_LITERAL,   /* Text from the program, which JSON gives as a number if it is one. */
    VALUE_REFERENCE, /* An id for programs, and a name for people. */
    VALUE_NUMBERS,
    VALUE_ROW,
    VALUE_TABLE,
};

struct value {
    enum value_type type;
    enum unit unit;
    union {
        uint64_t number; /* Also a flag, and the id of a reference. */
        double real;
        size_t count; /* The length of `items`. */
    };
    union {
        const char *text; /* Also the name of a reference. */
        const uint64_t *items;
        struct row *row;
        const struct table *table;
    };
};

#define NO_VALUE ((struct value){.type = VALUE_ABSENT})

static inline bool value_exists(struct value value)
{
    return value.type != VALUE_ABSENT;
}

/* Each of these gives an absent value for ABSENT, for NULL and for what is not finite. */
static inline struct value value_in(enum unit unit, uint64_t number)
{
    return number == ABSENT ? NO_VALUE
                            : (struct value){.type = VALUE_NUMBER, .unit = unit, .number = number};
}

static inline struct value value_number(uint64_t number)
{
    return value_in(UNIT_NONE, number);
}

static inline struct value value_ns(uint64_t time_ns)
{
    return value_in(UNIT_NS, time_ns);
}

static inline struct value value_bytes(uint64_t bytes)
{
    return value_in(UNIT_BYTES, bytes);
}

/* A real number of nanoseconds is rendered as a whole one. */
static inline struct value value_real(enum unit unit, double real)
{
    return isfinite(real) ? (struct value){.type = VALUE_REAL, .unit = unit, .real = real}
                          : NO_VALUE;
}

static inline struct value value_share(uint64_t part, uint64_t whole)
{
    return value_real(UNIT_PERCENT, percent_of(part, whole));
}

static inline struct value value_text(const char *text)
{
    return text ? (struct value){.type = VALUE_TEXT, .text = text} : NO_VALUE;
}

static inline struct value value_flag(bool flag)
{
    return (struct value){.type = VALUE_FLAG, .number = flag};
}

static inline struct value value_numbers(const uint64_t *items, size_t count)
{
    return (struct value){.type = VALUE_NUMBERS, .count = count, .items = items};
}

static inline struct value value_row(const struct row *row)
{
    return (struct value){.type = VALUE_ROW, .row = (struct row *)row};
}

static inline struct value value_if(bool condition, struct value value)
{
    return condition ? value : NO_VALUE;
}

/* A flag, a number or a literal as programs read it: without its unit, and a reference by its id.
 */
void value_write_bare(FILE *out, struct value value);

struct cell {
    const char *key; /* NULL if the value stands for its whole row, as in a list of texts. */
    struct value value;
    bool is_label; /* It says in words what other cells hold, so only people are shown it. */
    bool owns_row;
};

/* All zeroes is an empty row. */
struct row {
    LIST_OF(struct cell) cells;
    struct arena copies;
};

struct table {
    size_t count;
    void (*fill)(struct row *row, const struct table *table, size_t index);
    const void *context, *items; /* These are for `fill`. */
};

/* A table with a row for each item of a list. */
#define TABLE_OF(list, filler, filler_context)   \
    ((struct table){.count = (list).count,       \
                    .fill = (filler),            \
                    .context = (filler_context), \
                    .items = (list).items})
#define TABLE_ITEM(type, table, index) ((const type *)(table)->items + (index))

/* An absent value keeps its place among the columns of a table, and is left out of JSON. */
void row_put(struct row *row, const char *key, struct value value);
/* The same for a text or numbers that will not outlive the row. */
void row_put_copy(struct row *row, const char *key, struct value value);
/* Copies the text. */
void row_put_label(struct row *row, const char *key, const char *text);
/* Returns the nested row, to be filled. */
struct row *row_put_row(struct row *row, const char *key);
void row_put_table(struct row *row, const char *key, struct table table);
/* Puts `count`, `time_ns`, `median_ns`, `p95_ns` and `max_ns`. */
void row_put_histogram(struct row *row, const struct histogram *histogram);

struct value row_get(const struct row *row, const char *key);
void row_fini(struct row *row);

/* Empties `row`, and makes it the table's row of that index. */
void table_fill(const struct table *table, size_t index, struct row *row);
/* A filler for items that are texts. */
void table_fill_text(struct row *row, const struct table *table, size_t index);

/* Sentences or lines, which the list owns. */
struct texts {
    char **items;
    size_t count, capacity;
};

#define TEXTS_ADD(texts, ...) LIST_APPEND(*(texts), heap_format(__VA_ARGS__))
void texts_fini(struct texts *texts);
/* Copies them. */
void row_put_texts(struct row *row, const char *key, const struct texts *texts);
