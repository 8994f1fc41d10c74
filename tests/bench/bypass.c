#include "tests/bench/bypass.h"

#include "tests/support/scenario.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SLOTS_MAX = 64 };

static struct slot {
    void **place, *hook, *real;
} slots[SLOTS_MAX];
static size_t slot_count;

static void *real_function(const char *name)
{
    Dl_info cpu;
    dladdr(dlsym(RTLD_DEFAULT, "ggml_backend_cpu_init"), &cpu);
    return dlsym(dlopen(cpu.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
}

static void add_if_hooked(void **place)
{
    Dl_info target;
    if (!dladdr(*place, &target) || !strstr(target.dli_fname, "libgraphtap") ||
        target.dli_saddr != *place || strncmp(target.dli_sname, "ggml_", strlen("ggml_")) != 0)
        return;
    uintptr_t page_bytes = (uintptr_t)getpagesize();
    if (slot_count == SLOTS_MAX || mprotect((void *)((uintptr_t)place & ~(page_bytes - 1)),
                                            page_bytes, PROT_READ | PROT_WRITE) != 0)
        scenario_fail("bypassing a hook", (long)slot_count);
    slots[slot_count++] = (struct slot){place, *place, real_function(target.dli_sname)};
}

static ElfW(Addr) dynamic_value(const struct link_map *object, ElfW(Sxword) tag)
{
    const ElfW(Dyn) *entry = object->l_ld;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_ptr : 0;
}

static void scan(const struct link_map *object, ElfW(Sxword) table_tag, ElfW(Sxword) size_tag)
{
    const ElfW(Rela) *relocations = (const void *)dynamic_value(object, table_tag);
    for (size_t i = 0; relocations && i < dynamic_value(object, size_tag) / sizeof *relocations;
         i++)
        if (ELF64_R_SYM(relocations[i].r_info))
            add_if_hooked((void **)(object->l_addr + relocations[i].r_offset));
}

void bypass_init(void)
{
    if (!getenv("LD_BIND_NOW"))
        scenario_fail("finding LD_BIND_NOW=1", 0);
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next) {
        if (!*object->l_name || strstr(object->l_name, "libggml")) {
            scan(object, DT_RELA, DT_RELASZ);
            scan(object, DT_JMPREL, DT_PLTRELSZ);
        }
    }
}

void bypass_set(bool bypassed)
{
    for (size_t i = 0; i < slot_count; i++)
        *slots[i].place = bypassed ? slots[i].real : slots[i].hook;
}
