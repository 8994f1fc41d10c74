/* Stands in for lib/symbols.c in a program that links ggml statically, where the linker has found
 * every function already. References are weak, since releases of ggml differ in what they have.
 * Under --wrap, a reference to NAME reaches our hook, and one to __real_NAME reaches ggml. */
#include "drivers/ggml/library.h"
#include "hooked.h"

#define DECLARE_FUNCTION(result, name, parameters) \
    extern const char function_##name[] __asm__("ggml_" #name) __attribute__((weak));
#define DECLARE_HOOKED(name) \
    extern const char real_##name[] __asm__("__real_" #name) __attribute__((weak));
REQUIRED_FUNCTIONS(DECLARE_FUNCTION)
OPTIONAL_FUNCTIONS(DECLARE_FUNCTION)
HOOKED_FUNCTIONS(DECLARE_HOOKED)

#define FUNCTION_ROW(result, name, parameters) {"ggml_" #name, function_##name},
#define HOOKED_ROW(name) {#name, real_##name},

/* The hooked ones are first, so that a name finds the real function. */
static struct symbol {
    const char *name;
    const void *address;
    struct route route;
} symbols[] = {HOOKED_FUNCTIONS(HOOKED_ROW) REQUIRED_FUNCTIONS(FUNCTION_ROW)
                   OPTIONAL_FUNCTIONS(FUNCTION_ROW)};

enum { SYMBOL_COUNT = sizeof symbols / sizeof *symbols };

static struct symbol *find(const char *name)
{
    for (struct symbol *symbol = symbols; symbol < symbols + SYMBOL_COUNT; symbol++)
        if (strcmp(symbol->name, name) == 0)
            return symbol->address ? symbol : NULL;
    return NULL;
}

/* Before the program's own constructors, which may already compute. */
__attribute__((constructor(101))) static void make_routes(void)
{
    for (struct symbol *symbol = symbols; symbol < symbols + SYMBOL_COUNT; symbol++)
        symbol->route =
            (struct route){.caller_bytes = UINTPTR_MAX, .target = (void *)symbol->address};
}

struct route *hook_resolve(struct hook *hook, const void *caller)
{
    (void)caller;
    struct symbol *symbol = find(hook->name);
    if (symbol)
        atomic_store(&hook->routes, &symbol->route);
    return symbol ? &symbol->route : NULL;
}

void *symbols_open_object(const void *address, const char **path)
{
    (void)address;
    *path = "the program itself";
    return symbols;
}

void *symbols_find(void *handle, const char *name)
{
    (void)handle;
    const struct symbol *symbol = find(name);
    return symbol ? (void *)symbol->address : NULL;
}

bool symbols_object_mentions(const void *address, const char *text)
{
    extern const char program_begin[] __asm__("__executable_start");
    extern const char constants_end[] __asm__("__GNU_EH_FRAME_HDR") __attribute__((weak));
    (void)address;
    return constants_end &&
           memmem(program_begin, (size_t)(constants_end - program_begin), text, strlen(text));
}

/* The program itself is never unloaded. */
void symbols_clear_on_unload(const void *address, _Atomic uintptr_t *word)
{
    (void)address, (void)word;
}
