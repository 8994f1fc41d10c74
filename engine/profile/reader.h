/* What the parts of the profile loader share: the YAML document, and the mistakes found in it. */
#pragma once

#include "engine/base/heap.h"
#include "schemas/profile_keys.h"

#include <yaml.h>

enum {
    PROFILE_BYTES_MAX = 1 << 20,
    PROFILE_DEPTH_MAX = 32,
    PROFILE_LIST_MAX = 256,       /* items of a list, or keys of a mapping */
    PROFILE_VISITS_MAX = 1 << 16, /* values read, counting each use of an alias */
};

struct mistake {
    yaml_mark_t place;
    char *message;
};

struct reader {
    yaml_document_t document;
    size_t visits;
    LIST_OF(struct mistake) mistakes;
};

/* False, with a mistake noted, if the text is not one YAML document within the limits. */
bool reader_init(struct reader *reader, const char *text, size_t size);
/* Prints the mistakes in the file's order. */
void reader_report(struct reader *reader, const char *origin, FILE *errors);
void reader_fini(struct reader *reader);

__attribute__((format(printf, 3, 4))) void reader_complain(struct reader *reader, yaml_mark_t place,
                                                           const char *format, ...);
/* Complains of `node` as an unknown `what`, and suggests the nearest of `words`. */
void reader_complain_unknown(struct reader *reader, const yaml_node_t *node, const char *what,
                             const char *const *words);

/* The scalar's text. Anything else gives NULL, and the complaint that `key` needs `expected`. */
const char *reader_scalar(struct reader *reader, const yaml_node_t *node, const char *key,
                          const char *expected);
/* True for a key with nothing after it. */
bool reader_is_null(const yaml_node_t *node);

/* A list's items. A single value counts as a list of one. */
struct items {
    const yaml_node_t *items[PROFILE_LIST_MAX];
    size_t count;
};
void reader_items(struct reader *reader, const yaml_node_t *node, struct items *items);

/* A mapping's entries, with merge keys applied. All keys are scalars, and none is there twice. */
struct entries {
    struct entry {
        const yaml_node_t *key, *value;
    } items[PROFILE_LIST_MAX];
    size_t count;
};
/* False, with a complaint about `what`, if the node is no mapping. */
bool reader_entries(struct reader *reader, const yaml_node_t *node, const char *what,
                    struct entries *entries);
const struct entry *entries_find(const struct entries *entries, const char *key);

static inline const char *text_of(const yaml_node_t *scalar)
{
    return (const char *)scalar->data.scalar.value;
}

/* Reads a value of any type but a section into `out`. False if it was refused. */
bool value_read(struct reader *reader, const struct key_schema *key, const yaml_node_t *node,
                void *out);

/* What the schema cannot say about the dumps. `list` is where they were read from. */
void rules_check_dumps(struct reader *reader, struct profile *profile, const yaml_node_t *list);
