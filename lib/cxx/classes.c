#include "lib/cxx/classes.h"

#include "lib/cxx/probe.h"
#include "lib/lock.h"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    NAME_BYTES_MAX = 4096,
    BASES_DEEP_MAX = 16,
    BASES_MAX = 64,
    SLOTS_MAX = 64,
    KNOWN_KINDS = 8
};

/* The words of a type_info. That of a class with several bases has two for each from the last on.
 */
enum { INFO_NAME = 1, INFO_BASE, INFO_BASE_COUNT = INFO_BASE, INFO_BASES };
enum { BASE_IS_VIRTUAL = 1, BASE_OFFSET_SHIFT = 8 };

enum info_kind { NO_CLASS, WITHOUT_BASE, WITH_ONE_BASE, WITH_BASES };

/* It saves asking again about the few vtables that type_infos have. */
struct known_kinds {
    struct {
        const void *vtable;
        enum info_kind kind;
    } items[KNOWN_KINDS];
    size_t count;
};

static const char *name_in(const void *info)
{
    const char *name = probe_text(probe_word(info, INFO_NAME), NAME_BYTES_MAX);
    return name && *name == '*' ? name + 1 : name;
}

const char *class_name_of(const void *object)
{
    return name_in(probe_word(probe_word(object, 0), -1));
}

/* The first word of `info` can be read. */
static EARLY enum info_kind kind_of(const void *info, struct known_kinds *known)
{
    static const char *const names[] = {[WITHOUT_BASE] = "N10__cxxabiv117__class_type_infoE",
                                        [WITH_ONE_BASE] = "N10__cxxabiv120__si_class_type_infoE",
                                        [WITH_BASES] = "N10__cxxabiv121__vmi_class_type_infoE"};
    const void *vtable = *(void *const *)info;
    for (size_t i = 0; i < known->count; i++)
        if (known->items[i].vtable == vtable)
            return known->items[i].kind;
    const char *name = class_name_of(info);
    enum info_kind kind = WITH_BASES;
    while (kind != NO_CLASS && !(name && strcmp(name, names[kind]) == 0))
        kind--;
    if (kind != NO_CLASS && known->count < KNOWN_KINDS) {
        known->items[known->count].vtable = vtable;
        known->items[known->count++].kind = kind;
    }
    return kind;
}

/* Only bases that start where the object does count, since only those share its vtable. */
static bool derives_from(const void *info, const char *wanted, struct known_kinds *known)
{
    for (int depth = 0; info && depth < BASES_DEEP_MAX; depth++) {
        enum info_kind kind = kind_of(info, known);
        if (kind == NO_CLASS)
            return false;
        const char *name = object_word(info, INFO_NAME);
        if (strcmp(name + (*name == '*'), wanted) == 0)
            return true;
        const void *base = kind == WITH_ONE_BASE ? object_word(info, INFO_BASE) : NULL;
        ptrdiff_t count =
            kind == WITH_BASES ? ((const uint32_t *)((void *const *)info + INFO_BASE_COUNT))[1] : 0;
        for (ptrdiff_t i = 0; !base && i < count && i < BASES_MAX; i++) {
            uintptr_t place = (uintptr_t)object_word(info, INFO_BASES + 2 * i + 1);
            base = place >> BASE_OFFSET_SHIFT || place & BASE_IS_VIRTUAL
                       ? NULL
                       : object_word(info, INFO_BASES + 2 * i);
        }
        info = base;
    }
    return false;
}

bool class_is_of(const void *object, const char *name)
{
    const void *info = probe_word(probe_word(object, 0), -1);
    return name_in(info) && probe_word(info, 0) &&
           derives_from(info, name, &(struct known_kinds){0});
}

int class_find_slot(const void *object, const char *part)
{
    const void *vtable = probe_word(object, 0);
    for (int slot = 0; slot < SLOTS_MAX; slot++) {
        void *function = probe_word(vtable, slot);
        Dl_info info;
        if (!function || !dladdr(function, &info))
            return -1;
        if (info.dli_sname && info.dli_saddr == function && strstr(info.dli_sname, part))
            return slot;
    }
    return -1;
}

bool relocated_data_of(const void *address, struct relocated_data *out)
{
    if (!symbols_describe_object(address, &out->object))
        return false;
    const ElfW(Phdr) *parts = out->object.parts;
    for (const ElfW(Phdr) *part = parts; part < parts + out->object.part_count; part++) {
        if (part->p_type != PT_GNU_RELRO)
            continue;
        uintptr_t begin = (out->object.base + part->p_vaddr) / sizeof(void *) * sizeof(void *);
        out->begin = (void **)begin;
        out->end = out->begin + part->p_memsz / sizeof(void *);
        return probe_is_readable(out->begin, (size_t)(out->end - out->begin) * sizeof(void *));
    }
    return false;
}

bool relocated_data_can_read(const struct relocated_data *data, const void *address)
{
    const ElfW(Phdr) *parts = data->object.parts;
    for (const ElfW(Phdr) *part = parts; part < parts + data->object.part_count; part++)
        if (part->p_type == PT_LOAD && part->p_flags & PF_R &&
            (uintptr_t)address - data->object.base - part->p_vaddr < part->p_memsz)
            return true;
    return false;
}

/* The dynamic linker leaves a last page that is only in part relocated data writable. */
static bool protect(const struct relocated_data *data, int access)
{
    uintptr_t mask = ~((uintptr_t)getpagesize() - 1), begin = (uintptr_t)data->begin & mask;
    return mprotect((void *)begin, ((uintptr_t)data->end & mask) - begin, access) == 0;
}

static struct lock writing;

bool relocated_data_open(const struct relocated_data *data)
{
    lock_take(&writing);
    bool is_open = protect(data, PROT_READ | PROT_WRITE);
    if (!is_open)
        lock_release(&writing);
    return is_open;
}

void relocated_data_close(const struct relocated_data *data)
{
    protect(data, PROT_READ);
    lock_release(&writing);
}

/* Most other words that follow a zero are ruled out here, with no system call. */
static EARLY bool may_be_info(const struct relocated_data *data, void *const *info)
{
    if ((uintptr_t)info % sizeof *info || info < data->begin || info + INFO_NAME >= data->end ||
        !info[0] || !relocated_data_can_read(data, info[INFO_NAME]))
        return false;
    char first = *(const char *)info[INFO_NAME];
    return first == 'N' || first == '*' || (first >= '1' && first <= '9');
}

/* A vtable begins with the object's offset, which is 0 for its first base, and its type_info. */
EARLY struct vtables classes_find(const struct relocated_data *data, const char *name)
{
    struct vtables found = {0};
    struct known_kinds known = {0};
    for (void **word = data->begin; word + 2 < data->end; word++)
        if (!word[0] && may_be_info(data, word[1]) && derives_from(word[1], name, &known) &&
            !ARRAY_PUSH(found, word + 2))
            found.count = 0;
    return found;
}
