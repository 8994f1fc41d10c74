#include "engine/capture/reader.h"

#include "engine/base/heap.h"
#include "engine/base/scope.h"
#include "engine/capture/packing.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <zstd.h>

enum { SEARCH_BYTES = 4096, SEARCHING_BYTES_MIN = 1 << 28 };

struct capture_reader {
    int fd;
    uint32_t version;
    bool head_damaged;
    uint64_t offset, next_number;
    int64_t searching_left; /* in bytes read: a file of false block heads must not take for ever */
    ZSTD_DCtx *decompressor;
    uint64_t file_bytes;
    struct room {
        uint8_t *bytes;
        size_t size;
    } stored, raw;
    struct unpacker *unpacker; /* NULL until it is needed. */
    struct span content;       /* Of the last block. */
};

const char *capture_error_text(int error)
{
    if (error == -ENOMSG)
        return "not a graphtap capture";
    if (error == -EPROTONOSUPPORT)
        return "this capture needs a newer release of graphtap";
    if (error == -EXDEV)
        return "these files are not parts of one capture; name one of them";
    return strerror(-error);
}

/* What it held is not kept. */
static uint8_t *room_for(struct room *room, size_t size)
{
    if (!room->bytes || room->size < size) {
        free(room->bytes);
        *room = (struct room){heap_new(size, 1), size};
    }
    return room->bytes;
}

static bool read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    return pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

int capture_reader_open(const char *path, struct capture_reader **out)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return fd < 0 ? -errno : capture_reader_new(fd, out);
}

int capture_reader_new(int given_fd, struct capture_reader **out)
{
    struct capture_head head = {0};
    struct stat status;
    AUTO_CLOSE int fd = given_fd;
    if (fstat(fd, &status) < 0)
        return -errno;
    if (!S_ISREG(status.st_mode) || pread(fd, &head, sizeof head, 0) < (ssize_t)sizeof head.magic)
        return -ENOMSG;
    /* If only the magic is damaged, the checksum still tells that this is a capture. */
    bool has_magic = memcmp(head.magic, CAPTURE_MAGIC, sizeof head.magic) == 0;
    memcpy(head.magic, CAPTURE_MAGIC, sizeof head.magic);
    bool intact = head.checksum == capture_head_checksum(&head);
    if (!has_magic && !intact)
        return -ENOMSG;
    if (intact && (head.version > CAPTURE_VERSION || head.required_features))
        return -EPROTONOSUPPORT;

    struct capture_reader *reader = heap_new(1, sizeof *reader);
    reader->fd = take_fd(&fd);
    reader->searching_left = SEARCHING_BYTES_MIN + 4 * (int64_t)status.st_size;
    reader->head_damaged = !(intact && has_magic) && status.st_size >= (off_t)sizeof head;
    reader->version = intact ? head.version : 0;
    reader->offset = sizeof head;
    reader->file_bytes = (uint64_t)status.st_size;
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
    if (!reader)
        return;
    close(reader->fd);
    ZSTD_freeDCtx(reader->decompressor);
    unpacker_free(reader->unpacker);
    free(reader->stored.bytes);
    free(reader->raw.bytes);
    free(reader);
}

uint32_t capture_reader_version(const struct capture_reader *reader)
{
    return reader->version;
}

int capture_reader_fd(const struct capture_reader *reader)
{
    return reader->fd;
}

uint64_t capture_reader_offset(const struct capture_reader *reader)
{
    return reader->offset;
}

uint64_t capture_reader_file_bytes(const struct capture_reader *reader)
{
    return reader->file_bytes;
}

enum outcome { WHOLE, CUT, CORRUPT };

static enum outcome read_head(const struct capture_reader *reader, uint64_t offset,
                              struct block_head *head)
{
    if (!read_at(reader->fd, head, sizeof *head, offset))
        return CUT;
    if (memcmp(head->magic, BLOCK_MAGIC, sizeof head->magic) != 0 ||
        head->stored_bytes > BLOCK_BYTES_MAX || head->raw_bytes > BLOCK_BYTES_MAX)
        return CORRUPT;
    return offset + sizeof *head + head->stored_bytes > reader->file_bytes ? CUT : WHOLE;
}

