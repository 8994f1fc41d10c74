#include "lib/ring_memory.h"

#include "lib/sandbox.h"

#include <errno.h>
#include <sys/mman.h>

static void *map_header(void *place, int flags, int fd)
{
    return mmap(place, RING_HEADER_BYTES, PROT_READ | PROT_WRITE, flags | (place ? MAP_FIXED : 0),
                fd, 0);
}

int ring_memory_map(struct ring_memory *memory, int memfd, uint64_t buffer_bytes)
{
    if (buffer_bytes < RING_BUFFER_MIN || buffer_bytes > RING_BUFFER_MAX)
        return -ERANGE;
    struct ring_geometry geometry = ring_geometry_for(buffer_bytes);
    void *rings = mmap(NULL, ring_data_bytes(geometry), PROT_READ | PROT_WRITE, MAP_SHARED, memfd,
                       RING_HEADER_BYTES);
    void *header = rings == MAP_FAILED ? MAP_FAILED : map_header(memory->header, MAP_SHARED, memfd);
    if (header == MAP_FAILED) {
        int error = errno;
        if (rings != MAP_FAILED)
            munmap(rings, ring_data_bytes(geometry));
        return error == EAGAIN ? -ENOMEM : -error; /* the first is the limit on locked memory */
    }
    memory->header = header;
    memory->rings = rings;
    memory->geometry = geometry;
    return 0;
}

void ring_memory_unmap(struct ring_memory *memory)
{
    if (memory->rings && sandbox_allows(SANDBOX_CONNECT)) {
        munmap(memory->rings, ring_data_bytes(memory->geometry));
        map_header(memory->header, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    }
    memory->rings = NULL;
}
