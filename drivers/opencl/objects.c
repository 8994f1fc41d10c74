#include "drivers/opencl/objects.h"

#include "lib/host.h"
#include "lib/rings.h"

static _Atomic uint64_t alive[OBJECT_KIND_COUNT];
static atomic_bool reporting;

static void report(void)
{
    uint8_t rows[OBJECT_KIND_COUNT * ROW_OPENCL_ALIVE_OBJECTS_MAX], *end = rows;
    for (unsigned kind = 0; kind < OBJECT_KIND_COUNT; kind++)
        end = row_opencl_alive_objects_put(
            end, &(struct row_opencl_alive_objects){kind, atomic_load(&alive[kind])});
    uint8_t bytes[sizeof rows + 32];
    struct record_opencl_alive record = {span_between(rows, end)};
    rings_publish(atomic_load(&rings_epoch),
                  span_between(bytes, record_opencl_alive_put(bytes, &record)));
}

static void count(enum object_kind kind, int change)
{
    atomic_fetch_add_explicit(&alive[kind], (uint64_t)change, memory_order_relaxed);
    if (UNLIKELY(atomic_load_explicit(&reporting, memory_order_relaxed)))
        report();
}

void object_publish(struct handle *entry, const void *key, enum object_kind kind)
{
    handle_publish(entry, key);
    count(kind, 1);
}

void object_drop(struct handle *entry, enum object_kind kind)
{
    handle_drop(entry);
    count(kind, -1);
}

void *object_claim(struct handle_table *table, const void *key, size_t entry_bytes,
                   enum object_kind kind)
{
    struct handle *stale = handle_find(table, key);
    if (stale)
        object_drop(stale, kind);
    return handle_claim(table, key, entry_bytes);
}

int32_t object_retained(struct handle_table *table, const void *key, int32_t code)
{
    if (code == 0)
        handle_retain(handle_find(table, key));
    return code;
}

void object_release(struct handle_table *table, const void *key, enum object_kind kind)
{
    struct handle *entry = handle_find(table, key);
    if (handle_release(entry))
        object_drop(entry, kind);
}

uint64_t objects_alive(enum object_kind kind)
{
    return atomic_load_explicit(&alive[kind], memory_order_relaxed);
}

void objects_report_from_now(void)
{
    atomic_store(&reporting, true);
    report();
}
