#include "daemon/capture/reader.h"

#include "daemon/heap.h"
#include "daemon/scope.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <zstd.h>

enum { SEARCH_BYTES = 65536 };

struct capture_reader {
    int fd;
    bool head_damaged;
    uint64_t offset, next_number;
    ZSTD_DCtx *decompressor;
    uint8_t stored[BLOCK_BYTES_MAX], raw[BLOCK_BYTES_MAX];
};

const char *capture_error_text(int error)
{
    if (error == -ENOMSG)
        return "not a graphtap capture";
    if (error == -EPROTONOSUPPORT)
        return "this capture needs a newer release of graphtap";
    return strerror(-error);
}

static bool read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    return pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

int capture_reader_new(const char *path, struct capture_reader **out)
{
    struct capture_head head = {0};
    struct stat status;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || fstat(fd, &status) < 0)
        return -errno;
    if (!S_ISREG(status.st_mode) || pread(fd, &head, sizeof head, 0) < (ssize_t)sizeof head.magic ||
        memcmp(head.magic, CAPTURE_MAGIC, sizeof head.magic) != 0)
        return -ENOMSG;
    bool intact = head.checksum == capture_head_checksum(&head);
    if (intact && (head.version > CAPTURE_VERSION || head.required_features))
        return -EPROTONOSUPPORT;

    struct capture_reader *reader = heap_new(1, sizeof *reader);
    reader->fd = take_fd(&fd);
    reader->head_damaged = !intact && status.st_size >= (off_t)sizeof head;
    reader->offset = sizeof head;
    reader->decompressor = ZSTD_createDCtx();
    if (!reader->decompressor) {
        capture_reader_free(reader);
        return -ENOMEM;
    }
    *out = reader;
    return 0;
}

void capture_reader_free(struct capture_reader *reader)
{
    close(reader->fd);
    ZSTD_freeDCtx(reader->decompressor);
    free(reader);
}

enum outcome { WHOLE, CUT, CORRUPT };

static enum outcome read_block(struct capture_reader *reader, struct block_head *head)
{
    if (!read_at(reader->fd, head, sizeof *head, reader->offset))
        return CUT;
    if (memcmp(head->magic, BLOCK_MAGIC, sizeof head->magic) != 0 ||
        head->stored_bytes > BLOCK_BYTES_MAX || head->raw_bytes > BLOCK_BYTES_MAX)
        return CORRUPT;
    if (!read_at(reader->fd, reader->stored, head->stored_bytes, reader->offset + sizeof *head))
        return CUT;
    if (head->checksum != block_checksum(head, reader->stored) ||
        head->number < reader->next_number ||
        ZSTD_decompressDCtx(reader->decompressor, reader->raw, head->raw_bytes, reader->stored,
                            head->stored_bytes) != head->raw_bytes)
        return CORRUPT;
    return WHOLE;
}

/* Moves to the next place that starts like a block. */
static bool search(struct capture_reader *reader)
{
    const size_t magic_bytes = strlen(BLOCK_MAGIC);
    for (reader->offset++;;) {
        ssize_t size = pread(reader->fd, reader->stored, SEARCH_BYTES, (off_t)reader->offset);
        if (size < (ssize_t)sizeof(struct block_head))
            return false;
        const uint8_t *found = memmem(reader->stored, (size_t)size, BLOCK_MAGIC, magic_bytes);
        reader->offset += found ? (size_t)(found - reader->stored) : (size_t)size - magic_bytes;
        if (found)
            return true;
    }
}

bool capture_reader_next(struct capture_reader *reader, struct block *block)
{
    struct block_head head;
    block->after_damage = reader->head_damaged;
    reader->head_damaged = false;
    /* A block that seems cut may only have a corrupt size, so the search goes on after it too. */
    for (enum outcome outcome; (outcome = read_block(reader, &head)) != WHOLE;) {
        block->after_damage |= outcome == CORRUPT;
        if (!search(reader))
            return false;
    }
    block->after_damage |= head.number != reader->next_number;
    block->kind = head.kind;
    block->raw = (struct span){reader->raw, head.raw_bytes};
    reader->next_number = head.number + 1;
    reader->offset += sizeof head + head.stored_bytes;
    return true;
}
