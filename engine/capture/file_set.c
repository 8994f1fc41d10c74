#include "engine/capture/file_set.h"

#include "engine/base/folder.h"
#include "engine/base/scope.h"

#include <ctype.h>
#include <glob.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>

struct file_set {
    char *path, *profile;
    struct numbers earlier; /* The numbers of the files before the latest, in rising order. */
    int *earlier_fds;       /* NULL unless the files were open already. */
    size_t opened;          /* How many files have been opened or passed over. */
    struct capture_reader *latest, *current;
    uint64_t number;           /* That of the current file, by its name. */
    struct capture_block held; /* A block that was read while looking for the profile. */
    bool has_held, owes_start, has_started;
    uint8_t start[sizeof(struct record_file_start) * 2];
    struct capture_reader *id_source;
    struct numbers id_offsets;
    size_t ids_given;
};

static size_t stem_length(const char *path)
{
    const char *suffix = strrchr(basename(path), '.');
    return suffix ? (size_t)(suffix - path) : strlen(path);
}

char *file_set_numbered_path(const char *plain_path, uint64_t number)
{
    size_t stem = stem_length(plain_path);
    return heap_format("%.*s-%" PRIu64 "%s", (int)stem, plain_path, number, plain_path + stem);
}

char *file_set_plain_path(const char *numbered_path)
{
    size_t stem = stem_length(numbered_path), digits = stem;
    while (digits && isdigit((unsigned char)numbered_path[digits - 1]))
        digits--;
    if (digits == stem || !digits || numbered_path[digits - 1] != '-')
        return NULL;
    return heap_format("%.*s%s", (int)digits - 1, numbered_path, numbered_path + stem);
}

static bool is_same_file(const char *path, const struct capture_reader *reader)
{
    struct stat named, opened;
    return reader && stat(path, &named) == 0 && fstat(capture_reader_fd(reader), &opened) == 0 &&
           named.st_ino == opened.st_ino && named.st_dev == opened.st_dev;
}

/* The latest file is open already. If it has been given a number since, the list ends before it. */
static void list_earlier(struct file_set *set)
{
    size_t stem = stem_length(set->path);
    AUTO_FREE char *start = heap_format("%.*s", (int)stem, set->path);
    AUTO_FREE char *pattern = folder_pattern_below(start, "-[0-9]*");
    AUTO(globfree) glob_t found = {0};
    uint64_t end = ABSENT;
    glob(pattern, GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        uint64_t number = strtoull(found.gl_pathv[i] + stem + strlen("-"), NULL, 10);
        AUTO_FREE char *path = file_set_numbered_path(set->path, number);
        if (strcmp(path, found.gl_pathv[i]) == 0)
            LIST_APPEND(set->earlier, number);
        if (is_same_file(path, set->latest))
            end = number;
    }
    LIST_SORT(set->earlier, numbers_compare);
    while (set->earlier.count && set->earlier.items[set->earlier.count - 1] >= end)
        set->earlier.count--;
}

static int open_earlier(const struct file_set *set, size_t index, struct capture_reader **out)
{
    if (set->earlier_fds)
        return capture_reader_new(dup(set->earlier_fds[index]), out);
    AUTO_FREE char *path = file_set_numbered_path(set->path, set->earlier.items[index]);
    return capture_reader_open(path, out);
}

/* Returns 1, or 0 if no file is left. One that is gone or is no capture shows later, as a gap. */
static int open_next(struct file_set *set)
{
    if (set->current != set->latest)
        capture_reader_free(set->current);
    set->current = NULL;
    while (!set->current && set->opened <= set->earlier.count) {
        size_t index = set->opened++;
        int result = index < set->earlier.count ? open_earlier(set, index, &set->current) : 0;
        if (result < 0 && result != -ENOENT && result != -ENOMSG)
            return result;
        set->number = index < set->earlier.count ? set->earlier.items[index] : set->number + 1;
        set->current = index < set->earlier.count ? set->current : set->latest;
    }
    set->owes_start = set->current && capture_reader_version(set->current) == 1;
    return set->current != NULL;
}

static void read_profile(struct file_set *set)
{
    struct capture_block *block = &set->held;
    bool is_damaged = false, is_there;
    do {
        is_there = capture_reader_next(set->current, block);
        is_damaged |= block->after_damage;
    } while (is_there && block->kind == BLOCK_TABLE);
    if (is_there && block->kind == BLOCK_PROFILE)
        set->profile = heap_format("%.*s", (int)block->raw.size, (const char *)block->raw.data);
    block->kind = is_there ? block->kind : 0;
    block->after_damage = is_damaged;
    set->has_held = true;
}

/* `result` is that of opening the latest file. */
static int begin(struct file_set *set, int result, struct file_set **out)
{
    int opened = result == 0 || set->earlier.count ? open_next(set) : result;
    if (opened <= 0) {
        file_set_free(set);
        return opened < 0 ? opened : result;
    }
    read_profile(set);
    *out = set;
    return 0;
}

int file_set_open(const char *path, bool is_whole, struct file_set **out)
{
    struct file_set *set = heap_new(1, sizeof *set);
    set->path = heap_text(path);
    int result = capture_reader_open(path, &set->latest);
    if (is_whole && (result == 0 || result == -ENOENT || result == -ENOMSG))
        list_earlier(set);
    return begin(set, result, out);
}

