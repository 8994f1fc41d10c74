/* It knows no runtime's records, but only their roles in schemas/records.yaml. */
#include "engine/capture/preamble.h"

#include "engine/base/hash_table.h"
#include "engine/base/heap.h"

/* Beyond this, the definitions that have been unused for longest are left out. A file that is read
 * without the earlier ones then counts the runs that need them as lost. */
enum { BYTES_MAX = 64 << 20, ROW_BYTES_MAX = UINT8_MAX };

struct bytes {
    uint8_t *items;
    size_t count, capacity;
};

struct setting {
    UT_hash_handle hh;
    uint64_t key;
    struct bytes record;
};

struct definition {
    UT_hash_handle hh;
    uint64_t key;
    unsigned type;
    uint64_t used_at;     /* How many definitions had come when it last came or was used. */
    size_t size;          /* What it counts toward the limit. */
    struct bytes records; /* The definition and its parts. */
    size_t parts;
    struct setting *settings; /* They keep the order in which they first came. */
    /* Its latest rows, by their first column. Each slot has a byte of length, and then the row. */
    struct bytes row_slots, row_key;
    unsigned row_type;
};

struct preamble {
    struct definition *definitions;
    size_t size;
    uint64_t defined;
};

struct preamble *preamble_new(void)
{
    return heap_new(1, sizeof(struct preamble));
}

static void setting_fini(struct setting *setting)
{
    free(setting->record.items);
}

static void definition_fini(struct definition *definition)
{
    HASH_TABLE_FREE(definition->settings, setting_fini);
    free(definition->records.items);
    free(definition->row_slots.items);
    free(definition->row_key.items);
}

void preamble_free(struct preamble *preamble)
{
    if (preamble)
        HASH_TABLE_FREE(preamble->definitions, definition_fini);
    free(preamble);
}

/* Hashes the leading fields, and takes them off `body`. */
static uint64_t take_key(unsigned type, struct span *body, unsigned fields)
{
    uint64_t key = hash_step(0, record_traits[type].definition), number;
    struct span text;
    if (fields && record_traits[type].starts_with_text)
        return wire_get_span(body, &text) ? XXH3_64bits_withSeed(text.data, text.size, key) : key;
    for (unsigned i = 0; i < fields && wire_get_uint(body, &number); i++)
        key = hash_step(key, number);
    return key;
}

static void forget(struct preamble *preamble, struct definition *definition)
{
    if (!definition)
        return;
    preamble->size -= definition->size;
    HASH_DEL(preamble->definitions, definition);
    definition_fini(definition);
    free(definition);
}

static void forget_all(struct preamble *preamble, unsigned type)
{
    for (struct definition *definition = preamble->definitions, *next; definition;
         definition = next) {
        next = definition->hh.next;
        if (definition->type == type)
            forget(preamble, definition);
    }
}

static struct definition *define(struct preamble *preamble, unsigned type, uint64_t key)
{
    struct definition *definition = heap_new(1, sizeof *definition);
    definition->key = key;
    definition->type = type;
    definition->used_at = ++preamble->defined;
    preamble->size += definition->size = sizeof *definition;
    HASH_ADD(hh, preamble->definitions, key, sizeof key, definition);
    return definition;
}

/* These two return by how much the definition has grown. */
static size_t take_setting(struct definition *definition, uint64_t key, struct span record)
{
    struct setting *setting;
    HASH_FIND(hh, definition->settings, &key, sizeof key, setting);
    size_t before = setting ? sizeof *setting + setting->record.capacity : 0;
    if (!setting) {
        setting = heap_new(1, sizeof *setting);
        setting->key = key;
        HASH_ADD(hh, definition->settings, key, sizeof key, setting);
    }
    setting->record.count = 0;
    LIST_EXTEND(setting->record, record.data, record.size);
    return sizeof *setting + setting->record.capacity - before;
}

static size_t slot_bytes(unsigned type)
{
    return 1 + (size_t)record_traits[type].columns * WIRE_NUMBER_MAX;
}

/* A first column is an index among the definition's parts. */
static size_t take_rows(struct definition *definition, unsigned type, struct span key,
                        struct span body)
{
    struct bytes *slots = &definition->row_slots;
    size_t stride = slot_bytes(type), before = slots->count;
    struct span rows;
    if (!wire_get_span(&body, &rows) || stride > ROW_BYTES_MAX ||
        definition->parts > BYTES_MAX / stride || (before && type != definition->row_type))
        return 0;
    if (!before) {
        definition->row_type = type;
        LIST_EXTEND(definition->row_key, key.data, key.size);
        slots->items = heap_new(definition->parts, stride);
        slots->count = definition->parts * stride;
    }
    for (uint64_t index, other; rows.size;) {
        const uint8_t *start = rows.data;
        bool is_valid = wire_get_uint(&rows, &index);
        for (unsigned column = 1; column < record_traits[type].columns; column++)
            is_valid &= wire_get_uint(&rows, &other);
        if (!is_valid || index >= slots->count / stride)
            break;
        uint8_t *slot = slots->items + index * stride;
        *slot = (uint8_t)(rows.data - start);
        memcpy(slot + 1, start, *slot);
    }
    return slots->count - before;
}

