/* The daemon's reading of shared memory. The input is two bytes of head for each ring, a byte of
 * sequence, and then the rings' contents in equal parts. */
#include "daemon/ring_reader.h"
#include "tests/fuzz/fuzz.h"

enum { RINGS = RING_BUFFER_MIN / RING_BYTES_MIN, HEAD_BYTES = 2 * RINGS + 1, DRAINS = 3 };

static void drain(struct ring_reader *reader)
{
    uint8_t batch[RING_BATCH_MAX];
    for (int size = ring_reader_begin(reader);
         size >= 0 && (size = ring_reader_next(reader, batch)) > 0;) {
        struct span records = {batch, (size_t)size}, body;
        struct record record;
        for (unsigned type;
             wire_next_record(&records, &type, &body) && record_decode(type, body, &record);)
            continue;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static alignas(struct ring_header) uint8_t memory[RING_HEADER_BYTES + RING_BUFFER_MIN];
    struct ring_reader reader;
    if (size < HEAD_BYTES)
        return 0;
    ring_reader_init(&reader, (struct ring_header *)memory, RING_BUFFER_MIN);
    uint8_t *rings = (uint8_t *)reader.untrusted + RING_HEADER_BYTES;
    size_t part =
        (size - HEAD_BYTES) / RINGS < RING_BYTES_MIN ? (size - HEAD_BYTES) / RINGS : RING_BYTES_MIN;
    for (size_t at = 0; at < RING_BUFFER_MIN;
         at++) /* a short part repeats, so that batches reach the wrap */
        rings[at] =
            part ? data[HEAD_BYTES + at / RING_BYTES_MIN * part + at % RING_BYTES_MIN % part] : 0;
    for (uint64_t turn = 1; turn <= DRAINS; turn++) {
        for (size_t ring = 0; ring < RINGS; ring++)
            atomic_store(&reader.untrusted->rings[ring].head,
                         turn * (data[2 * ring] | (uint64_t)data[2 * ring + 1] << 8));
        atomic_store(&reader.untrusted->sequence, turn * data[HEAD_BYTES - 1]);
        drain(&reader);
    }
    return 0;
}