int file_set_adopt(const int *fds, size_t count, struct file_set **out)
{
    struct file_set *set = heap_new(1, sizeof *set);
    set->earlier_fds = heap_new(count, sizeof *fds);
    for (size_t i = 0; i + 1 < count; i++) {
        set->earlier_fds[i] = dup(fds[i]);
        LIST_APPEND(set->earlier, i + 1);
    }
    return begin(set, capture_reader_new(dup(fds[count - 1]), &set->latest), out);
}

void file_set_remove(const struct file_set *set)
{
    EACH_ITEM (number, set->earlier) {
        AUTO_FREE char *path = file_set_numbered_path(set->path, *number);
        unlink(path);
    }
    unlink(set->path);
}

bool file_set_is_being_written(const struct file_set *set)
{
    int fd = set->latest ? capture_reader_fd(set->latest) : -1;
    bool is_locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
    if (fd >= 0)
        flock(fd, LOCK_UN);
    return is_locked;
}

void file_set_free(struct file_set *set)
{
    if (!set)
        return;
    if (set->current != set->latest)
        capture_reader_free(set->current);
    if (set->id_source != set->latest)
        capture_reader_free(set->id_source);
    capture_reader_free(set->latest);
    for (size_t i = 0; set->earlier_fds && i < set->earlier.count; i++)
        scope_close(&set->earlier_fds[i]);
    free(set->earlier_fds);
    free(set->earlier.items);
    free(set->id_offsets.items);
    free(set->profile);
    free(set->path);
    free(set);
}

const char *file_set_profile(const struct file_set *set)
{
    return set->profile;
}

/* Each file gets all ids so far soon after it was begun, so the latest may still lack them. */
static void find_graph_ids(struct file_set *set)
{
    if (set->latest)
        set->id_offsets = capture_reader_find(set->id_source = set->latest, BLOCK_GRAPH_IDS);
    if (!set->id_offsets.count && set->earlier.count &&
        open_earlier(set, set->earlier.count - 1, &set->id_source) == 0)
        set->id_offsets = capture_reader_find(set->id_source, BLOCK_GRAPH_IDS);
}

static void note_first_start(struct file_set *set, struct span records)
{
    struct record_file_start start;
    struct span body;
    unsigned type;
    set->has_started = true;
    if (wire_next_record(&records, &type, &body) && record_file_start_get(body, &start) &&
        start.number > 1)
        find_graph_ids(set);
}

static bool give_graph_ids(struct file_set *set, struct capture_block *block)
{
    while (set->ids_given < set->id_offsets.count) {
        if (capture_reader_read_at(set->id_source, set->id_offsets.items[set->ids_given++],
                                   block)) {
            block->kind = BLOCK_RECORDS;
            return true;
        }
    }
    return false;
}

/* A file of version 1 does not say where it belongs, but its name does. */
static void give_start(struct file_set *set, struct capture_block *block)
{
    struct record_file_start start = {.number = set->number,
                                      .start_ns = ABSENT,
                                      .capture_start_ns = ABSENT,
                                      .earlier_work = ABSENT,
                                      .earlier_lost = ABSENT};
    *block = (struct capture_block){
        .kind = BLOCK_FILE_START,
        .raw = span_between(set->start, record_file_start_put(set->start, &start))};
    set->owes_start = false;
}

int file_set_next(struct file_set *set, struct capture_block *block)
{
    if (give_graph_ids(set, block))
        return 1;
    if (set->owes_start) {
        give_start(set, block);
        return 1;
    }
    if (!set->current)
        return 0;
    if (set->has_held) {
        *block = set->held;
        set->has_held = false;
    } else if (!capture_reader_next(set->current, block)) {
        int result = open_next(set);
        block->kind = 0;
        return result < 0 ? result : 1;
    }
    if (block->kind == BLOCK_FILE_START && !set->has_started)
        note_first_start(set, block->raw);
    return 1;
}

/* Finds the last record of a type in the blocks of a kind. It lasts until the reader's next use. */
static bool find_last(struct capture_reader *reader, enum block_kind kind, unsigned wanted,
                      struct record *record)
{
    struct numbers offsets = capture_reader_find(reader, kind);
    struct capture_block block;
    struct span body;
    bool is_found = false;
    while (!is_found && offsets.count &&
           capture_reader_read_at(reader, offsets.items[--offsets.count], &block))
        for (unsigned type; wire_next_record(&block.raw, &type, &body);)
            is_found |= type == wanted && record_decode(type, body, record);
    free(offsets.items);
    return is_found;
}

bool file_set_last_clock(struct file_set *set, struct record_clock *clock, uint64_t *start_ns)
{
    struct capture_reader *last = NULL;
    struct record start = {0}, reading = {0};
    if (set->latest)
        capture_reader_new(dup(capture_reader_fd(set->latest)), &last);
    else
        open_earlier(set, set->earlier.count - 1, &last);
    bool is_found = last && find_last(last, BLOCK_FILE_START, RECORD_FILE_START, &start) &&
                    (find_last(last, BLOCK_RECORDS, RECORD_CLOCK, &reading) ||
                     find_last(last, BLOCK_DEFINITIONS, RECORD_CLOCK, &reading));
    capture_reader_free(last);
    *clock = reading.clock;
    *start_ns = start.file_start.capture_start_ns;
    return is_found;
}

double file_set_progress(const struct file_set *set)
{
    if (!set->current)
        return 1;
    double within = (double)capture_reader_offset(set->current) /
                    (double)greatest_of(capture_reader_file_bytes(set->current), 1);
    return ((double)set->opened - 1 + (within < 1 ? within : 1)) / ((double)set->earlier.count + 1);
}
