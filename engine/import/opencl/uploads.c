/* Finds the uploads that were not needed: those whose bytes the device had already, or had just
 * given to the host, and those that nothing ever reads. */
#include "engine/import/opencl/stages.h"

enum { RECENT_MAX = 32, UNREAD_MAX = 1024 };

/* A transfer of plain bytes. An upload is here only if it was sampled. */
struct recent {
    struct allocation *allocation; /* NULL for a download. */
    uint64_t offset, bytes, content, device;
    const char *writer; /* The op that made what a download read. */
};

struct unread {
    struct allocation *allocation;
    uint64_t offset;
    struct unused_upload upload;
    uint64_t start_ns;
};

struct uploads {
    struct import *import;
    struct recent recent[RECENT_MAX], downloads[RECENT_MAX];
    size_t recent_count, download_count;
    LIST_OF(struct unread) unread;
};

struct uploads *uploads_new(struct import *import)
{
    struct uploads *uploads = heap_new(1, sizeof *uploads);
    uploads->import = import;
    return uploads;
}

static void drop_unread(struct uploads *uploads, size_t index, bool is_unused)
{
    struct unread *unread = &uploads->unread.items[index];
    if (is_unused)
        import_event(uploads->import, (struct event){.kind = EVENT_UNUSED_UPLOAD,
                                                     .at_ns = unread->start_ns,
                                                     .unused_upload = unread->upload});
    unread->allocation->unread_uploads--;
    allocation_drop(unread->allocation);
    *unread = uploads->unread.items[--uploads->unread.count];
}

void uploads_sweep(struct uploads *uploads)
{
    for (size_t i = uploads->unread.count; i-- > 0;)
        if (!uploads->unread.items[i].allocation->handles &&
            !uploads->unread.items[i].allocation->unfinished_uses)
            drop_unread(uploads, i, true);
}

/* A rectangle can reach anywhere in its allocation. */
static void note_use(struct uploads *uploads, const struct use *use)
{
    for (size_t i = uploads->unread.count; use->allocation->unread_uploads && i-- > 0;) {
        const struct unread *unread = &uploads->unread.items[i];
        uint64_t end = unread->offset + unread->upload.bytes;
        if (unread->allocation == use->allocation &&
            (use->rows || (use->offset < end && unread->offset < use->offset + use->bytes)))
            drop_unread(uploads, i,
                        !use_reads(use) && !use->rows && use->offset <= unread->offset &&
                            use->offset + use->bytes >= end);
    }
}

static void add_unread(struct uploads *uploads, const struct opencl_command *command)
{
    const struct use *use = command->uses.items;
    if (uploads->unread.count == UNREAD_MAX)
        uploads_sweep(uploads);
    for (size_t i = uploads->unread.count == UNREAD_MAX ? UNREAD_MAX / 2 : 0; i-- > 0;)
        drop_unread(uploads, i, false);
    use->allocation->unread_uploads++;
    LIST_APPEND(uploads->unread, (struct unread){.allocation = allocation_keep(use->allocation),
                                                 .offset = use->offset,
                                                 .start_ns = command_start_ns(command),
                                                 .upload = {.device = command->device,
                                                            .bytes = use->bytes,
                                                            .count = 1,
                                                            .time_ns = command->on_device.time_ns,
                                                            .site = command->site}});
}

static void add_download(struct uploads *uploads, const struct opencl_command *command)
{
    uploads->downloads[uploads->download_count++ % RECENT_MAX] = (struct recent){
        .bytes = command->uses.items->bytes,
        .content = command->content,
        .device = command->device,
        .writer = command->links.count && command->links.items->use == 0 ? command->links.items->op
                                                                         : NULL};
}

/* Each download is matched once. Between two devices, the host can be the only way. */
static void compare_with_downloads(struct uploads *uploads, struct opencl_command *command)
{
    for (size_t i = 0; i < least_of(uploads->download_count, RECENT_MAX); i++) {
        struct recent *download =
            &uploads->downloads[(uploads->download_count - 1 - i) % RECENT_MAX];
        if (download->content != command->content || download->device != command->device ||
            download->bytes != command->uses.items->bytes)
            continue;
        command->upload.returns = true;
        command->upload.returned_from = download->writer;
        download->content = 0;
        return;
    }
}

/* A buffer that has been released can have been made anew for the same data. */
static void compare_with_uploads(struct uploads *uploads, struct opencl_command *command)
{
    const struct use *use = command->uses.items;
    for (size_t i = 0; i < least_of(uploads->recent_count, RECENT_MAX); i++) {
        const struct recent *earlier =
            &uploads->recent[(uploads->recent_count - 1 - i) % RECENT_MAX];
        bool is_same_place =
            earlier->allocation == use->allocation && earlier->offset == use->offset;
        bool is_predecessor =
            !earlier->allocation->handles &&
            earlier->allocation->buffer->released_ns <= use->allocation->buffer->created_ns;
        if (earlier->bytes != use->bytes || !(is_same_place || is_predecessor))
            continue;
        command->upload.is_compared = true;
        command->upload.repeats = earlier->content == command->content;
        if (is_same_place || command->upload.repeats)
            break;
    }
    struct recent *own = &uploads->recent[uploads->recent_count++ % RECENT_MAX];
    allocation_drop(own->allocation);
    *own = (struct recent){.allocation = allocation_keep(use->allocation),
                           .offset = use->offset,
                           .bytes = use->bytes,
                           .content = command->content};
}

void uploads_take(struct uploads *uploads, struct opencl_command *command)
{
    while ((!command || command->opaque) && uploads->unread.count)
        drop_unread(uploads, 0, false);
    if (!command)
        return;
    EACH_ITEM (use, command->uses)
        note_use(uploads, use);
    if (command->uses.count != 1)
        return;
    if (command->kind == COMMAND_KIND_READ_BUFFER && command->content)
        add_download(uploads, command);
    if (command->kind != COMMAND_KIND_WRITE_BUFFER && command->kind != COMMAND_KIND_WRITE_IMAGE)
        return;
    if (!command->uses.items->rows)
        add_unread(uploads, command);
    if (command->content) {
        command->upload.is_sampled = true;
        compare_with_downloads(uploads, command);
        compare_with_uploads(uploads, command);
    }
}

void uploads_finish(struct uploads *uploads)
{
    uploads_sweep(uploads);
    while (uploads->unread.count)
        drop_unread(uploads, 0, uploads->import->model->ending == ENDING_EXITED);
    for (size_t i = 0; i < RECENT_MAX; i++)
        allocation_drop(uploads->recent[i].allocation);
    free(uploads->unread.items);
    free(uploads);
}
