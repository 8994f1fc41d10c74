/* Streams JSON. A value that is absent is left out of an object, and is null in an array. */
#pragma once

#include "engine/model/fields.h"

struct json {
    FILE *out;
    int depth;
    int broken_depth; /* down to this depth, each object or array starts a line */
    bool has_value;   /* the innermost open one has */
};

/* In an array, and at the top, `key` is NULL. `bracket` is the one to write. */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

void json_number(struct json *json, const char *key, uint64_t value);
/* NaN and the infinities are absent. */
void json_real(struct json *json, const char *key, double value);
/* The same, rounded to a whole number. */
void json_rounded(struct json *json, const char *key, double value);
void json_flag(struct json *json, const char *key, bool value);
void json_text(struct json *json, const char *key, const char *text);
void json_numbers(struct json *json, const char *key, const uint64_t *values, size_t count);

void json_field(struct json *json, const char *key, struct subject subject, enum field field);
/* Every field that schemas/fields.yaml gives the subject's kind of object, by its name. */
void json_fields(struct json *json, struct subject subject);
/* Those of the capture, with its `process` and its `warnings`. */
void json_capture(struct json *json, const struct model *model);
