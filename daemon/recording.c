#include "daemon/recording.h"

#include "daemon/flight.h"
#include "daemon/live.h"
#include "daemon/snapshot.h"
#include "daemon/store.h"
#include "engine/base/scope.h"
#include "engine/profile/path.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/file.h>

/* A trigger on an OpenCL run goes off only once the model has cut its loop, so many commands later.
 */
enum { OPENCL_DELAY_COMMANDS = 8192 };

#define TAKE(recording, name, ...)                                                               \
    do {                                                                                         \
        uint8_t *room = recording_room(recording);                                               \
        recording_take(                                                                          \
            recording,                                                                           \
            span_between(room, record_##name##_put(room, &(struct record_##name){__VA_ARGS__})), \
            0);                                                                                  \
    } while (0)

static const struct profile *profile_of(const struct recording *recording)
{
    return recording->process->profile->profile;
}

struct recording *recording_new(const struct service_options *options, struct workers *workers,
                                const struct process *process, bool resumed)
{
    struct recording *recording = heap_new(1, sizeof *recording);
    *recording = (struct recording){options, workers, process, capture_writer_new()};
    const struct profile *profile = profile_of(recording);
    recording->flight = profile->capture.keep_runs ? flight_new() : NULL;
    recording->preamble = !recording->flight && profile->capture.rotate ? preamble_new() : NULL;
    recording->rotate_at_bytes = profile->capture.rotate;
    recording->live = recording->flight || options->metrics
                          ? live_new(profile, options->metrics, process->program)
                          : NULL;
    TAKE(recording, process, process->pid, process->uid, span_of_text(process->program, NAME_MAX),
         resumed);
    return recording;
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

static int open_capture(struct recording *recording)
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
    }
    return capture_writer_open(recording->writer, fd, process->profile->text);
}

static void end_file(struct recording *recording, enum ending cause)
{
    uint8_t *room = capture_writer_room(recording->writer);
    capture_writer_commit(recording->writer,
                          record_ending_put(room, &(struct record_ending){cause}));
    check(recording, capture_writer_end(recording->writer));
    recording->work_on_disk = recording->error ? recording->work_on_disk : recording->work;
}

/* The full file gets a number, so the one with the plain name is always the latest. */
static void rotate(struct recording *recording)
{
    end_file(recording, ENDING_ROTATED);
    const char *name = recording->capture + strlen(recording->folder) + 1,
               *suffix = strrchr(basename(name), '.');
    size_t stem = suffix ? (size_t)(suffix - name) : strlen(name);
    AUTO_FREE char *part =
        heap_format("%.*s-%" PRIu64 "%s", (int)stem, name, ++recording->parts, name + stem);
    AUTO_FREE char *path = heap_format("%s/%s", recording->folder, part),
                   *line = heap_format("%s\n", part);
    bool is_wanted = profile_find_dump(profile_of(recording), FORMAT_BINARY) != NULL;
    if (!recording->error &&
        (is_wanted ? rename(recording->capture, path) : unlink(recording->capture)) < 0)
        check(recording, -errno);
    if (recording->error)
        return;
    store_note_written(recording->folder, "", line);
    capture_writer_free(recording->writer);
    recording->writer = capture_writer_new();
    check(recording, open_capture(recording));
    check(recording, preamble_write(recording->preamble, recording->writer));
    check(recording, capture_writer_flush(recording->writer));
    recording->rotate_at_bytes =
        capture_writer_bytes(recording->writer) + profile_of(recording)->capture.rotate;
    workers_sweep(recording->workers);
}

/* A run that was dropped half-way never ends, so the wait for a gap between runs is bounded. */
static bool is_to_rotate(const struct recording *recording)
{
    uint64_t bytes = capture_writer_bytes(recording->writer);
    return recording->preamble && recording->capture && recording->folder &&
           bytes >= recording->rotate_at_bytes &&
           (preamble_is_between_runs(recording->preamble) ||
            bytes / 2 >= recording->rotate_at_bytes);
}

static void write_out(struct recording *recording)
{
    check(recording, capture_writer_flush(recording->writer));
    recording->work_on_disk = recording->error ? recording->work_on_disk : recording->work;
}

static void keep_in_file(struct recording *recording, struct span batch, uint64_t work)
{
    capture_writer_commit(recording->writer, batch.data + batch.size);
    if (recording->preamble)
        preamble_take(recording->preamble, batch);
    bool is_full =
        capture_writer_is_full(recording->writer); /* before any work, only of a long definition */
    if (!recording->capture && (work || is_full || batch.data[0] == RECORD_LOSS))
        check(recording, open_capture(recording));
    if (is_full)
        write_out(recording);
    if (!recording->error && is_to_rotate(recording))
        rotate(recording);
}

uint8_t *recording_room(struct recording *recording)
{
    return capture_writer_room(recording->writer);
}

void recording_take(struct recording *recording, struct span batch, uint64_t work)
{
    struct live *live = recording->live;
    recording->work += work;
    if (live)
        model_stream_take(live->stream, batch);
    if (live && recording->flight) {
        uint64_t keep = profile_of(recording)->capture.keep_runs;
        bool is_opencl = live->opencl_period || model_stream_model(live->stream)->has_opencl;
        flight_add(recording->flight, batch, work,
                   is_opencl ? keep * live->opencl_period + OPENCL_DELAY_COMMANDS : keep);
        snapshot_if_triggered(recording);
    } else if (!recording->error) {
        keep_in_file(recording, batch, work);
    }
}

void recording_add_loss(struct recording *recording, enum loss cause, uint64_t count)
{
    TAKE(recording, loss, cause, count);
}

void recording_flush(struct recording *recording, uint64_t now_ns)
{
    struct occasion occasion;
    if (!recording->capture || recording->error)
        return;
    write_out(recording);
    if (!recording->error && capture_writer_is_deleted(recording->writer))
        check(recording, -ENOENT);
    if (!recording->error && is_to_rotate(recording))
        rotate(recording);
    if (!recording->error && now_ns &&
        schedule_take_due(&recording->schedule, profile_of(recording), now_ns, &occasion))
        workers_submit(recording->workers, recording->folder, recording->capture, &occasion);
}

void recording_end(struct recording *recording, enum ending cause)
{
    if (recording->flight)
        snapshot_at_end(recording, cause);
    if (recording->capture && !recording->error)
        end_file(recording, cause);
    capture_writer_free(recording->writer);
    if (recording->capture && access(recording->capture, F_OK) == 0)
        workers_submit(recording->workers, recording->folder, recording->capture,
                       &(struct occasion){.is_final = true});
    live_free(recording->live);
    flight_free(recording->flight);
    preamble_free(recording->preamble);
    free(recording->folder);
    free(recording->capture);
    free(recording);
}
