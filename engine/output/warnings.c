/* What a capture lacks, in the words that every dump uses. */
#include "engine/output/phrase.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const loss_causes[LOSS_COUNT] = {
    [LOSS_UNKNOWN] = "for a reason that this release does not know",
    [LOSS_RING_FULL] = "because the daemon fell behind; a larger capture.buffer helps",
    [LOSS_NO_DAEMON] = "while no daemon was attached",
    [LOSS_HOST_LIMIT] = "to an exception, a lack of memory or too many runs at once in the program",
    [LOSS_UNREADABLE] = "because their definitions are missing from the capture",
    [LOSS_MODEL_LIMIT] = "because the capture has more graphs than the model holds",
    [LOSS_UNWRITTEN] = "while the daemon could not write to its folder",
};

struct phrases phrase_warnings(const struct model *model)
{
    struct phrases lines = {0};
    for (size_t cause = 0; cause < LOSS_COUNT; cause++)
        if (model->lost[cause])
            LIST_APPEND(lines,
                        heap_format("lost: %" PRIu64 " %s %s", model->lost[cause],
                                    model->lost[cause] == 1 ? "run or command" : "runs or commands",
                                    loss_causes[cause]));
    if (model->damaged)
        LIST_APPEND(
            lines,
            heap_text(
                "incomplete: the capture is damaged, and what was in the damaged part is missing"));
    if (!model->ended)
        LIST_APPEND(lines, heap_text("incomplete: the capture has no end marker; it was cut short "
                                     "or is still being written"));
    if (model->resumed)
        LIST_APPEND(
            lines,
            heap_text(
                "gap: the process had lost an earlier daemon; this capture starts after that"));
    if (model->ending == ENDING_DAEMON_STOPPED)
        LIST_APPEND(lines, heap_text("gap: the process was still running when the daemon stopped"));
    if (model->ending == ENDING_BAD_DATA)
        LIST_APPEND(
            lines,
            heap_text(
                "gap: the process sent invalid data, and the daemon stopped listening to it"));
    if (model->ending_reason)
        LIST_APPEND(lines, heap_format("snapshot: %s", model->ending_reason));
    uint64_t checked_runs = 0;
    EACH_ITEM (graph, model->graphs)
        checked_runs += (*graph)->checked_runs;
    if (checked_runs)
        LIST_APPEND(lines, heap_text("disturbed: each ggml node ran alone to have its values "
                                     "checked, so the times are not the program's own"));
    if (model->opaque_commands)
        LIST_APPEND(lines, heap_format("note: %" PRIu64 " OpenCL commands are opaque: they are an "
                                       "extension's, or use memory that was not seen",
                                       model->opaque_commands));
    EACH_ITEM (notice, model->notices)
        if (!notice->is_finding)
            LIST_APPEND(lines, heap_format("note: %s", notice->text));
    return lines;
}

void phrases_free(struct phrases *phrases)
{
    EACH_ITEM (line, *phrases)
        free(*line);
    free(phrases->items);
}
