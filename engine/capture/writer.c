#include "engine/capture/writer.h"

#include "engine/base/heap.h"
#include "engine/base/scope.h"
#include "engine/capture/layout.h"
#include "engine/capture/packing.h"

#include <sys/stat.h>
#include <zstd.h>

/* A fast level: the daemon's time is taken from the profiled program's cores. */
enum { BLOCK_TARGET_BYTES = 256 * 1024, LEVEL = 1 };

struct block_file {
    int fd, error;
    uint64_t blocks, bytes;
};

struct capture_writer {
    struct block_file file;
    bool is_repeating;
    size_t used;
    uint8_t records[BLOCK_TARGET_BYTES + WIRE_RECORD_MAX];
};

struct capture_writer *capture_writer_new(void)
{
    struct capture_writer *writer = heap_new(1, sizeof *writer);
    writer->file.fd = -1;
    return writer;
}

void capture_writer_free(struct capture_writer *writer)
{
    if (writer)
        scope_close(&writer->file.fd);
    free(writer);
}

static int write_all(struct block_file *file, const void *bytes, size_t size)
{
    for (const char *at = bytes; size && !file->error;) {
        ssize_t written = write(file->fd, at, size);
        if (written < 0) {
            file->error = errno == EINTR ? 0 : -errno;
            continue;
        }
        at += written;
        size -= (size_t)written;
        file->bytes += (uint64_t)written;
    }
    return file->error;
}

static int write_block(struct block_file *file, enum block_kind kind, const void *raw, size_t size)
{
    /* One thread writes all captures, so they share these. */
    static ZSTD_CCtx *compressor;
    static uint8_t block[sizeof(struct block_head) + BLOCK_BYTES_MAX];
    if (!compressor)
        compressor = ZSTD_createCCtx();
    if (!file->error && (!compressor || size > BLOCK_BYTES_MAX))
        file->error = compressor ? -EFBIG : -ENOMEM;
    if (file->error)
        return file->error;

    uint8_t *stored = block + sizeof(struct block_head);
    size_t stored_bytes = ZSTD_compressCCtx(compressor, stored, BLOCK_BYTES_MAX, raw, size, LEVEL);
    if (ZSTD_isError(stored_bytes))
        return file->error = -ENOMEM;
    struct block_head head = {.kind = kind,
                              .number = file->blocks++,
                              .stored_bytes = (uint32_t)stored_bytes,
                              .raw_bytes = (uint32_t)size};
    memcpy(head.magic, BLOCK_MAGIC, sizeof head.magic);
    head.checksum = block_checksum(&head, stored);
    memcpy(block, &head, sizeof head);
    return write_all(file, block, sizeof head + stored_bytes);
}

int capture_writer_open(struct capture_writer *writer, int fd, const char *profile_text,
                        const struct record_file_start *start)
{
    uint8_t bytes[sizeof *start * 2];
    struct capture_head head = {.version = CAPTURE_VERSION};
    memcpy(head.magic, CAPTURE_MAGIC, sizeof head.magic);
    head.checksum = capture_head_checksum(&head);
    writer->file.fd = fd;
    write_all(&writer->file, &head, sizeof head);
    write_block(&writer->file, BLOCK_TABLE, record_table, strlen(record_table));
    write_block(&writer->file, BLOCK_PROFILE, profile_text, strlen(profile_text));
    return write_block(&writer->file, BLOCK_FILE_START, bytes,
                       (size_t)(record_file_start_put(bytes, start) - bytes));
}

int capture_writer_set_repeating(struct capture_writer *writer, bool is_repeating)
{
    int result = capture_writer_flush(writer);
    writer->is_repeating = is_repeating;
    return result;
}

int capture_append_graph_ids(int fd, struct span records)
{
    return write_block(&(struct block_file){.fd = fd}, BLOCK_GRAPH_IDS, records.data, records.size);
}

uint8_t *capture_writer_room(struct capture_writer *writer)
{
    return writer->records + writer->used;
}

void capture_writer_commit(struct capture_writer *writer, const uint8_t *end)
{
    writer->used = (size_t)(end - writer->records);
}

bool capture_writer_is_full(const struct capture_writer *writer)
{
    return writer->used > BLOCK_TARGET_BYTES;
}

int capture_writer_flush(struct capture_writer *writer)
{
    size_t size = writer->used;
    writer->used = 0;
    enum block_kind kind = writer->is_repeating ? BLOCK_DEFINITIONS : BLOCK_RECORDS;
    struct span packed = kind == BLOCK_RECORDS && size
                             ? pack_records((struct span){writer->records, size})
                             : (struct span){0};
    if (packed.size)
        return write_block(&writer->file, BLOCK_PACKED_RECORDS, packed.data, packed.size);
    return size ? write_block(&writer->file, kind, writer->records, size) : writer->file.error;
}

int capture_writer_end(struct capture_writer *writer)
{
    capture_writer_flush(writer);
    return write_block(&writer->file, BLOCK_END, "", 0);
}

int capture_writer_append(struct capture_writer *writer, struct span records)
{
    struct span body;
    for (unsigned type; wire_next_record(&records, &type, &body) &&
                        body.size + WIRE_HEAD_BYTES <= WIRE_RECORD_MAX;) {
        memcpy(capture_writer_room(writer), body.data - WIRE_HEAD_BYTES,
               body.size + WIRE_HEAD_BYTES);
        writer->used += body.size + WIRE_HEAD_BYTES;
        if (capture_writer_is_full(writer))
            capture_writer_flush(writer);
    }
    return writer->file.error;
}

int capture_writer_fd(const struct capture_writer *writer)
{
    return writer->file.fd;
}

uint64_t capture_writer_bytes(const struct capture_writer *writer)
{
    return writer->file.bytes;
}

bool capture_writer_is_deleted(const struct capture_writer *writer)
{
    struct stat status;
    return fstat(writer->file.fd, &status) == 0 && !status.st_nlink;
}
