#include "cli/served.h"

#include "cli/ask.h"
#include "engine/base/log.h"
#include "engine/capture/file_set.h"
#include "engine/capture/history.h"

#include <inttypes.h>

struct candidate {
    struct analysis *analysis;
    uint64_t first_ns, last_ns; /* On the wall clock; 0 if it has none. */
};

struct candidates {
    struct candidate *items;
    size_t count, capacity;
};

static void add(struct candidates *all, struct analysis *analysis)
{
    struct candidate candidate = {.analysis = analysis};
    if (!analysis_find_dates(analysis, &candidate.first_ns, &candidate.last_ns))
        candidate.first_ns = candidate.last_ns = 0;
    LIST_APPEND(*all, candidate);
}

static bool is_snapshot(const char *name)
{
    return strstr(name, "/snapshot-");
}

/* The latest file of a capture comes after its numbered ones. Returns its analysis, if it opens. */
static struct analysis *open_capture(const struct file_answers *files, const struct answer *latest)
{
    LIST_OF(int) fds = {0};
    struct file_set *set;
    for (const struct answer *file = files->items; file < latest; file++) {
        AUTO_FREE char *plain = file_set_plain_path(file->text);
        if (plain && strcmp(plain, latest->text) == 0)
            LIST_APPEND(fds, file->fd);
    }
    LIST_APPEND(fds, latest->fd);
    int result = file_set_adopt(fds.items, fds.count, &set);
    free(fds.items);
    return result < 0 ? NULL : analysis_of_files(latest->text, set, true);
}

static bool is_earlier_file(const struct file_answers *files, const struct answer *file)
{
    AUTO_FREE char *plain = is_snapshot(file->text) ? NULL : file_set_plain_path(file->text);
    for (const struct answer *later = file + 1; plain && later < files->items + files->count;
         later++)
        if (strcmp(later->text, plain) == 0)
            return true;
    return false;
}

/* A folder's history is its last file. */
static void add_history(struct candidates *all, const struct answer *file)
{
    struct history *history = history_read(file->fd);
    struct analysis *last = all->count ? all->items[all->count - 1].analysis : NULL;
    size_t folder_length = strcspn(file->text, "/") + 1;
    if (history && last && !last->history && strncmp(last->path, file->text, folder_length) == 0)
        last->history = history;
    else if (history)
        add(all, analysis_of_history(file->text, history));
}

static struct candidates candidates_among(const struct file_answers *files)
{
    struct candidates all = {0};
    EACH_ITEM (file, *files) {
        bool is_history = strstr(file->text, "/" HISTORY_FILE);
        struct analysis *analysis =
            is_history || is_earlier_file(files, file) ? NULL : open_capture(files, file);
        if (analysis)
            add(&all, analysis);
        else if (is_history)
            add_history(&all, file);
    }
    return all;
}

static int compare_ends(const void *left, const void *right)
{
    return order_of(((const struct candidate *)left)->last_ns,
                    ((const struct candidate *)right)->last_ns);
}

static size_t choose(const struct candidates *all, struct moment from)
{
    size_t chosen = all->count - 1;
    moment_choose_within(&from, all->items->first_ns, all->items[chosen].last_ns);
    while (from.kind == MOMENT_DATE && chosen && all->items[chosen - 1].last_ns > from.ns)
        chosen--;
    return chosen;
}

/* A flight recorder that has written nothing yet is asked to. */
static int fetch(uint64_t pid, struct file_answers *files)
{
    AUTO(answer_fini) struct answer answer = {0};
    int result = ask_files(pid, files);
    if (result != -EPERM ||
        ask_quietly((struct record_request){.verb = VERB_SNAPSHOT, .pid = pid}, &answer) < 0)
        return result;
    file_answers_fini(files);
    return ask_files(pid, files);
}

struct analysis *served_open(uint64_t pid, const struct filter *filter, char **failure)
{
    AUTO(file_answers_fini) struct file_answers files = {0};
    if (fetch(pid, &files) < 0) {
        *failure = heap_text(files.failure);
        return NULL;
    }
    struct candidates all = candidates_among(&files);
    if (!all.count) {
        *failure = heap_format("the profile of process %" PRIu64
                               " keeps no capture; `graphtap get %" PRIu64 "` fetches its dumps",
                               pid, pid);
        return NULL;
    }
    LIST_SORT(all, compare_ends);
    struct analysis *analysis = all.items[choose(&all, filter->from)].analysis;
    if (all.count > 1)
        log_line("reading %s, one of the %zu captures that `graphtap get %" PRIu64 "` fetches",
                 analysis->path, all.count, pid);
    EACH_ITEM (other, all)
        if (other->analysis != analysis)
            analysis_free(other->analysis);
    free(all.items);
    return analysis;
}
