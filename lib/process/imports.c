#include "lib/process/imports.h"

#include "lib/symbols.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* On x86-64 and AArch64, the dynamic linker has made the addresses among these absolute. */
static uintptr_t dynamic_value(const struct link_map *object, ElfW(Sxword) tag)
{
    const ElfW(Dyn) *entry = object->l_ld;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_ptr : 0;
}

static bool write_slot(void **slot, void *value)
{
    size_t page_bytes = (size_t)getpagesize();
    void *page = (void *)((uintptr_t)slot & ~(page_bytes - 1));
    bool is_protected = symbols_is_protected(slot);
    if (is_protected && mprotect(page, page_bytes, PROT_READ | PROT_WRITE) < 0)
        return false;
    atomic_store((_Atomic(void *) *)slot, value);
    if (is_protected)
        mprotect(page, page_bytes, PROT_READ);
    return true;
}

/* With no replacement it only looks. */
static bool visit_slots(const void *code, const char *name, void *replacement)
{
    static const ElfW(Sxword) tables[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    struct link_map *object;
    if (!dladdr1(code, &(Dl_info){0}, (void **)&object, RTLD_DL_LINKMAP) ||
        !dynamic_value(object, DT_RELA) || dynamic_value(object, DT_SYMTAB) < object->l_addr)
        return false;
    const ElfW(Sym) *symbols = (const void *)dynamic_value(object, DT_SYMTAB);
    const char *names = (const char *)dynamic_value(object, DT_STRTAB);
    bool is_found = false;
    for (size_t i = 0; symbols && i < sizeof tables / sizeof *tables; i++) {
        const ElfW(Rela) *entry = (const void *)dynamic_value(object, tables[i][0]);
        for (size_t left = dynamic_value(object, tables[i][1]) / sizeof *entry; left--; entry++) {
            const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(entry->r_info)];
            if (symbol->st_shndx != SHN_UNDEF || entry->r_addend ||
                strcmp(names + symbol->st_name, name) != 0)
                continue;
            void **slot = (void **)(object->l_addr + entry->r_offset);
            if (replacement && !write_slot(slot, replacement))
                return false;
            is_found = true;
        }
    }
    return is_found;
}

void *imports_find(const void *code, const char *name)
{
    return visit_slots(code, name, NULL) ? symbols_find_for(code, name) : NULL;
}

bool imports_replace(const void *code, const char *name, void *replacement)
{
    return visit_slots(code, name, replacement);
}
