#include "lib/unseen.h"

#include "lib/host.h"
#include "schemas/socket_path.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

static struct unseen_log *unseen_log;

static void map_log(void)
{
    struct sockaddr_un address;
    struct stat status;
    char path[sizeof address.sun_path + sizeof UNSEEN_LOG_SUFFIX];
    if (socket_address_chosen(&address) < 0)
        return;
    memcpy(stpcpy(path, address.sun_path), UNSEEN_LOG_SUFFIX, sizeof UNSEEN_LOG_SUFFIX);
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return;
    void *memory = fstat(fd, &status) == 0 && status.st_size == sizeof *unseen_log
                       ? mmap(NULL, sizeof *unseen_log, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                       : MAP_FAILED;
    unseen_log = memory == MAP_FAILED ? NULL : memory;
    close(fd);
}

__attribute__((constructor)) static void open_log(void)
{
    KEEPING_ERRNO(map_log());
}

bool unseen_is_logged(void)
{
    return unseen_log;
}

void unseen_note(enum unseen_cause cause, const char *program, int error)
{
    if (!unseen_log)
        return;
    struct unseen_note *note = &unseen_log->notes[cause];
    atomic_fetch_add(&note->count, 1);
    if (atomic_exchange(&note->is_being_written, true))
        return;
    note->error = error;
    *(char *)mempcpy(note->program, program, strnlen(program, sizeof note->program - 1)) = '\0';
    atomic_store(&note->is_being_written, false);
}
