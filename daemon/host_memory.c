#include "daemon/host_memory.h"

#include "engine/base/heap.h"
#include "engine/base/scope.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>

/* The mapping starts with private memory, whose last bytes are an entry of the robust list. So the
 * kernel finds the header's `owner` from the entry, and the host cannot reach the list. */
enum { PRIVATE_BYTES = RING_HEADER_BYTES };
enum { WAKER_STACK_BYTES = 256 << 10, WAKER_PAUSE_US = 100, WAKER_PATIENCE_S = 10 };

/* AddressSanitizer's allocator does not survive a fork while another thread starts or ends. */
#ifdef __SANITIZE_ADDRESS__
#define AWAITS_WAKERS true
#else
#define AWAITS_WAKERS false
#endif

struct host_memory {
    int fd, wake_fd;
    uint8_t *mapping;
    size_t bytes;
    pthread_t waker;
    atomic_bool is_started, is_woken, is_over;
    atomic_uint owners; /* The loop and the waking thread. */
};

static struct robust_list_head robust_list = {.list = {&robust_list.list},
                                              .futex_offset = sizeof(struct robust_list)};
static size_t listed;

struct ring_header *host_memory_header(const struct host_memory *memory)
{
    return (struct ring_header *)(memory->mapping + PRIVATE_BYTES);
}

static struct robust_list *entry_of(const struct host_memory *memory)
{
    return (struct robust_list *)host_memory_header(memory) - 1;
}

/* This replaces the C library's list for this thread, which holds no robust mutex. */
static void add_to_robust_list(const struct host_memory *memory)
{
    atomic_store(&host_memory_header(memory)->owner, (uint32_t)gettid() | RING_NEWS);
    entry_of(memory)->next = robust_list.list.next;
    robust_list.list.next = entry_of(memory);
    if (!listed++)
        syscall(SYS_set_robust_list, &robust_list, sizeof robust_list);
}

static void remove_from_robust_list(const struct host_memory *memory)
{
    struct robust_list *before = &robust_list.list;
    while (before->next != entry_of(memory))
        before = before->next;
    before->next = entry_of(memory)->next;
    listed--;
}

static void release(struct host_memory *memory)
{
    if (atomic_fetch_sub(&memory->owners, 1) != 1)
        return;
    munmap(memory->mapping, memory->bytes);
    free(memory);
}

/* An event loop cannot wait for a futex, so each host has a thread that does. */
static void *pass_on_wakes(void *data)
{
    struct host_memory *memory = data;
    _Atomic uint32_t *wakes = &host_memory_header(memory)->wakes;
    atomic_store(&memory->is_started, true);
    for (uint32_t seen = 0; !atomic_load(&memory->is_over);) {
        syscall(SYS_futex, wakes, FUTEX_WAIT, seen, &(struct timespec){WAKER_PATIENCE_S}, NULL, 0);
        if (atomic_load(wakes) == seen || atomic_load(&memory->is_over))
            continue;
        seen = atomic_load(wakes);
        atomic_store(&memory->is_woken, true);
        eventfd_write(memory->wake_fd, 1);
        usleep(WAKER_PAUSE_US);
    }
    release(memory);
    return NULL;
}

/* Without the thread, the rings are drained only at the loop's ticks. */
static void start_waker(struct host_memory *memory)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WAKER_STACK_BYTES);
    atomic_store(&memory->owners, 2);
    if (pthread_create(&memory->waker, &attributes, pass_on_wakes, memory) != 0)
        atomic_store(&memory->owners, 1);
    else if (!AWAITS_WAKERS)
        pthread_detach(memory->waker);
    while (AWAITS_WAKERS && atomic_load(&memory->owners) > 1 && !atomic_load(&memory->is_started))
        sched_yield();
    pthread_attr_destroy(&attributes);
}

/* The host gets an open file of its own, with a lock that lasts as long as its mappings of it. */
static int open_for_host(int fd)
{
    AUTO_FREE char *path = heap_format("/proc/self/fd/%d", fd);
    AUTO_CLOSE int hosts_fd = open(path, O_RDWR | O_CLOEXEC);
    return hosts_fd < 0 || flock(hosts_fd, LOCK_SH | LOCK_NB) < 0 ? -errno : take_fd(&hosts_fd);
}

static uint8_t *map(int fd, size_t shared_bytes)
{
    const int access = PROT_READ | PROT_WRITE;
    size_t bytes = PRIVATE_BYTES + shared_bytes;
    uint8_t *mapping =
        mmap(NULL, bytes, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    if (mmap(mapping + PRIVATE_BYTES, shared_bytes, access, MAP_SHARED | MAP_FIXED, fd, 0) ==
        MAP_FAILED) {
        munmap(mapping, bytes);
        return NULL;
    }
    madvise(mapping, bytes, MADV_DONTFORK); /* workers have no use for it */
    return mapping;
}

int host_memory_new(uint64_t buffer_bytes, int wake_fd, struct host_memory **out)
{
    size_t shared_bytes = RING_HEADER_BYTES + ring_data_bytes(ring_geometry_for(buffer_bytes));
    if (listed == ROBUST_LIST_LIMIT)
        return -EUSERS;
    AUTO_CLOSE int fd = memfd_create("graphtap", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0 || ftruncate(fd, (off_t)shared_bytes) < 0 ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0)
        return -errno;
    AUTO_CLOSE int hosts_fd = open_for_host(fd);
    uint8_t *mapping = hosts_fd < 0 ? NULL : map(fd, shared_bytes);
    if (!mapping)
        return hosts_fd < 0 ? take_fd(&hosts_fd) : -ENOMEM;
    struct host_memory *memory = *out = heap_new(1, sizeof *memory);
    *memory = (struct host_memory){.fd = take_fd(&fd),
                                   .wake_fd = wake_fd,
                                   .mapping = mapping,
                                   .bytes = PRIVATE_BYTES + shared_bytes};
    add_to_robust_list(memory);
    start_waker(memory);
    return take_fd(&hosts_fd);
}

/* An idle host keeps its mapping until its next hooked call, so the rings' pages are freed here. */
void host_memory_free(struct host_memory *memory)
{
    if (!memory)
        return;
    struct ring_header *header = host_memory_header(memory);
    atomic_store(&header->owner, RING_CLOSED);
    remove_from_robust_list(memory);
    fallocate(memory->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, RING_HEADER_BYTES,
              (off_t)memory->bytes);
    close(memory->fd);
    atomic_store(&memory->is_over, true);
    atomic_fetch_add(&header->wakes, 1);
    syscall(SYS_futex, &header->wakes, FUTEX_WAKE, INT32_MAX, NULL, NULL, 0);
    if (AWAITS_WAKERS && atomic_load(&memory->is_started))
        pthread_join(memory->waker, NULL);
    release(memory);
}

bool host_memory_is_in_use(const struct host_memory *memory)
{
    return flock(memory->fd, LOCK_EX | LOCK_NB) < 0;
}

bool host_memory_take_wake(struct host_memory *memory)
{
    return atomic_load(&memory->is_woken) && atomic_exchange(&memory->is_woken, false);
}

void host_memory_post_news(const struct host_memory *memory)
{
    atomic_fetch_or(&host_memory_header(memory)->owner, RING_NEWS);
}
