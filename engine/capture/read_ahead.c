#include "engine/capture/read_ahead.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

enum { SLOTS = 4 };

struct slot {
    int result;
    struct capture_block block;
    double progress;
    LIST_OF(uint8_t) bytes;
};

struct read_ahead {
    struct file_set *files;
    struct slot slots[SLOTS];
    size_t given;
    sem_t free, filled;
    atomic_bool is_stopped;
    bool has_thread; /* A limit on tasks can refuse it. */
    pthread_t thread;
};

static int fill(struct file_set *files, struct slot *slot)
{
    slot->block = (struct capture_block){0};
    slot->result = file_set_next(files, &slot->block);
    slot->progress = file_set_progress(files);
    slot->bytes.count = 0;
    if (slot->result > 0 && slot->block.raw.size)
        LIST_EXTEND(slot->bytes, slot->block.raw.data, slot->block.raw.size);
    slot->block.raw = (struct span){slot->bytes.items, slot->bytes.count};
    return slot->result;
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) < 0)
        continue;
}

static void *read_all(void *data)
{
    struct read_ahead *ahead = data;
    for (size_t turn = 0;; turn++) {
        await(&ahead->free);
        bool goes_on =
            !atomic_load(&ahead->is_stopped) && fill(ahead->files, &ahead->slots[turn % SLOTS]) > 0;
        sem_post(&ahead->filled);
        if (!goes_on)
            return NULL;
    }
}

struct read_ahead *read_ahead_new(struct file_set *files)
{
    struct read_ahead *ahead = heap_new(1, sizeof *ahead);
    ahead->files = files;
    sem_init(&ahead->free, 0, SLOTS - 1); /* The last one is the caller's. */
    sem_init(&ahead->filled, 0, 0);
    ahead->has_thread = pthread_create(&ahead->thread, NULL, read_all, ahead) == 0;
    return ahead;
}

void read_ahead_free(struct read_ahead *ahead)
{
    if (!ahead)
        return;
    atomic_store(&ahead->is_stopped, true);
    sem_post(&ahead->free);
    if (ahead->has_thread)
        pthread_join(ahead->thread, NULL);
    for (size_t i = 0; i < SLOTS; i++)
        free(ahead->slots[i].bytes.items);
    free(ahead);
}

int read_ahead_next(struct read_ahead *ahead, struct capture_block *block, double *progress)
{
    struct slot *slot = &ahead->slots[ahead->given++ % SLOTS];
    sem_post(&ahead->free);
    if (ahead->has_thread)
        await(&ahead->filled);
    else
        fill(ahead->files, slot);
    *block = slot->block;
    *progress = slot->progress;
    return slot->result;
}
