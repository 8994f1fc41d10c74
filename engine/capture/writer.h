/* Appends records to a capture, in compressed and checksummed blocks. */
#pragma once

#include "schemas/records.h"

struct capture_writer;

/* Records gather in memory until capture_writer_open() gives them a file. */
struct capture_writer *capture_writer_new(void);
void capture_writer_free(struct capture_writer *writer);

/* Takes over `fd`, and writes the head, the record table, the profile and the file's place. */
int capture_writer_open(struct capture_writer *writer, int fd, const char *profile_text,
                        const struct record_file_start *start);

/* Flushes, and says whether the records that follow only repeat those of earlier files. */
int capture_writer_set_repeating(struct capture_writer *writer, bool is_repeating);

/* Room for WIRE_RECORD_MAX bytes. They count once they are committed, and must be whole records. */
uint8_t *capture_writer_room(struct capture_writer *writer);
void capture_writer_commit(struct capture_writer *writer, const uint8_t *end);
/* True if it must be flushed before it has room again. */
bool capture_writer_is_full(const struct capture_writer *writer);

/* After an error the records are gone, and so are all later ones: the file keeps its whole blocks.
 */
int capture_writer_flush(struct capture_writer *writer);
/* Flushes, and writes the end marker. */
int capture_writer_end(struct capture_writer *writer);

/* Copies whole records to an open file, and flushes as it needs to. */
int capture_writer_append(struct capture_writer *writer, struct span records);

/* Appends a record to an open file, or to a writer that is not full. */
#define CAPTURE_WRITER_PUT(writer, name, ...)                                      \
    capture_writer_commit(writer, record_##name##_put(capture_writer_room(writer), \
                                                      &(struct record_##name){__VA_ARGS__}))

/* Adds graph_id records to a file that another process may be appending to. Both need O_APPEND. */
int capture_append_graph_ids(int fd, struct span records);

int capture_writer_fd(const struct capture_writer *writer);
/* Of the file so far. */
uint64_t capture_writer_bytes(const struct capture_writer *writer);
bool capture_writer_is_deleted(const struct capture_writer *writer);
