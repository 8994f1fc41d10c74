#include "daemon/recording.h"

#include "daemon/store.h"
#include "daemon/worker/retention.h"
#include "engine/base/clocks.h"
#include "engine/base/scope.h"
#include "engine/capture/file_set.h"
#include "engine/profile/path.h"
#include "schemas/ring_layout.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <utlist.h>

enum { FLIGHT_FILE_BYTES = 2 << 20 };
/* While nothing else is recorded, the pause between clock records doubles from the first to the
 * last. They let a reader see that a run is overdue, and cost an idle process next to nothing. */
#define CLOCK_PAUSE_MIN_NS SECOND_NS
#define CLOCK_PAUSE_MAX_NS (3600 * SECOND_NS)

#define PUT(recording, name, ...)                                                               \
    do {                                                                                        \
        uint8_t *room = recording_room(recording);                                              \
        append(recording, span_between(room, record_##name##_put(                               \
                                                 room, &(struct record_##name){__VA_ARGS__}))); \
    } while (0)

static const struct profile *profile_of(const struct recording *recording)
{
    return recording->process->profile->profile;
}

static struct recording *all_recordings;

/* A file that is being written cannot be deleted, so a user's must be small enough together. */
static uint64_t file_bytes_wanted(const struct recording *recording)
{
    uint64_t own = profile_of(recording)->capture.rotate, writers = 0;
    uint64_t disk_bytes = recording->options->limits.disk_bytes;
    if (recording_is_flight(recording))
        return FLIGHT_FILE_BYTES;
    if (!options_delete_files(recording->options))
        return own;
    for (const struct recording *other = all_recordings; other; other = other->next)
        writers += other->process->uid == recording->process->uid && other->capture;
    return least_of(own ? own : RETENTION_FILE_BYTES, retention_file_bytes(disk_bytes, writers));
}

static void check(struct recording *recording, int result)
{
    recording->error = recording->error ? recording->error : result < 0 ? result : 0;
}

static int mark_pending(const char *folder, const char *name)
{
    AUTO_FREE char *path = heap_format("%s/" PENDING_FILE, folder);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    return fd < 0 || dprintf(fd, "%s\n", name) < 0 ? -errno : 0;
}

static int create_on_disk(struct recording *recording)
{
    const struct process *process = recording->process;
    int result = recording->folder
                     ? 0
                     : store_make_folder(recording->options, process->program, process->pid,
                                         process->uid, &recording->folder);
    if (result < 0)
        return result;
    const struct profile_dump *binary = profile_find_dump(profile_of(recording), FORMAT_BINARY);
    AUTO_FREE char *name =
        path_expand(binary ? binary->path : SCRATCH_CAPTURE, process->program, process->pid, 0);
    result = mark_pending(recording->folder, name);
    int fd = result < 0 ? result : store_create(recording->options, recording->folder, name);
    if (fd < 0)
        return fd;
    flock(fd, LOCK_EX | LOCK_NB); /* tells another daemon's recovery that it is alive */
    if (!recording->capture) {
        recording->capture = heap_format("%s/%s", recording->folder, name);
        recording->options->observer->opened(recording->folder, recording->capture);
        workers_sweep(recording->workers);
    }
    return fd;
}

static void follow(struct recording *recording)
{
    recording->follower = follower_new(recording->options, recording->workers, recording->process,
                                       recording->folder, recording->file_bytes);
    follower_add_file(recording->follower, capture_writer_fd(recording->writer));
}

/* Metrics and triggers need a follower. So does rotation, for the ids that each file must carry. */
static int open_file(struct recording *recording)
{
    int fd = recording_is_flight(recording) ? memfd_create("flight", MFD_CLOEXEC)
                                            : create_on_disk(recording);
    if (fd < 0)
        return recording_is_flight(recording) ? -errno : fd;
    recording->file.number++;
    int result = capture_writer_open(recording->writer, fd, recording->process->profile->text,
                                     &recording->file);
    if (recording->follower)
        follower_add_file(recording->follower, fd);
    else if (recording->preamble || recording->options->metrics)
        follow(recording);
    return result;
}

static void note_written(struct recording *recording, int result)
{
    check(recording, result);
    if (recording->error)
        return;
    recording->work_on_disk = recording->work;
    recording->lost_on_disk = recording->lost;
}

static void write_out(struct recording *recording)
{
    note_written(recording, capture_writer_flush(recording->writer));
}

/* Before any work, only a long definition fills the writer. */
static void append(struct recording *recording, struct span batch)
{
    if (recording->error)
        return;
    capture_writer_commit(recording->writer, batch.data + batch.size);
    if (recording->preamble)
        preamble_take(recording->preamble, batch);
    bool is_full = capture_writer_is_full(recording->writer);
    if (!recording->file.number &&
        (recording->work || recording->lost || recording->has_unseen_work || is_full))
        check(recording, open_file(recording));
    if (is_full)
        write_out(recording);
}

static void put_clock(struct recording *recording)
{
    recording->clock_ns = monotonic_ns();
    recording->clock_pause_ns = least_of(
        greatest_of(2 * recording->clock_pause_ns, CLOCK_PAUSE_MIN_NS), CLOCK_PAUSE_MAX_NS);
    PUT(recording, clock, .monotonic_ns = recording->clock_ns,
        .realtime_ns = clock_read_ns(CLOCK_REALTIME));
}

static void end_file(struct recording *recording, enum ending cause)
{
    put_clock(recording);
    PUT(recording, ending, .cause = cause);
    note_written(recording, capture_writer_end(recording->writer));
}

/* The full file gets a number, so the one with the plain name is always the latest. A profile that
 * asks for rotation and keeps no capture has it thrown away. */
static int put_aside(const struct recording *recording)
{
    if (!profile_find_dump(profile_of(recording), FORMAT_BINARY) &&
        profile_of(recording)->capture.rotate)
        return unlink(recording->capture) < 0 ? -errno : 0;
    AUTO_FREE char *path = file_set_numbered_path(recording->capture, recording->file.number),
                   *line = heap_format("%s\n", path + strlen(recording->folder) + 1);
    if (rename(recording->capture, path) < 0)
        return -errno;
    store_note_written(recording->folder, "", line);
    workers_sweep(recording->workers);
    return 0;
}

static void rotate(struct recording *recording)
{
    end_file(recording, ENDING_ROTATED);
    if (!recording->error && recording->capture)
        check(recording, put_aside(recording));
    if (recording->error)
        return;
    capture_writer_free(recording->writer);
    recording->writer = capture_writer_new();
    recording->file.start_ns = recording->clock_ns;
    recording->file.earlier_work = recording->work;
    recording->file.earlier_lost = recording->lost;
    check(recording, open_file(recording));
    check(recording, preamble_write(recording->preamble, recording->writer));
    recording->start_bytes = capture_writer_bytes(recording->writer);
}

/* A file begins with a run or a command, so none is empty, and none has half of a run unless
 * threads interleave. A host that sends no more of those cannot make it grow without end. */
static bool is_to_rotate_before(const struct recording *recording, struct span batch)
{
    uint64_t bytes = capture_writer_bytes(recording->writer),
             limit = recording->start_bytes + recording->file_bytes;
    return recording->preamble && bytes >= limit && !recording->error &&
           (record_traits[batch.data[0]].role == RECORD_ROLE_WORK || bytes / 2 >= limit);
}

struct recording *recording_new(const struct service_options *options, struct workers *workers,
                                const struct process *process, bool resumed)
{
    uint64_t now_ns = monotonic_ns();
    struct recording *recording = heap_new(1, sizeof *recording);
    *recording = (struct recording){.options = options,
                                    .workers = workers,
                                    .process = process,
                                    .resumed = resumed,
                                    .writer = capture_writer_new(),
                                    .file = {.start_ns = now_ns, .capture_start_ns = now_ns}};
    DL_APPEND(all_recordings, recording);
    recording->file_bytes = file_bytes_wanted(recording);
    recording->preamble = recording->file_bytes ? preamble_new() : NULL;
    PUT(recording, process, .pid = process->pid, .uid = process->uid,
        .program = span_of_text(process->program, NAME_MAX), .resumed = resumed,
        .start_ns = process->start_ns == ABSENT ? now_ns : process->start_ns);
    put_clock(recording);
    return recording;
}

uint8_t *recording_room(struct recording *recording)
{
    return capture_writer_room(recording->writer);
}

void recording_take(struct recording *recording, struct span batch, uint64_t work)
{
    if (is_to_rotate_before(recording, batch)) {
        AUTO_FREE uint8_t *held = heap_copy(batch.data, batch.size, 1);
        rotate(recording);
        batch.data = recording->error ? NULL : memcpy(recording_room(recording), held, batch.size);
    }
    recording->work += work;
    recording->clock_pause_ns = 0;
    append(recording, batch);
}

void recording_add_loss(struct recording *recording, enum loss cause, uint64_t count)
{
    recording->lost += count;
    recording->clock_pause_ns = 0;
    PUT(recording, loss, .cause = cause, .count = count, .at_ns = monotonic_ns());
}

void recording_keep(struct recording *recording)
{
    if (!recording->file.number && !recording->error)
        check(recording, open_file(recording));
}

void recording_add_unfinished(struct recording *recording, const struct record_unfinished *run)
{
    PUT(recording, unfinished, .start_ns = run->start_ns, .nodes = run->nodes,
        .tokens = run->tokens);
    recording_keep(recording);
}

void recording_flush(struct recording *recording, uint64_t now_ns)
{
    struct dump_request request;
    if (!recording->file.number || recording->error)
        return;
    if (monotonic_ns() - recording->clock_ns >= recording->clock_pause_ns) {
        put_clock(recording);
        if (recording->blocked_since_ns &&
            excess_of(recording->clock_ns, recording->blocked_since_ns) >= SECOND_NS)
            PUT(recording, blocked, .since_ns = recording->blocked_since_ns);
        write_out(recording);
        follower_wake(recording->follower, recording->clock_ns);
        recording->file_bytes = file_bytes_wanted(recording);
    }
    if (!recording->error && recording->capture && capture_writer_is_deleted(recording->writer))
        check(recording, -ENOENT);
    if (!recording->error && recording->capture && now_ns &&
        schedule_take_due(&recording->schedule, profile_of(recording), now_ns, &request))
        workers_submit(recording->workers, recording->folder, recording->capture, &request);
}

int recording_pass_request(struct recording *recording, enum verb verb, int asker_fd)
{
    if (!recording->file.number && recording_is_flight(recording))
        check(recording, open_file(recording));
    recording->clock_pause_ns = 0;
    recording_flush(recording, 0);
    if (!recording->file.number || recording->error)
        return recording->error ? recording->error : -ENODATA;
    if (!recording->follower)
        follow(recording);
    return follower_pass_request(recording->follower, verb, recording->clock_ns, asker_fd);
}

void recording_end(struct recording *recording, enum ending cause)
{
    if (recording->file.number && !recording->error)
        end_file(recording, cause);
    capture_writer_free(recording->writer);
    bool has_dumps = recording->capture && access(recording->capture, F_OK) == 0;
    if (recording->follower)
        follower_end(recording->follower, has_dumps ? recording->capture : NULL);
    else if (has_dumps)
        workers_submit(recording->workers, recording->folder, recording->capture,
                       &(struct dump_request){.is_final = true});
    DL_DELETE(all_recordings, recording);
    preamble_free(recording->preamble);
    free(recording->folder);
    free(recording->capture);
    free(recording);
}