/* Forgets what has not been used since the older half came, and more if that is not enough. Only
 * the uses of graphs, which have parts, are known. A definition without a key is one of a few, and
 * tells what the whole capture is of. */
static void make_room(struct preamble *preamble)
{
    for (uint64_t kept = HASH_COUNT(preamble->definitions) / 2;; kept /= 2) {
        for (struct definition *definition = preamble->definitions, *next; definition;
             definition = next) {
            next = definition->hh.next;
            if (record_traits[definition->type].key_fields &&
                definition->used_at + kept <= preamble->defined && (definition->parts || !kept))
                forget(preamble, definition);
        }
        if (!kept || preamble->size <= BYTES_MAX)
            return;
    }
}

static void take_record(struct preamble *preamble, unsigned type, struct span body)
{
    const struct record_traits *traits = &record_traits[type];
    struct span whole = {body.data - WIRE_HEAD_BYTES, body.size + WIRE_HEAD_BYTES}, rest = body;
    uint64_t key = take_key(type, &rest, record_traits[traits->definition].key_fields);
    struct definition *definition;
    HASH_FIND(hh, preamble->definitions, &key, sizeof key, definition);
    if (traits->role == RECORD_ROLE_END || traits->role == RECORD_ROLE_DEFINITION) {
        forget(preamble, definition);
        definition = traits->role == RECORD_ROLE_END ? NULL : define(preamble, type, key);
    }
    if (!definition)
        return;

    size_t growth = whole.size;
    if (traits->role == RECORD_ROLE_SETTING) {
        growth = take_setting(definition, take_key(type, &body, traits->key_fields), whole);
    } else if (traits->role == RECORD_ROLE_ROWS) {
        growth = definition->parts
                     ? take_rows(definition, type, span_between(body.data, rest.data), rest)
                     : 0;
    } else {
        LIST_EXTEND(definition->records, whole.data, whole.size);
        definition->parts += traits->role == RECORD_ROLE_PART;
    }
    definition->size += growth;
    preamble->size += growth;
    if (preamble->size > BYTES_MAX)
        make_room(preamble);
}

/* Definitions are written in the order in which they came, so a use is only marked. */
static void note_use(struct preamble *preamble, unsigned type, struct span body)
{
    uint64_t key = take_key(type, &body, record_traits[record_traits[type].definition].key_fields);
    struct definition *definition;
    HASH_FIND(hh, preamble->definitions, &key, sizeof key, definition);
    if (definition)
        definition->used_at = preamble->defined;
}

void preamble_take(struct preamble *preamble, struct span records)
{
    struct span body;
    for (unsigned type; wire_next_record(&records, &type, &body);) {
        const struct record_traits *traits = &record_traits[type];
        if (traits->role == RECORD_ROLE_END && !traits->key_fields)
            forget_all(preamble, traits->definition);
        else if (traits->role == RECORD_ROLE_WORK && traits->definition != type &&
                 preamble->size > BYTES_MAX / 4)
            note_use(preamble, type, body);
        else if (traits->role != RECORD_ROLE_EVENT && traits->role != RECORD_ROLE_WORK &&
                 traits->role != RECORD_ROLE_PIECE)
            take_record(preamble, type, body);
    }
}

static void write_rows(const struct definition *definition, struct capture_writer *writer)
{
    const struct bytes *slots = &definition->row_slots;
    uint8_t rows[WIRE_RECORD_MAX / 2], record[WIRE_RECORD_MAX];
    for (size_t next = 0; next < slots->count;) {
        uint8_t *end = rows;
        for (; next < slots->count && end + ROW_BYTES_MAX <= rows + sizeof rows;
             next += slot_bytes(definition->row_type))
            end = mempcpy(end, slots->items + next + 1, slots->items[next]);
        uint8_t *at =
            mempcpy(record + WIRE_HEAD_BYTES, definition->row_key.items, definition->row_key.count);
        at = wire_close_record(record, definition->row_type,
                               wire_put_span(at, span_between(rows, end)));
        capture_writer_append(writer, span_between(record, at));
    }
}

/* Rows can refer to settings, so they come last. */
int preamble_write(const struct preamble *preamble, struct capture_writer *writer)
{
    capture_writer_set_repeating(writer, true);
    for (const struct definition *definition = preamble->definitions; definition;
         definition = definition->hh.next) {
        capture_writer_append(writer,
                              (struct span){definition->records.items, definition->records.count});
        for (const struct setting *setting = definition->settings; setting;
             setting = setting->hh.next)
            capture_writer_append(writer,
                                  (struct span){setting->record.items, setting->record.count});
        write_rows(definition, writer);
    }
    return capture_writer_set_repeating(writer, false);
}
