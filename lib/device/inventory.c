#include "lib/device/inventory.h"

#include "lib/rings.h"

#include <pthread.h>

enum { WAITING_BYTES_MAX = 1 << 20 /* beyond a whole inventory */ };

struct lock inventory_lock;
_Atomic uint32_t inventory_epoch;

static _Atomic(struct inventory_source *) sources;
static struct stage definitions, waiting;
static size_t sent_bytes, limit_bytes;
static uint32_t waiting_epoch; /* that `waiting` continues; 0 if it must start anew */

static bool append(struct stage *stage, struct span records)
{
    if (!ARRAY_RESERVE(stage->bytes, stage->bytes.count + records.size))
        return false;
    if (records.size)
        memcpy(stage->bytes.items + stage->bytes.count, records.data, records.size);
    stage->bytes.count += records.size;
    return true;
}

static void start_anew(uint32_t epoch)
{
    stage_clear(&waiting);
    sent_bytes = 0;
    bool whole = append(&waiting, stage_span(&definitions));
    for (const struct inventory_source *source = sources; source; source = source->next)
        source->stage(&waiting);
    limit_bytes = waiting.bytes.count + WAITING_BYTES_MAX;
    waiting_epoch = whole && !waiting.failed ? epoch : 0;
}

static bool flush(uint32_t epoch)
{
    if (epoch && waiting_epoch != epoch)
        start_anew(epoch);
    bool sent = epoch && waiting_epoch == epoch;
    if (sent && sent_bytes < waiting.bytes.count) {
        sent_bytes += rings_publish(epoch, (struct span){waiting.bytes.items + sent_bytes,
                                                         waiting.bytes.count - sent_bytes});
        sent = sent_bytes == waiting.bytes.count;
    }
    if (sent)
        sent_bytes = waiting.bytes.count = 0;
    atomic_store_explicit(&inventory_epoch, sent ? epoch : 0, memory_order_release);
    return sent;
}

void inventory_note(struct span record)
{
    uint32_t epoch = atomic_load(&rings_epoch);
    if (!epoch || waiting_epoch != epoch || waiting.bytes.count > limit_bytes ||
        !append(&waiting, record))
        waiting_epoch = 0;
    flush(epoch);
}

bool inventory_define(struct span record)
{
    if (!append(&definitions, record))
        return false;
    inventory_note(record);
    return true;
}

bool inventory_catch_up(uint32_t epoch)
{
    int kept_errno = errno;
    lock_take(&inventory_lock);
    bool sent = epoch == atomic_load(&rings_epoch) && flush(epoch);
    lock_release(&inventory_lock);
    errno = kept_errno;
    return sent;
}

/* A fork waits for the lock, so that the child's inventory is whole. */
static void take_lock(void)
{
    lock_take(&inventory_lock);
}

static void release_lock(void)
{
    lock_release(&inventory_lock);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(take_lock, release_lock, release_lock);
}

void inventory_add_source(struct inventory_source *source)
{
    source->next = atomic_load(&sources);
    while (!atomic_compare_exchange_weak(&sources, &source->next, source))
        continue;
}
