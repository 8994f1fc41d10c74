#include "daemon/flight.h"

#include "engine/base/heap.h"

#include <stdlib.h>

struct held_batch {
    struct held_batch *next;
    uint64_t work;
    size_t size;
    uint8_t bytes[];
};

struct flight {
    struct preamble *preamble;
    struct held_batch *first, *last;
    uint64_t work;
    size_t bytes;
};

struct flight *flight_new(void)
{
    struct flight *flight = heap_new(1, sizeof *flight);
    flight->preamble = preamble_new();
    return flight;
}

void flight_free(struct flight *flight)
{
    if (!flight)
        return;
    for (struct held_batch *batch; (batch = flight->first); free(batch))
        flight->first = batch->next;
    preamble_free(flight->preamble);
    free(flight);
}

static void let_go(struct flight *flight)
{
    struct held_batch *batch = flight->first;
    preamble_take(flight->preamble, (struct span){batch->bytes, batch->size});
    flight->first = batch->next;
    flight->work -= batch->work;
    flight->bytes -= sizeof *batch + batch->size;
    free(batch);
}

/* The pieces of a run that has gone may stay behind. A reader ignores them. */
void flight_add(struct flight *flight, struct span batch, uint64_t work, uint64_t keep)
{
    struct held_batch *held = heap_new(1, sizeof *held + batch.size);
    held->work = work;
    held->size = batch.size;
    memcpy(held->bytes, batch.data, batch.size);
    *(flight->first ? &flight->last->next : &flight->first) = held;
    flight->last = held;
    flight->work += work;
    flight->bytes += sizeof *held + batch.size;
    while (flight->first != held && (flight->work > keep || flight->bytes > FLIGHT_BYTES_MAX))
        let_go(flight);
}

int flight_write(const struct flight *flight, struct capture_writer *writer)
{
    int result = preamble_write(flight->preamble, writer);
    for (const struct held_batch *batch = flight->first; batch && result == 0; batch = batch->next)
        result = capture_writer_append(writer, (struct span){batch->bytes, batch->size});
    return result;
}
