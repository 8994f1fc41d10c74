#include "engine/capture/history.h"

#include "engine/base/scope.h"

#include <fcntl.h>

#define HISTORY_MAGIC "GTAPMINS"
enum { HISTORY_VERSION = 1 };

static bool read_head(int fd, struct history_head *head)
{
    bool is_history = pread(fd, head, sizeof *head, 0) == sizeof *head &&
                      memcmp(head->magic, HISTORY_MAGIC, sizeof head->magic) == 0 &&
                      head->version == HISTORY_VERSION;
    head->program[HISTORY_PROGRAM_BYTES - 1] = '\0';
    return is_history;
}

static size_t slot_of(const struct history_head *head, uint64_t minute)
{
    return (minute % HISTORY_MINUTES + HISTORY_MINUTES - head->first_minute % HISTORY_MINUTES) %
           HISTORY_MINUTES;
}

static int write_at(int fd, const void *bytes, size_t size, size_t offset)
{
    ssize_t written = pwrite(fd, bytes, size, (off_t)offset);
    return written < 0 ? -errno : (size_t)written < size ? -ENOSPC : 0;
}

int history_create(const char *path, struct history_head *head)
{
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0)
        return -errno;
    memcpy(head->magic, HISTORY_MAGIC, sizeof head->magic);
    head->version = HISTORY_VERSION;
    int result = write_at(fd, head, sizeof *head, 0);
    return result < 0 ? result : take_fd(&fd);
}

int history_add(int fd, const struct history_head *head, const struct minute *minute)
{
    struct minute sum;
    size_t offset = sizeof *head + slot_of(head, minute->number) * sizeof sum;
    if (pread(fd, &sum, sizeof sum, (off_t)offset) != sizeof sum || sum.number != minute->number)
        sum = (struct minute){.number = minute->number};
    minute_add(&sum, minute);
    return write_at(fd, &sum, sizeof sum, offset);
}

static int compare_minutes(const void *left, const void *right)
{
    return order_of(((const struct minute *)left)->number, ((const struct minute *)right)->number);
}

/* A row that is not in its minute's slot is damaged, or has never been written. */
struct history *history_read(int fd)
{
    struct history_head head;
    if (!read_head(fd, &head))
        return NULL;
    struct history *history = heap_new(1, sizeof *history);
    AUTO_FREE struct minute *slots = heap_resize(NULL, HISTORY_MINUTES, sizeof *slots);
    ssize_t size = pread(fd, slots, HISTORY_MINUTES * sizeof *slots, sizeof head);
    history->head = head;
    for (size_t i = 0; size > 0 && i < (size_t)size / sizeof *slots; i++)
        if ((slots[i].runs || slots[i].lost) && slots[i].number < UINT64_MAX / MINUTE_NS &&
            slot_of(&head, slots[i].number) == i)
            LIST_APPEND(history->minutes, slots[i]);
    LIST_SORT(history->minutes, compare_minutes);
    return history;
}

void history_free(struct history *history)
{
    if (history)
        free(history->minutes.items);
    free(history);
}
