/* What schemas/records.yaml says of each type of record, apart from its fields. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum origin { ORIGIN_UNKNOWN, ORIGIN_LINK, ORIGIN_HOST, ORIGIN_DAEMON };

/* The head of schemas/records.yaml explains these. A type that is not known is an event. */
enum record_role {
    RECORD_ROLE_EVENT,
    RECORD_ROLE_DEFINITION,
    RECORD_ROLE_PART,
    RECORD_ROLE_SETTING,
    RECORD_ROLE_ROWS,
    RECORD_ROLE_END,
    RECORD_ROLE_WORK,
    RECORD_ROLE_PIECE,
};

/* The head of schemas/records.yaml explains these too. */
enum packing { PACKING_NONE, PACKING_DIFFERENCE, PACKING_BY_PLACE, PACKING_BY_COLUMN };

enum { RECORD_LAYOUT_MAX = 8 };

struct record_traits {
    enum origin origin;
    enum record_role role;
    uint8_t definition; /* The type of the definition that it belongs to, or its own type. */
    uint8_t key_fields; /* The number of leading fields that are its key. */
    uint8_t columns;    /* The number of columns of its last field, if that holds rows. */
    bool starts_with_text;
    uint8_t packing; /* An `enum packing`. */
    /* If its rows are packed, a digit for each field: its columns, or 0 for a number. */
    char layout[RECORD_LAYOUT_MAX];
};

extern const struct record_traits record_traits[256];