static enum outcome read_block(struct capture_reader *reader, uint64_t offset,
                               uint64_t least_number, struct block_head *head)
{
    enum outcome outcome = read_head(reader, offset, head);
    if (outcome != WHOLE)
        return outcome;
    if (!read_at(reader->fd, room_for(&reader->stored, head->stored_bytes), head->stored_bytes,
                 offset + sizeof *head))
        return CUT;
    if (head->checksum != block_checksum(head, reader->stored.bytes) ||
        (head->number < least_number && head->kind != BLOCK_GRAPH_IDS) ||
        ZSTD_decompressDCtx(reader->decompressor, room_for(&reader->raw, head->raw_bytes),
                            head->raw_bytes, reader->stored.bytes,
                            head->stored_bytes) != head->raw_bytes)
        return CORRUPT;
    reader->content = (struct span){reader->raw.bytes, head->raw_bytes};
    if (head->kind != BLOCK_PACKED_RECORDS)
        return WHOLE;
    head->kind = BLOCK_RECORDS;
    reader->unpacker = reader->unpacker ? reader->unpacker : unpacker_new();
    return unpack_records(reader->unpacker, reader->content, &reader->content) ? WHOLE : CORRUPT;
}

/* Moves to the next place that starts like a block. */
static bool search(struct capture_reader *reader)
{
    const size_t magic_bytes = strlen(BLOCK_MAGIC);
    uint8_t bytes[SEARCH_BYTES];
    for (reader->offset++;;) {
        ssize_t size = pread(reader->fd, bytes, SEARCH_BYTES, (off_t)reader->offset);
        if (size < (ssize_t)sizeof(struct block_head))
            return false;
        const uint8_t *found = memmem(bytes, (size_t)size, BLOCK_MAGIC, magic_bytes);
        reader->offset += found ? (size_t)(found - bytes) : (size_t)size - magic_bytes;
        if (found)
            return true;
    }
}

static bool next_block(struct capture_reader *reader, bool is_growing, struct capture_block *block)
{
    struct block_head head = {0};
    block->after_damage = reader->head_damaged;
    reader->head_damaged = false;
    /* A block that seems cut may only have a corrupt size, so the search goes on after it too. */
    for (enum outcome outcome;
         (outcome = read_block(reader, reader->offset, reader->next_number, &head)) != WHOLE;) {
        if (outcome == CUT && is_growing)
            return false;
        block->after_damage |= outcome == CORRUPT;
        reader->searching_left -=
            SEARCH_BYTES + (head.stored_bytes < BLOCK_BYTES_MAX ? head.stored_bytes : 0);
        if (reader->searching_left < 0 || !search(reader))
            return false;
    }
    if (head.kind != BLOCK_GRAPH_IDS) {
        block->after_damage |= head.number != reader->next_number;
        reader->next_number = head.number + 1;
    }
    block->kind = head.kind;
    block->raw = reader->content;
    reader->offset += sizeof head + head.stored_bytes;
    return true;
}

bool capture_reader_next(struct capture_reader *reader, struct capture_block *block)
{
    return next_block(reader, false, block);
}

bool capture_reader_follow(struct capture_reader *reader, struct capture_block *block)
{
    struct stat status;
    if (fstat(reader->fd, &status) == 0)
        reader->file_bytes = (uint64_t)status.st_size;
    return next_block(reader, true, block);
}

struct numbers capture_reader_find(const struct capture_reader *reader, enum block_kind kind)
{
    struct numbers offsets = {0};
    struct block_head head;
    for (uint64_t offset = sizeof(struct capture_head); read_head(reader, offset, &head) == WHOLE;
         offset += sizeof head + head.stored_bytes)
        if ((head.kind == BLOCK_PACKED_RECORDS ? BLOCK_RECORDS : head.kind) == kind)
            LIST_APPEND(offsets, offset);
    return offsets;
}

bool capture_reader_read_at(struct capture_reader *reader, uint64_t offset,
                            struct capture_block *block)
{
    struct block_head head;
    if (read_block(reader, offset, 0, &head) != WHOLE)
        return false;
    *block = (struct capture_block){.kind = head.kind, .raw = reader->content};
    return true;
}
