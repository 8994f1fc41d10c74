/* Reads the timestamps of submitted command buffers: after the program's own wait for them, or when
 * it uses one again. It never waits for a result. */
#include "drivers/vulkan/command_buffer.h"
#include "lib/clock.h"

enum {
    LAUNCHES_PER_READ = 16,
    /* A device's clock may run so much faster than the host's before its times are disbelieved. */
    SKEW_DIVISOR = 64,
    SKEW_NS = 20000,
};

/* As vkGetQueryPoolResults() gives the two queries of a launch. */
struct stamps_read {
    uint64_t start, has_start, end, has_end;
};

/* The latest end of the commands that have been read from one queue. */
struct progress {
    uint64_t end_ns;
    uint16_t family;
};

static struct lock list_lock;
static struct command_buffer *submitted, **submitted_end = &submitted;

static void note_submitted(VkCommandBuffer handle)
{
    struct command_buffer *buffer = command_buffer_find(handle);
    if (!buffer || !buffer->launches.count || buffer->submitted_ns)
        return;
    buffer->submitted_ns = clock_now_ns();
    lock_take(&list_lock);
    buffer->next_submitted = NULL;
    *submitted_end = buffer;
    submitted_end = &buffer->next_submitted;
    lock_release(&list_lock);
}

VkResult on_QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos, VkFence fence)
{
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t k = 0; k < infos[i].commandBufferCount; k++)
            note_submitted(infos[i].pCommandBuffers[k]);
    return vulkan.QueueSubmit(queue, count, infos, fence);
}

VkResult on_QueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *infos, VkFence fence)
{
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t k = 0; k < infos[i].commandBufferInfoCount; k++)
            note_submitted(infos[i].pCommandBufferInfos[k].commandBuffer);
    return vulkan.QueueSubmit2(queue, count, infos, fence);
}

/* Takes that buffer off the list, or else the first of that stream. */
static struct command_buffer *take_submitted(const struct command_buffer *wanted,
                                             const void *stream)
{
    lock_take(&list_lock);
    struct command_buffer **link = &submitted;
    while (*link && (wanted ? *link != wanted : (*link)->stream != stream))
        link = &(*link)->next_submitted;
    struct command_buffer *buffer = *link;
    if (buffer && !(*link = buffer->next_submitted))
        submitted_end = link;
    lock_release(&list_lock);
    return buffer;
}

static void read_stamps(const struct command_buffer *buffer, size_t first, size_t count,
                        struct stamps_read *stamps)
{
    size_t query = first * QUERIES_PER_LAUNCH;
    VkResult result = vulkan.GetQueryPoolResults(
        atomic_load(&buffer->device->handle), buffer->query_pools.items[query / QUERIES_PER_POOL],
        query % QUERIES_PER_POOL, (uint32_t)(count * QUERIES_PER_LAUNCH), count * sizeof *stamps,
        stamps, sizeof *stamps / QUERIES_PER_LAUNCH,
        VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
    if (result != VK_SUCCESS && result != VK_NOT_READY)
        memset(stamps, 0, count * sizeof *stamps);
}

/* Gives each launch its times from the buffer's first timestamp, plus one. Those that are missing,
 * or that do not fit between the submission and now, stay 0. */
static struct stamped_work measure(struct command_buffer *buffer)
{
    struct stamped_work work = {.tick_mask = buffer->device->tick_masks[buffer->family],
                                .submitted_ns = buffer->submitted_ns,
                                .ended_by_ns = clock_now_ns()};
    uint64_t elapsed_ns = work.ended_by_ns - work.submitted_ns;
    uint64_t limit_ns = elapsed_ns + elapsed_ns / SKEW_DIVISOR + SKEW_NS;
    struct stamps_read stamps[LAUNCHES_PER_READ];
    bool has_first = false;
    for (size_t i = 0, count = buffer->launches.count; i < count; i++) {
        if (i % LAUNCHES_PER_READ == 0)
            read_stamps(buffer, i, count - i < LAUNCHES_PER_READ ? count - i : LAUNCHES_PER_READ,
                        stamps);
        const struct stamps_read *own = &stamps[i % LAUNCHES_PER_READ];
        if (!own->has_start || !own->has_end)
            continue;
        work.first_ticks = has_first ? work.first_ticks : own->start;
        has_first = true;
        double start_ns = (double)((own->start - work.first_ticks) & work.tick_mask) *
                          buffer->device->ns_per_tick,
               end_ns = (double)((own->end - work.first_ticks) & work.tick_mask) *
                        buffer->device->ns_per_tick;
        if (start_ns > end_ns || end_ns > (double)limit_ns)
            continue;
        struct launch *launch = &buffer->launches.items[i];
        launch->start_ns = (uint64_t)(int64_t)start_ns + 1;
        launch->end_ns = (uint64_t)(int64_t)end_ns + 1;
        work.time_ns = launch->end_ns > work.time_ns ? launch->end_ns : work.time_ns;
    }
    return work;
}

/* A device may write a command's first timestamp while a barrier still holds the command back. */
static void read_times(struct command_buffer *buffer, struct progress *progress)
{
    struct stamped_work work = measure(buffer);
    uint64_t base_ns = work.time_ns ? vulkan_device_place(buffer->device, work) - 1 : 0,
             reached_ns = progress->family == buffer->family ? progress->end_ns : 0, barrier_ns = 0;
    for (size_t i = 0; i < buffer->launches.count; i++) {
        struct launch *launch = &buffer->launches.items[i];
        barrier_ns = launch->is_unordered ? barrier_ns : reached_ns;
        if (!launch->start_ns)
            continue;
        launch->start_ns += base_ns;
        launch->end_ns += base_ns;
        if (launch->start_ns < barrier_ns && barrier_ns <= launch->end_ns)
            launch->start_ns = barrier_ns;
        reached_ns = launch->end_ns > reached_ns ? launch->end_ns : reached_ns;
    }
    *progress = (struct progress){.end_ns = reached_ns, .family = buffer->family};
}

static void hand_on(struct command_buffer *buffer, struct progress *progress)
{
    if (buffer->submitted_ns)
        read_times(buffer, progress);
    buffer->submitted_ns = 0;
    for (size_t i = 0, first = 0; i < buffer->groups.count;
         first += buffer->groups.items[i++].count)
        launches_add(buffer->groups.items[i].batch, buffer->launches.items + first,
                     buffer->groups.items[i].count);
    buffer->groups.count = 0;
}

void command_buffers_read(const void *stream)
{
    struct progress progress = {0};
    for (struct command_buffer *buffer; (buffer = take_submitted(NULL, stream));) {
        lock_take(&buffer->lock);
        if (buffer->submitted_ns)
            hand_on(buffer, &progress);
        lock_release(&buffer->lock);
    }
}

void command_buffer_clear(struct command_buffer *buffer)
{
    if (!buffer->launches.count)
        return;
    take_submitted(buffer, NULL);
    lock_take(&buffer->lock);
    hand_on(buffer, &(struct progress){0});
    size_t queries = buffer->launches.count * QUERIES_PER_LAUNCH;
    for (size_t first = 0; first < queries; first += QUERIES_PER_POOL)
        vulkan.ResetQueryPool(atomic_load(&buffer->device->handle),
                              buffer->query_pools.items[first / QUERIES_PER_POOL], 0,
                              queries - first < QUERIES_PER_POOL ? (uint32_t)(queries - first)
                                                                 : QUERIES_PER_POOL);
    buffer->launches.count = 0;
    lock_release(&buffer->lock);
}
