/* The kinds of value that a profile holds, and the tables in which the generator describes keys. */
#pragma once

#include "schemas/fields.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These are sentences about a node, and have no value to select by. */
static inline bool field_is_for_display(enum field field)
{
    return field == FIELD_TASKS || field == FIELD_SIZES || field == FIELD_ARGUMENTS ||
           field == FIELD_KERNELS;
}

struct pattern_list {
    char **items;
    size_t count;
};

struct field_list {
    enum field *items;
    size_t count;
};

/* A node passes if the field matches any one of the patterns. */
struct condition {
    enum field field;
    struct pattern_list patterns;
};

struct selection {
    struct condition *items;
    size_t count;
};

/* The items are structs of the section that the key names. */
struct section_list {
    void *items;
    size_t count;
};

enum key_type {
    KEY_FLAG,      /* bool */
    KEY_INTEGER,   /* uint64_t */
    KEY_SIZE,      /* uint64_t */
    KEY_DURATION,  /* uint64_t, in ns */
    KEY_WORD,      /* unsigned */
    KEY_WORDS,     /* unsigned, with a bit for each */
    KEY_TEXT,      /* char * */
    KEY_PATTERNS,  /* struct pattern_list */
    KEY_FIELDS,    /* struct field_list */
    KEY_SELECTION, /* struct selection */
    KEY_SECTION,   /* the section's struct */
    KEY_SECTIONS,  /* struct section_list */
};

/* The string lists end with NULL, or are NULL. */
struct key_schema {
    const char *name;
    enum key_type type;
    size_t offset;
    bool required;
    uint64_t min, max;
    const char *const *words;
    const char *const *only;
    const char *const *when; /* word, default, word, default... */
    const char *fallback;
    const struct section_schema *section;
    const char *doc;
};

struct section_schema {
    size_t size;
    size_t key_count;
    const struct key_schema *keys;
};

struct builtin_profile {
    const char *name;
    const char *text;
};
