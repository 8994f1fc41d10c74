#include "engine/findings/warnings.h"

#include "engine/base/scope.h"

#include <inttypes.h>

static const char *const loss_causes[LOSS_COUNT] = {
    [LOSS_UNKNOWN] = "for a reason that this release does not know",
    [LOSS_RING_FULL] = "because the daemon fell behind; a larger capture.buffer helps",
    [LOSS_NO_DAEMON] = "while no daemon was attached",
    [LOSS_HOST_LIMIT] = "to an exception, a lack of memory or too many runs at once in the program",
    [LOSS_UNREADABLE] = "because their definitions are missing from the capture",
    [LOSS_MODEL_LIMIT] = "because the capture has more graphs than fit in memory at once",
    [LOSS_UNWRITTEN] = "while the daemon could not write to its folder",
    [LOSS_UNREAD] = "because files, or parts of them, are missing",
    [LOSS_DEVICE] = "because a device did not give their times, or those were dropped",
};

static const char *work_noun(uint64_t count)
{
    return count == 1 ? "run or command" : "runs or commands";
}

/* "; that is 2.0 s with 400 runs or commands", as far as it is known. */
static char *contents_of(const struct missing_files *files)
{
    char *text = heap_text("");
    if (files->time_ns != ABSENT)
        heap_append(&text, "; that is %s", show_time(files->time_ns).text);
    if (files->work != ABSENT)
        heap_append(&text, " with %" PRIu64 " %s", files->work, work_noun(files->work));
    if (zero_if_absent(files->lost))
        heap_append(&text, ", beside %" PRIu64 " that had been lost", files->lost);
    return text;
}

static void add_missing_files(struct texts *lines, const struct model *model)
{
    AUTO_FREE char *start = contents_of(&model->before_start);
    if (model->lacks_start && model->is_whole_set)
        TEXTS_ADD(lines, "gap: the capture's first files have been deleted%s", start);
    else if (!model->is_whole_set && (model->lacks_start || model->ending == ENDING_ROTATED))
        TEXTS_ADD(lines,
                  "part: this is one file of a rotated capture; name its folder to read all");
    EACH_ITEM (gap, model->gaps) {
        AUTO_FREE char *contents = contents_of(gap);
        TEXTS_ADD(lines, "incomplete: a stretch in the middle of the capture is missing%s",
                  contents);
    }
    if (model->damaged)
        TEXTS_ADD(
            lines,
            "incomplete: the capture is damaged, and what was in the damaged part is missing");
    if (!model->ended && model->is_live)
        TEXTS_ADD(lines, "incomplete: the capture is still being written");
    else if (!model->ended)
        TEXTS_ADD(lines, "incomplete: the capture has no end marker; it was cut short, or copied "
                         "while it was being written");
    else if (model_lacks_end(model))
        TEXTS_ADD(lines, "incomplete: the capture's last file is missing");
}

static void add_ending(struct texts *lines, const struct model *model)
{
    if (model->resumed)
        TEXTS_ADD(lines,
                  "gap: the process had lost an earlier daemon; this capture starts after that");
    if (model->ending == ENDING_DAEMON_STOPPED)
        TEXTS_ADD(lines, "gap: the process was still running when the daemon stopped");
    if (model->ending == ENDING_BAD_DATA)
        TEXTS_ADD(lines,
                  "gap: the process sent invalid data, and the daemon stopped listening to it");
    if (model->ending_reason)
        TEXTS_ADD(lines, "snapshot: %s", model->ending_reason);
}

static void add_notes(struct texts *lines, const struct totals *totals)
{
    if (totals->checked_runs)
        TEXTS_ADD(lines, "disturbed: each ggml node ran alone to have its values checked, so the "
                         "times are not the program's own");
    if (totals->unfinished_runs)
        TEXTS_ADD(lines, "note: the work of %s was not seen to end, so part of the time is missing",
                  show_count(totals->unfinished_runs, "run").text);
    if (totals->retired_graphs)
        TEXTS_ADD(lines,
                  "note: to bound memory, the lists leave out %s with %s; the totals include them",
                  show_count(totals->retired_graphs, "little-used graph").text,
                  show_count(totals->retired_runs, "run").text);
    if (totals->opaque_commands)
        TEXTS_ADD(
            lines,
            "note: edges are missing for %s, from an extension or with memory that was not seen",
            show_count(totals->opaque_commands, "opaque OpenCL command").text);
    EACH_ITEM (notice, totals->model->notices)
        if (!notice->is_info)
            TEXTS_ADD(lines, "note: %s", notice->text);
}

struct texts warnings_of(const struct totals *totals)
{
    struct texts lines = {0};
    for (size_t cause = 0; cause < LOSS_COUNT; cause++)
        if (totals->lost[cause])
            TEXTS_ADD(&lines, "lost: %" PRIu64 " %s %s", totals->lost[cause],
                      work_noun(totals->lost[cause]), loss_causes[cause]);
    add_missing_files(&lines, totals->model);
    add_ending(&lines, totals->model);
    if (totals->selection)
        TEXTS_ADD(&lines, "filter: %s", totals->selection);
    add_notes(&lines, totals);
    return lines;
}
