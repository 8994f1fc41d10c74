#include "drivers/ggml/models.h"

#include "drivers/ggml/placement.h"
#include "lib/graph/model_name.h"
#include "lib/lock.h"
#include "lib/system_file.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    BUFFERS_MAX = 256, /* The one that was noted longest ago makes room. */
    DESCRIPTORS_MAX = 4096,
    CLOSED_IN_A_ROW_MAX = 64,
};

_Atomic uint64_t models_changes;

static struct lock lock;
static struct {
    const struct buffer *buffer;
    const char *name;
} buffers[BUFFERS_MAX];

/* GGUF, or the older format that whisper.cpp uses. */
static bool holds_model(int fd, const struct stat *status)
{
    char magic[4];
    return S_ISREG(status->st_mode) && status->st_size > getpagesize() &&
           pread(fd, magic, sizeof magic, 0) == sizeof magic &&
           (memcmp(magic, "GGUF", sizeof magic) == 0 || memcmp(magic, "lmgg", sizeof magic) == 0);
}

static bool read_path(int fd, char *path)
{
    char link[32];
    system_file_put_number(stpcpy(link, "/proc/self/fd/"), (uint32_t)fd);
    ssize_t size = readlink(link, path, PATH_MAX - 1);
    path[size > 0 ? size : 0] = '\0';
    return *path == '/';
}

/* A model in several files has NAME-00001-of-00003.gguf, NAME-00002-of-00003.gguf and so on. */
static bool is_later_part(const char *path)
{
    const char *mark = strstr(strrchr(path, '/'), "-of-0");
    return mark && strncmp(mark - strlen("-0"), "01", strlen("01")) != 0;
}

/* NULL unless exactly one model is open. */
static const char *find_open_model(void)
{
    static char path[PATH_MAX];
    const char *found = NULL;
    for (int fd = STDERR_FILENO + 1, closed = 0;
         fd < DESCRIPTORS_MAX && closed < CLOSED_IN_A_ROW_MAX; fd++) {
        struct stat status;
        closed = fstat(fd, &status) < 0 ? closed + 1 : 0;
        if (closed || !holds_model(fd, &status) || !read_path(fd, path) || is_later_part(path))
            continue;
        const char *name = model_name_of_path(path);
        if (found && name != found)
            return NULL;
        found = name;
    }
    return found;
}

void models_note_weights(const struct buffer *buffer)
{
    lock_take(&lock);
    for (size_t i = 0; i < BUFFERS_MAX; i++)
        buffers[i].buffer = buffers[i].buffer == buffer ? NULL : buffers[i].buffer;
    size_t place = models_changes++ % BUFFERS_MAX;
    buffers[place].buffer = buffer;
    buffers[place].name = sandbox_allows(SANDBOX_FILE_NAMES) ? find_open_model() : NULL;
    lock_release(&lock);
}

/* The model's file is not opened, since closing it would drop the program's locks on it. */
static const char *find_runners_model(void)
{
    static char words[2 * PATH_MAX];
    size_t size = system_file_read("/proc/self/cmdline", words, sizeof words);
    const char *end = words + size, *word = strchr(words, '\0') + 1;
    if (size == sizeof words - 1 || word >= end || strcmp(word, "runner") != 0)
        return NULL;
    for (const char *next; (next = strchr(word, '\0') + 1) < end; word = next)
        if (strcmp(word, "--model") == 0)
            return model_name_of_path(next);
    return NULL;
}

static const char *runners_model(void)
{
    static const char *name;
    static bool has_looked;
    lock_take(&lock);
    if (!has_looked)
        name = find_runners_model();
    has_looked = true;
    lock_release(&lock);
    return name;
}

const char *models_find(const struct library *library, const struct tensor *const *tensors,
                        size_t count)
{
    const char *name = NULL;
    for (size_t i = 0; i < count && !name; i++) {
        struct buffer *buffer = read_pointer(tensors[i], library->at.buffer);
        if (!buffer || placement_buffer_use(library, buffer) != BUFFER_USE_WEIGHTS)
            continue;
        if (!atomic_load(&models_changes))
            return runners_model();
        lock_take(&lock);
        for (size_t k = 0; k < BUFFERS_MAX && k < atomic_load(&models_changes); k++)
            name = buffers[k].buffer == buffer ? buffers[k].name : name;
        lock_release(&lock);
    }
    return name;
}
