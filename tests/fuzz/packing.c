/* Takes the input both for a packed block, and for records that must survive packing unchanged. */
#include "engine/capture/packing.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct unpacker *unpacker;
    struct span input = {data, size}, records, packed = pack_records(input);
    unpacker = unpacker ? unpacker : unpacker_new();
    unpack_records(unpacker, input, &records);
    if (packed.size && (!unpack_records(unpacker, packed, &records) || records.size != size ||
                        memcmp(records.data, data, size) != 0))
        abort();
    return 0;
}
