#include "daemon/service/recording.h"

#include "daemon/capture/writer.h"
#include "daemon/folder.h"
#include "daemon/log.h"
#include "daemon/profile/path.h"
#include "daemon/scope.h"
#include "daemon/service/dumping.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>

enum { NOTICE_BYTES_MAX = 512, NOTICES_MAX = 16 /* that one host can put in the log */ };

#define APPEND(recording, name, ...)                                                    \
    capture_writer_commit((recording)->writer,                                          \
                          record_##name##_put(capture_writer_room((recording)->writer), \
                                              &(struct record_##name){__VA_ARGS__}))

void recording_start(struct recording *recording, uint64_t uid, bool resumed)
{
    recording->writer = capture_writer_new();
    APPEND(recording, process, recording->pid, uid, span_of_text(recording->program, NAME_MAX),
           resumed);
}

void recording_fini(struct recording *recording)
{
    capture_writer_free(recording->writer);
    free(recording->program);
    free(recording->folder);
    free(recording->capture);
}

static void check(struct recording *recording, int result)
{
    if (result < 0 && !recording->failed)
        log_line("cannot write the capture of %s (%" PRIu64 ") in %s: %s; the rest of it is lost",
                 recording->program, recording->pid, recording->output, strerror(-result));
    recording->failed |= result < 0;
}

/* PROGRAM-PID, or PROGRAM-PID.N if that is taken. */
static int make_folder(struct recording *recording)
{
    AUTO_FREE char *name = path_safe_name(recording->program);
    bool ends_in_slash = recording->output[strlen(recording->output) - 1] == '/';
    AUTO_FREE char *plain = heap_format("%s%s%s-%" PRIu64, recording->output,
                                        ends_in_slash ? "" : "/", name, recording->pid);
    int result = folder_prepare_for(plain);
    for (unsigned turn = 0; result == 0; turn++) {
        char *folder = turn ? heap_format("%s.%u", plain, turn) : heap_text(plain);
        if (mkdir(folder, 0777) == 0) {
            recording->folder = folder;
            break;
        }
        result = errno == EEXIST ? 0 : -errno;
        free(folder);
    }
    return result;
}

static int open_capture(struct recording *recording)
{
    int result = make_folder(recording);
    if (result < 0)
        return result;
    const struct profile_dump *binary =
        profile_find_dump(recording->profile->profile, FORMAT_BINARY);
    AUTO_FREE char *name =
        path_expand(binary ? binary->path : SCRATCH_CAPTURE, recording->program, recording->pid, 0);
    AUTO_FREE char *path = heap_format("%s/%s", recording->folder, name);
    result = folder_prepare_for(path);
    int fd = result < 0 ? -1 : open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return result < 0 ? result : -errno;
    recording->capture = heap_text(path);
    recording->observer->opened(recording->folder, path);
    return capture_writer_open(recording->writer, fd, recording->profile->text);
}

static void ensure_open(struct recording *recording)
{
    if (!recording->capture && !recording->failed)
        check(recording, open_capture(recording));
}

static void make_room(struct recording *recording)
{
    if (!capture_writer_is_full(recording->writer))
        return;
    ensure_open(recording); /* only a graph's definition is this long */
    check(recording, capture_writer_flush(recording->writer));
}

static void pass_on_notice(const struct recording *recording, struct span message)
{
    AUTO_FREE char *text = heap_format(
        "%.*s", (int)(message.size < NOTICE_BYTES_MAX ? message.size : NOTICE_BYTES_MAX),
        (const char *)message.data);
    recording->observer->noticed(recording->program, recording->pid, text);
}

/* Records of unknown types pass: a newer library may send them, and readers skip them. */
static bool validate(struct recording *recording, struct span batch, bool *has_work)
{
    struct span body;
    for (unsigned type; wire_next_record(&batch, &type, &body);) {
        struct record record;
        enum origin origin = record_traits[type].origin;
        if ((origin != ORIGIN_HOST && origin != ORIGIN_UNKNOWN) ||
            !record_decode(type, body, &record))
            return false;
        *has_work |= record_traits[type].work;
        schedule_note_record(&recording->schedule, type);
        if (type == RECORD_GGML_NODES)
            capture_writer_hasten(recording->writer);
        if (type == RECORD_NOTICE && !record.notice.is_finding &&
            recording->notices++ < NOTICES_MAX)
            pass_on_notice(recording, record.notice.message);
    }
    return batch.size == 0;
}

static void append_losses(struct recording *recording, const struct ring_reader *rings)
{
    for (enum loss cause = 0; cause < LOSS_COUNT; cause++) {
        uint64_t lost = ring_reader_lost(rings, cause);
        if (lost <= recording->lost[cause])
            continue;
        APPEND(recording, loss, cause, lost - recording->lost[cause]);
        recording->lost[cause] = lost;
        ensure_open(recording);
        make_room(recording);
    }
}

int recording_drain(struct recording *recording, struct ring_reader *rings)
{
    int size = ring_reader_begin(rings);
    while (size >= 0) {
        uint8_t *batch = capture_writer_room(recording->writer);
        bool has_work = false;
        size = ring_reader_next(rings, batch);
        if (size <= 0)
            break;
        if (!validate(recording, (struct span){batch, (size_t)size}, &has_work))
            return -EBADMSG;
        capture_writer_commit(recording->writer, batch + size);
        if (has_work)
            ensure_open(recording);
        make_room(recording);
    }
    if (size == 0)
        append_losses(recording, rings);
    return size;
}

void recording_flush(struct recording *recording)
{
    if (recording->capture)
        check(recording, capture_writer_flush(recording->writer));
}

void recording_end(struct recording *recording, enum ending cause)
{
    if (!recording->capture)
        return;
    APPEND(recording, ending, cause);
    check(recording, capture_writer_end(recording->writer));
}
