#include "lib/device/launches.h"

#include "lib/lock.h"
#include "lib/rings.h"
#include "lib/stage.h"

#include <xxhash.h>

enum {
    APIS_MAX = 4,
    KERNEL_SLOTS = 1 << 14, /* At most half are used. */
    KERNEL_NAME_MAX = 1024,
    LAUNCHES_PER_RECORD = 100,
    WAITING_BYTES_MAX = 256 << 10,
};

_Static_assert(LAUNCHES_PER_RECORD *ROW_LAUNCHES_COMMANDS_MAX < WIRE_RECORD_MAX - 64,
               "a record must fit");

struct kernel {
    char *name;
    uint32_t epoch; /* It has been defined in this one. */
};

static const struct launch_api *apis[APIS_MAX];
static size_t api_count;

static struct lock lock; /* It guards the rest. */
static ARRAY_OF(struct kernel) kernels;
static uint16_t *kernel_slots; /* A hash table of their numbers. */
static struct stage waiting;
static uint32_t waiting_epoch;
static atomic_bool has_waiting;

void launch_apis_add(const struct launch_api *api)
{
    if (api_count < APIS_MAX)
        apis[api_count++] = api;
}

void launch_apis_prepare(const void *code)
{
    for (size_t i = 0; i < api_count; i++)
        if (apis[i]->prepare)
            apis[i]->prepare(code);
}

const struct launch_api *launch_api_for(const void *code, const char *device)
{
    for (size_t i = 0; i < api_count; i++)
        if (apis[i]->serves(code, device))
            return apis[i];
    return NULL;
}

static uint32_t find_or_add_kernel(const char *name)
{
    size_t length = strnlen(name, KERNEL_NAME_MAX), at = XXH3_64bits(name, length) % KERNEL_SLOTS;
    if (!kernel_slots && !(kernel_slots = calloc(KERNEL_SLOTS, sizeof *kernel_slots)))
        return 0;
    for (; kernel_slots[at]; at = (at + 1) % KERNEL_SLOTS)
        if (strncmp(kernels.items[kernel_slots[at] - 1].name, name, KERNEL_NAME_MAX) == 0)
            return kernel_slots[at];
    char *copy = kernels.count < KERNEL_SLOTS / 2 ? strndup(name, length) : NULL;
    if (copy && ARRAY_PUSH(kernels, (struct kernel){.name = copy}))
        return kernel_slots[at] = (uint16_t)kernels.count;
    free(copy);
    return 0;
}

uint32_t launches_kernel_number(const char *name)
{
    lock_take(&lock);
    uint32_t number = name ? find_or_add_kernel(name) : 0;
    lock_release(&lock);
    return number;
}

/* A run's record says how many launches it has, so a reader counts those that are dropped here. */
static void publish_waiting(void)
{
    struct span all = stage_span(&waiting);
    if ((all.size && rings_publish(waiting_epoch, all) < all.size) || waiting.failed)
        for (size_t i = 0; i < kernels.count; i++)
            kernels.items[i].epoch = 0;
    stage_clear(&waiting);
    atomic_store(&has_waiting, false);
}

void launches_publish(void)
{
    if (!atomic_load_explicit(&has_waiting, memory_order_relaxed))
        return;
    lock_take(&lock);
    publish_waiting();
    lock_release(&lock);
}

static __attribute__((noinline)) void define_kernel(uint64_t number)
{
    struct kernel *kernel = &kernels.items[number - 1];
    kernel->epoch = waiting_epoch;
    STAGE_RECORD(&waiting, launch_kernel, .kernel = number,
                 .name = span_of_text(kernel->name, KERNEL_NAME_MAX));
}

static void stage_record(struct launch_batch batch, const struct launch *launches, size_t count)
{
    uint8_t *rows = stage_rows(&waiting, count * ROW_LAUNCHES_COMMANDS_MAX), *end = rows;
    uint64_t last_end_ns = launches->start_ns;
    int64_t last_node = 0;
    for (const struct launch *launch = launches; rows && launch < launches + count; launch++) {
        if (launch->kind == LAUNCH_KIND_KERNEL && launch->subject &&
            UNLIKELY(kernels.items[launch->subject - 1].epoch != waiting_epoch))
            define_kernel(launch->subject);
        int64_t node = (int32_t)launch->node;
        bool is_timed = launch->start_ns && launch->end_ns >= launch->start_ns;
        struct row_launches_commands row = {
            .node = node - last_node,
            .kind = launch->kind,
            .subject = launch->subject,
            .queue = launch->queue,
            .is_unordered = launch->is_unordered,
            .gap_ns = is_timed ? (int64_t)(launch->start_ns - last_end_ns) : 0,
            .time_ns = is_timed ? launch->end_ns - launch->start_ns : ABSENT};
        end = row_launches_commands_put(end, &row);
        last_node = node;
        last_end_ns = is_timed ? launch->end_ns : last_end_ns;
    }
    if (rows)
        STAGE_RECORD(&waiting, launches, .run = batch.run, .split = batch.split,
                     .start_ns = launches->start_ns, .commands = span_between(rows, end));
}

void launches_add(struct launch_batch batch, const struct launch *launches, size_t count)
{
    if (!count || batch.epoch != atomic_load(&rings_epoch))
        return;
    lock_take(&lock);
    if (batch.epoch != waiting_epoch || waiting.bytes.count > WAITING_BYTES_MAX)
        publish_waiting();
    waiting_epoch = batch.epoch;
    atomic_store(&has_waiting, true);
    for (size_t done = 0; done < count; done += LAUNCHES_PER_RECORD)
        stage_record(batch, launches + done,
                     count - done < LAUNCHES_PER_RECORD ? count - done : LAUNCHES_PER_RECORD);
    lock_release(&lock);
}
