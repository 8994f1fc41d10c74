/* Who wrote each byte of each buffer last. Every write makes a new version, so graphs have no
 * cycles, and ranges link only where they overlap.
 *
 * A kernel that may write makes a version too. Its readers stay linked to the last certain writer
 * as well; else weights shared by many kernels would turn every graph into a chain. */
#include "daemon/model/opencl/command.h"

#include <uthash.h>

/* Beyond these, what is read counts as coming from outside the run. */
enum { PIECES_MAX = 4096, LINKS_MAX = 1024 };

struct writer {
    struct place place; /* stream 0 means none */
    uint32_t use;
};

struct piece {
    uint64_t begin, end;
    struct writer last, certain;
};

struct pieces {
    struct piece *items; /* ordered, and apart */
    size_t count, capacity;
};

struct history {
    UT_hash_handle hh;
    uint64_t buffer;
    struct pieces pieces;
};

struct versions {
    struct history *buffers;
    struct pieces scratch;
};

struct versions *versions_new(void)
{
    return heap_new(1, sizeof(struct versions));
}

static void history_fini(struct history *history)
{
    free(history->pieces.items);
}

void versions_forget(struct versions *versions)
{
    TABLE_FREE(versions->buffers, history_fini);
}

void versions_free(struct versions *versions)
{
    versions_forget(versions);
    free(versions->scratch.items);
    free(versions);
}

static struct history *find(const struct versions *versions, uint64_t buffer)
{
    struct history *history;
    HASH_FIND(hh, versions->buffers, &buffer, sizeof buffer, history);
    return history;
}

void versions_release(struct versions *versions, uint64_t buffer)
{
    struct history *history = find(versions, buffer);
    if (!history)
        return;
    HASH_DEL(versions->buffers, history);
    history_fini(history);
    free(history);
}

static uint64_t end_of(const struct row_opencl_command_uses *range)
{
    return range->bytes > UINT64_MAX - range->offset ? UINT64_MAX : range->offset + range->bytes;
}

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t greatest(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static void add_link(struct command *command, uint32_t use, struct place place,
                     struct writer writer, uint64_t bytes)
{
    if (writer.place.stream != place.stream)
        return;
    struct link link = {use, writer.use, place.position - writer.place.position, bytes};
    for (size_t i = command->links.count; i-- > 0 && command->links.items[i].use == use;) {
        struct link *known = &command->links.items[i];
        if (known->distance == link.distance && known->writer_use == link.writer_use) {
            known->bytes += bytes;
            return;
        }
    }
    if (command->links.count < LINKS_MAX)
        LIST_APPEND(command->links, link);
}

static void link_use(const struct versions *versions, struct command *command, uint32_t use,
                     struct place place)
{
    const struct row_opencl_command_uses *range = &command->uses[use].range;
    const struct history *history = find(versions, range->buffer);
    if (!history)
        return;
    EACH_ITEM (piece, history->pieces) {
        uint64_t begin = greatest(piece->begin, range->offset),
                 end = least(piece->end, end_of(range));
        if (begin < end) {
            add_link(command, use, place, piece->last, end - begin);
            add_link(command, use, place, piece->certain, 0);
        }
    }
}

static bool same_writer(const struct writer *a, const struct writer *b)
{
    return a->place.stream == b->place.stream && a->place.position == b->place.position &&
           a->use == b->use;
}

static void append(struct pieces *pieces, uint64_t begin, uint64_t end, struct writer last,
                   struct writer certain)
{
    if (begin >= end)
        return;
    struct piece *previous = pieces->count ? &pieces->items[pieces->count - 1] : NULL;
    if (previous && previous->end == begin && same_writer(&previous->last, &last) &&
        same_writer(&previous->certain, &certain))
        previous->end = end;
    else
        LIST_APPEND(*pieces, (struct piece){begin, end, last, certain});
}

static void write_range(struct versions *versions, const struct use *use, struct writer writer)
{
    const struct row_opencl_command_uses *range = &use->range;
    struct history *history = find(versions, range->buffer);
    if (!history) {
        history = heap_new(1, sizeof *history);
        history->buffer = range->buffer;
        HASH_ADD(hh, versions->buffers, buffer, sizeof history->buffer, history);
    }
    if (history->pieces.count >= PIECES_MAX)
        history->pieces.count = 0;

    bool certain = use_writes_for_certain(use);
    struct writer in_gaps = certain ? writer : (struct writer){0};
    uint64_t begin = range->offset, end = end_of(range), done = begin;
    struct pieces after = versions->scratch;
    after.count = 0;
    EACH_ITEM (piece, history->pieces) {
        append(&after, piece->begin, least(piece->end, begin), piece->last, piece->certain);
        append(&after, done, least(piece->begin, end), writer, in_gaps);
        append(&after, greatest(piece->begin, begin), least(piece->end, end), writer,
               certain ? writer : piece->certain);
        done = greatest(done, least(piece->end, end));
        append(&after, greatest(piece->begin, end), piece->end, piece->last, piece->certain);
    }
    append(&after, done, end, writer, in_gaps);
    versions->scratch = history->pieces;
    history->pieces = after;
}

void versions_link(struct versions *versions, struct command *command, struct place place)
{
    for (uint32_t i = 0; i < command->use_count; i++)
        if (use_reads(&command->uses[i]))
            link_use(versions, command, i, place);
    for (uint32_t i = 0; i < command->use_count; i++)
        if (use_writes(&command->uses[i]))
            write_range(versions, &command->uses[i], (struct writer){place, i});
}
