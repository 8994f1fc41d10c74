/* Finds the C++ classes of a library by their run-time type information, which stripping leaves
 * intact, and changes their virtual functions. It assumes the Itanium ABI. Names are mangled, as in
 * "N6tflite12ArenaPlannerE". All of these can change errno. */
#pragma once

#include "lib/grow.h"
#include "lib/symbols.h"

/* The name of an object's class; NULL if the address is no object with virtual functions. */
const char *class_name_of(const void *object);
/* Whether that class is the named one, or is derived from it. */
bool class_is_of(const void *object, const char *name);

/* The first slot of an object's virtual functions whose exported name has this part; or -1. */
int class_find_slot(const void *object, const char *part);

/* What the dynamic linker has made read-only after relocating it. Vtables lie there. */
struct relocated_data {
    struct loaded_object object;
    void **begin, **end;
};

/* Of the library that holds `address`. False if it has none. */
bool relocated_data_of(const void *address, struct relocated_data *out);
/* Whether the address lies in one of the library's readable segments. */
bool relocated_data_can_read(const struct relocated_data *data, const void *address);
/* Makes it writable until the second call. Only one thread at a time has any open. */
bool relocated_data_open(const struct relocated_data *data);
void relocated_data_close(const struct relocated_data *data);

struct vtables {
    void ***items; /* Each is the address of its first slot. */
    size_t count, capacity;
};

/* Those of the class and of all that are derived from it. The caller frees the items. */
struct vtables classes_find(const struct relocated_data *data, const char *name);

/* Another thread may be calling through it. */
static inline void vtable_set(void **vtable, int slot, void *function)
{
    atomic_store((_Atomic(void *) *)&vtable[slot], function);
}
