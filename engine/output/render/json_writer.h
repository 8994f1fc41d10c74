/* Streams JSON. A value that is absent is left out of an object, and is null in an array. */
#pragma once

#include "engine/base/value.h"

struct json {
    FILE *out;
    int depth;
    int broken_depth; /* down to this depth, each object or array starts a line */
    bool has_value;   /* the innermost open one has */
    size_t rows_max;  /* Tables are cut after so many rows; 0 for never. */
};

/* In an array, and at the top, `key` is NULL. `bracket` is the one to write. */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

void json_number(struct json *json, const char *key, uint64_t value);
void json_text(struct json *json, const char *key, const char *text);
void json_numbers(struct json *json, const char *key, const uint64_t *values, size_t count);
void json_value(struct json *json, const char *key, struct value value);

/* Writes the row's cells into the object that is open. */
void json_cells(struct json *json, const struct row *row);
