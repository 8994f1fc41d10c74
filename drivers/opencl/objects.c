#include "drivers/opencl/objects.h"

#include "drivers/opencl/call.h"

enum { PEAK_RECORDED_MIN = 2 };

static _Atomic uint64_t alive[OBJECT_KIND_COUNT];

/* Of threads that race here, the last to store looks again. */
static void report(enum object_kind kind)
{
    uint64_t count;
    do
        atomic_store(&call_account()->alive[kind], count = atomic_load(&alive[kind]));
    while (count != atomic_load(&alive[kind]));
}

/* A peak that finds no room is made up for by the next. */
static void count_for_site(struct site *site, enum object_kind kind)
{
    uint32_t count = atomic_fetch_add(&site->alive[kind], 1) + 1;
    if (count < PEAK_RECORDED_MIN || count <= atomic_load(&site->peak[kind]))
        return;
    atomic_store(&site->peak[kind], count);
    uint8_t bytes[48];
    struct record_opencl_peak record = {.site = site->number, .kind = kind, .count = count};
    rings_publish(atomic_load(&rings_epoch),
                  span_between(bytes, record_opencl_peak_put(bytes, &record)));
}

void object_publish_from(struct site *site, struct handle *entry, const void *key,
                         enum object_kind kind)
{
    entry->origin = site;
    handle_publish(entry, key);
    atomic_fetch_add(&alive[kind], 1);
    report(kind);
    count_for_site(site, kind);
}

void object_publish(struct handle *entry, const void *key, enum object_kind kind)
{
    object_publish_from(site_of(call_caller), entry, key, kind);
}

void object_drop(struct handle *entry, enum object_kind kind)
{
    atomic_fetch_sub(&((struct site *)entry->origin)->alive[kind], 1);
    handle_drop(entry);
    atomic_fetch_sub(&alive[kind], 1);
    report(kind);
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

void objects_report_all(void)
{
    for (enum object_kind kind = 0; kind < OBJECT_KIND_COUNT; kind++)
        report(kind);
}
