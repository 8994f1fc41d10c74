/* Who wrote each byte of each buffer last. Every write makes a new version, so graphs have no
 * cycles, and ranges link only where they overlap.
 *
 * A kernel that may write makes a version too. Its readers stay linked to the last certain writer
 * as well; else weights shared by many kernels would turn every graph into a chain. */
#include "engine/import/opencl/stages.h"

enum {
    /* Beyond these, what is read counts as coming from outside the run. */
    PIECES_MAX = 4096,
    LINKS_MAX = 1024,
    REMEMBERED = 1 << 14, /* commands, of all threads */
    LINKS_COMPARED = 64,
};

struct versions {
    uint64_t era;
    LIST_OF(struct piece) scratch;
    struct writer recent[REMEMBERED]; /* by sequence number */
};

struct versions *versions_new(void)
{
    return heap_new(1, sizeof(struct versions));
}

void versions_forget(struct versions *versions)
{
    versions->era++;
}

void versions_free(struct versions *versions)
{
    free(versions->scratch.items);
    free(versions);
}

struct range {
    uint64_t begin, end;
};

static size_t range_count(const struct use *use)
{
    return use->rows ? use->rows * use->slices : 1;
}

static struct range range_at(const struct use *use, size_t index)
{
    uint64_t begin = use->offset, bytes = use->bytes;
    if (use->rows) {
        begin += index / use->rows * use->slice_pitch + index % use->rows * use->row_pitch;
        bytes /= range_count(use);
    }
    return (struct range){begin, bytes > UINT64_MAX - begin ? UINT64_MAX : begin + bytes};
}

/* The first piece that ends after `offset`. */
static size_t first_piece(const struct versions *versions, struct allocation *allocation,
                          uint64_t offset)
{
    if (allocation->era != versions->era)
        allocation->pieces.count = 0;
    allocation->era = versions->era;
    size_t low = 0, high = allocation->pieces.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (allocation->pieces.items[middle].end > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void add_link(struct opencl_command *command, uint32_t use, struct place place,
                     const struct writer *writer, uint64_t bytes)
{
    if (!writer->place.stream)
        return;
    for (size_t i = command->links.count, turn = 0;
         i-- > 0 && command->links.items[i].use == use && turn++ < LINKS_COMPARED;) {
        struct link *known = &command->links.items[i];
        if (known->sequence == writer->sequence && known->writer_use == writer->use) {
            known->bytes += bytes;
            return;
        }
    }
    uint64_t distance =
        writer->place.stream == place.stream ? place.position - writer->place.position : ABSENT;
    if (command->links.count < LINKS_MAX)
        LIST_APPEND(command->links,
                    (struct link){use, writer->use, distance, bytes, writer->sequence, writer->op});
}

/* Of writers too long ago to share a run with this command, one link tells enough. */
static void link_range(const struct versions *versions, struct opencl_command *command,
                       uint32_t use, struct place place, struct range range, bool *has_old_link)
{
    struct allocation *allocation = command->uses.items[use].allocation;
    for (size_t i = first_piece(versions, allocation, range.begin);
         i < allocation->pieces.count && allocation->pieces.items[i].begin < range.end; i++) {
        const struct piece *piece = &allocation->pieces.items[i];
        bool is_old = piece->last.place.stream == place.stream
                          ? place.position - piece->last.place.position > REMEMBERED
                          : command->sequence - piece->last.sequence > REMEMBERED;
        if (is_old && *has_old_link)
            continue;
        *has_old_link |= is_old;
        add_link(command, use, place, &piece->last,
                 least_of(piece->end, range.end) - greatest_of(piece->begin, range.begin));
        add_link(command, use, place, &piece->certain, 0);
    }
}

void versions_link(struct versions *versions, struct opencl_command *command, struct place place)
{
    for (uint32_t i = 0; i < command->uses.count; i++) {
        const struct use *use = &command->uses.items[i];
        bool has_old_link = false;
        for (size_t k = 0; use_reads(use) && use->bytes && k < range_count(use); k++)
            link_range(versions, command, i, place, range_at(use, k), &has_old_link);
    }
    EACH_ITEM (sequence, command->waits)
        if (versions->recent[*sequence % REMEMBERED].sequence == *sequence)
            add_link(command, ORDERING, place, &versions->recent[*sequence % REMEMBERED], 0);
    versions->recent[command->sequence % REMEMBERED] = (struct writer){place, command->sequence};
}

static bool same_writer(const struct writer *a, const struct writer *b)
{
    return a->place.stream == b->place.stream && a->sequence == b->sequence && a->use == b->use;
}

static void append(struct versions *versions, uint64_t begin, uint64_t end,
                   const struct writer *last, const struct writer *certain)
{
    if (begin >= end)
        return;
    struct piece *previous =
        versions->scratch.count ? &versions->scratch.items[versions->scratch.count - 1] : NULL;
    if (previous && previous->end == begin && same_writer(&previous->last, last) &&
        same_writer(&previous->certain, certain))
        previous->end = end;
    else
        LIST_APPEND(versions->scratch, (struct piece){begin, end, *last, *certain});
}

/* Puts the scratch pieces in the place of those from `first` up to `end`. */
static void splice(const struct versions *versions, struct allocation *allocation, size_t first,
                   size_t end)
{
    size_t added = versions->scratch.count, rest = allocation->pieces.count - end;
    LIST_RESERVE(allocation->pieces, first + added + rest);
    struct piece *pieces = allocation->pieces.items;
    if (first + added != end)
        memmove(pieces + first + added, pieces + end, rest * sizeof *pieces);
    memcpy(pieces + first, versions->scratch.items, added * sizeof *pieces);
    allocation->pieces.count = first + added + rest;
}

static void write_range(struct versions *versions, const struct use *use, struct range range,
                        const struct writer *writer)
{
    static const struct writer nobody;
    struct allocation *allocation = use->allocation;
    if (allocation->pieces.count >= PIECES_MAX)
        allocation->pieces.count = 0;
    bool certain = use_writes_for_certain(use);
    size_t first = first_piece(versions, allocation, range.begin), end = first;
    uint64_t done = range.begin;
    versions->scratch.count = 0;
    for (; end < allocation->pieces.count && allocation->pieces.items[end].begin < range.end;
         end++) {
        struct piece *piece = &allocation->pieces.items[end];
        if (piece->begin == range.begin && piece->end == range.end) {
            piece->last = *writer;
            if (certain)
                piece->certain = *writer;
            return;
        }
        append(versions, piece->begin, range.begin, &piece->last, &piece->certain);
        append(versions, done, piece->begin, writer, certain ? writer : &nobody);
        done = least_of(piece->end, range.end);
        append(versions, greatest_of(piece->begin, range.begin), done, writer,
               certain ? writer : &piece->certain);
        append(versions, range.end, piece->end, &piece->last, &piece->certain);
    }
    append(versions, done, range.end, writer, certain ? writer : &nobody);
    splice(versions, allocation, first, end);
}

void versions_write(struct versions *versions, const struct opencl_command *command,
                    struct place place)
{
    for (uint32_t i = 0; i < command->uses.count; i++) {
        const struct use *use = &command->uses.items[i];
        if (!use_writes(use))
            continue;
        struct writer writer = {place, command->sequence, command_op(command), i};
        for (size_t k = 0; k < range_count(use); k++) {
            struct range range = range_at(use, k);
            if (range.begin < range.end)
                write_range(versions, use, range, &writer);
        }
    }
}
