/* The program's objects that are alive, counted by kind and by the site that made them. */
#pragma once

#include "drivers/opencl/site.h"

/* Makes a claimed entry the object behind `key`, with one reference. The first takes it to be made
 * by this thread's latest call; only the second may be called under the inventory's lock. */
void object_publish(struct handle *entry, const void *key, enum object_kind kind);
void object_publish_from(struct site *site, struct handle *entry, const void *key,
                         enum object_kind kind);
/* Drops an entry, before the runtime hears of the release: most new handles reuse an address. */
void object_drop(struct handle *entry, enum object_kind kind);

/* An entry for a handle that the runtime has just made, as handle_claim() gives. An entry that is
 * still there belongs to an object whose release went past the hooks, and is dropped. */
void *object_claim(struct handle_table *table, const void *key, size_t entry_bytes,
                   enum object_kind kind);

/* Follow the program's references, for objects that need no tidying up. The first returns `code`.
 */
int32_t object_retained(struct handle_table *table, const void *key, int32_t code);
void object_release(struct handle_table *table, const void *key, enum object_kind kind);

uint64_t objects_alive(enum object_kind kind);
/* Tells a new daemon the counts. */
void objects_report_all(void);
