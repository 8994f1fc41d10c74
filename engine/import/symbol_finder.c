#include "engine/import/symbol_finder.h"

#include "engine/base/scope.h"
#include "schemas/elf_identity.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <libiberty/demangle.h>
#include <sys/stat.h>

enum { FILES_MAX = 64 };

struct code_file {
    char *path;
    uint64_t identity;
    Dwfl *session;
    Dwfl_Module *module; /* NULL if the file cannot be used. */
};

struct symbol_finder {
    LIST_OF(struct code_file) files;
};

struct symbol_finder *symbol_finder_new(void)
{
    return heap_new(1, sizeof(struct symbol_finder));
}

void symbol_finder_free(struct symbol_finder *finder)
{
    EACH_ITEM (file, finder->files) {
        dwfl_end(file->session);
        free(file->path);
    }
    free(finder->files.items);
    free(finder);
}

static bool has_identity(int fd, uint64_t wanted)
{
    size_t count = 0, size = 0;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    const char *bytes = elf && elf_getphdrnum(elf, &count) == 0 ? elf_rawfile(elf, &size) : NULL;
    const Elf64_Phdr *parts = bytes ? elf64_getphdr(elf) : NULL;
    uint64_t identity = parts ? elf_identity_of_headers(parts, count) : 0;
    for (size_t i = 0; parts && i < count; i++)
        if (parts[i].p_type == PT_NOTE && parts[i].p_offset <= size &&
            parts[i].p_filesz <= size - parts[i].p_offset)
            identity =
                elf_identity_add_note(identity, bytes + parts[i].p_offset, parts[i].p_filesz);
    elf_end(elf);
    return parts && identity == wanted;
}

/* A capture can name any path, so only a regular file is opened. Separate debug files are looked
 * for on this machine alone. */
static void open_file(struct code_file *file)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo};
    struct stat status;
    int fd = stat(file->path, &status) == 0 && S_ISREG(status.st_mode)
                 ? open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                 : -1;
    if (fd >= 0 && has_identity(fd, file->identity) && (file->session = dwfl_begin(&callbacks))) {
        file->module = dwfl_report_elf(file->session, file->path, file->path, fd, 0, true);
        dwfl_report_end(file->session, NULL, NULL);
    }
    if (fd >= 0 && !file->module)
        close(fd);
}

static Dwfl_Module *module_of(struct symbol_finder *finder, const char *path, uint64_t identity)
{
    EACH_ITEM (file, finder->files)
        if (file->identity == identity && strcmp(file->path, path) == 0)
            return file->module;
    if (finder->files.count == FILES_MAX)
        return NULL;
    struct code_file file = {.path = heap_text(path), .identity = identity};
    open_file(&file);
    LIST_APPEND(finder->files, file);
    return file.module;
}

/* A compiler's copies of a function, such as "step.constprop.0", go by its name. */
static void add_name(struct texts *names, const char *symbol)
{
    AUTO_FREE char *plain = heap_format("%.*s", (int)strcspn(symbol, ".@"), symbol);
    AUTO_FREE char *demangled = cplus_demangle_v3(plain, DMGL_NO_OPTS);
    LIST_APPEND(*names, heap_text(demangled ? demangled : plain));
}

/* The functions of OpenCL's own C++ headers are no part of the program. */
static void add_inlined(Dwfl_Module *module, uint64_t address, struct texts *names)
{
    Dwarf_Addr bias;
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, &bias);
    AUTO_FREE Dwarf_Die *innermost = NULL, *scopes = NULL;
    int count = unit && dwarf_getscopes(unit, address - bias, &innermost) > 0
                    ? dwarf_getscopes_die(innermost, &scopes)
                    : 0;
    for (int i = 0; i < count && dwarf_tag(&scopes[i]) != DW_TAG_subprogram; i++) {
        Dwarf_Attribute attribute;
        const char *name = dwarf_formstring(
                       dwarf_attr_integrate(&scopes[i], DW_AT_linkage_name, &attribute)),
                   *file = dwarf_decl_file(&scopes[i]);
        name = name ? name : dwarf_diename(&scopes[i]);
        if (dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine && name &&
            !(file && strstr(file, "/CL/")))
            add_name(names, name);
    }
}

void symbol_finder_name(struct symbol_finder *finder, const char *path, uint64_t identity,
                        uint64_t address, struct texts *names)
{
    Dwfl_Module *module = module_of(finder, path, identity);
    GElf_Off offset = 0;
    GElf_Sym symbol;
    const char *name =
        module ? dwfl_module_addrinfo(module, address - 1, &offset, &symbol, NULL, NULL, NULL)
               : NULL;
    if (!name || offset >= symbol.st_size)
        return;
    add_inlined(module, address - 1, names);
    add_name(names, name);
}
