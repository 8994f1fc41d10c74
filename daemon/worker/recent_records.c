#include "daemon/worker/recent_records.h"

#include "engine/base/heap.h"

#include <stdlib.h>

struct held_record {
    struct held_record *next;
    uint64_t work;
    size_t size;
    uint8_t bytes[];
};

struct recent_records {
    struct preamble *preamble;
    struct held_record *first, *last;
    uint64_t work;
    size_t bytes;
};

struct recent_records *recent_records_new(void)
{
    struct recent_records *recent = heap_new(1, sizeof *recent);
    recent->preamble = preamble_new();
    return recent;
}

void recent_records_free(struct recent_records *recent)
{
    if (!recent)
        return;
    for (struct held_record *record; (record = recent->first); free(record))
        recent->first = record->next;
    preamble_free(recent->preamble);
    free(recent);
}

static void let_go(struct recent_records *recent)
{
    struct held_record *record = recent->first;
    preamble_take(recent->preamble, (struct span){record->bytes, record->size});
    recent->first = record->next;
    recent->work -= record->work;
    recent->bytes -= sizeof *record + record->size;
    free(record);
}

/* The pieces of a run that has gone may stay behind. A reader ignores them. */
void recent_records_add(struct recent_records *recent, struct span record, uint64_t work,
                        uint64_t keep)
{
    struct held_record *held = heap_new(1, sizeof *held + record.size);
    held->work = work;
    held->size = record.size;
    memcpy(held->bytes, record.data, record.size);
    *(recent->first ? &recent->last->next : &recent->first) = held;
    recent->last = held;
    recent->work += work;
    recent->bytes += sizeof *held + record.size;
    while (recent->first != held && (recent->work > keep || recent->bytes > FLIGHT_BYTES_MAX))
        let_go(recent);
}

int recent_records_write(const struct recent_records *recent, struct capture_writer *writer)
{
    int result = preamble_write(recent->preamble, writer);
    for (const struct held_record *record = recent->first; record && result == 0;
         record = record->next)
        result = capture_writer_append(writer, (struct span){record->bytes, record->size});
    return result;
}
