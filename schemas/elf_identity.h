/* Tells one build of an executable or a library from another, alike in memory and on disk. */
#pragma once

#include <link.h>
#include <xxhash.h>

/* Start with this, and then add the contents of each PT_NOTE segment in order. */
static inline uint64_t elf_identity_of_headers(const ElfW(Phdr) * parts, size_t count)
{
    return XXH3_64bits(parts, count * sizeof *parts);
}

static inline uint64_t elf_identity_add_note(uint64_t identity, const void *note, size_t bytes)
{
    return XXH3_64bits_withSeed(note, bytes, identity);
}
