/* Each event is one append to a memfd: a letter, a folder and a text, each ending in a NUL. */
#include "cli/run/outcome.h"

#include "daemon/worker/dumping.h"
#include "engine/base/log.h"
#include "engine/base/scope.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { SUMMARIES_MAX = 3, SUMMARY_LINES_MIN = 3 };
enum kind { OPENED = 'o', DUMPED = 'd', NOTICED = 'n' };

struct happening {
    enum kind kind;
    const char *folder, *text;
};

struct happenings {
    char *bytes;
    struct happening *items;
    size_t count, capacity;
};

static int journal_fd = -1;

static outcome_describer describe;

int outcome_open(outcome_describer describer)
{
    describe = describer;
    journal_fd = memfd_create("graphtap-outcome", MFD_CLOEXEC);
    return journal_fd < 0 || fcntl(journal_fd, F_SETFL, O_APPEND) < 0 ? -errno : journal_fd;
}

static void append(enum kind kind, const char *folder, const char *text)
{
    AUTO_FREE char *entry = heap_format("%c%s%c%s", kind, folder, '\0', text);
    if (write(journal_fd, entry, 1 + strlen(folder) + 1 + strlen(text) + 1) < 0)
        log_line("cannot report on %s: %s", folder, strerror(errno));
}

static void on_opened(const char *folder, const char *capture)
{
    append(OPENED, folder, capture);
}

static void on_dumped(const char *folder, const struct analysis *analysis, const char *names)
{
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *out = heap_stream(&text, &size);
    describe(out, folder, analysis, names);
    fclose(out);
    append(DUMPED, folder, text);
}

static void on_noticed(const char *program, uint64_t pid, const char *message)
{
    AUTO_FREE char *process = heap_format("%s (%" PRIu64 ")", program, pid);
    append(NOTICED, process, message);
}

const struct observer outcome_observer = {on_opened, on_dumped, on_noticed, NEEDS_FINDINGS};

static struct happenings read_events(void)
{
    struct stat status = {0};
    fstat(journal_fd, &status);
    struct happenings events = {heap_new((size_t)status.st_size + 2, 1)};
    ssize_t size = pread(journal_fd, events.bytes, (size_t)status.st_size, 0);
    for (const char *at = events.bytes; at < events.bytes + size;) {
        struct happening event = {(enum kind) * at, at + 1, at + strlen(at) + 1};
        LIST_APPEND(events, event);
        at = event.text + strlen(event.text) + 1;
    }
    return events;
}

static void events_fini(struct happenings *events)
{
    free(events->bytes);
    free(events->items);
}

static bool was_dumped(const struct happenings *events, const char *folder)
{
    EACH_ITEM (event, *events)
        if (event->kind == DUMPED && strcmp(event->folder, folder) == 0)
            return true;
    return false;
}

void outcome_recover(void)
{
    AUTO(events_fini) struct happenings events = read_events();
    EACH_ITEM (event, events)
        if (event->kind == OPENED && !was_dumped(&events, event->folder))
            dumping_run(event->folder, event->text, &(struct dump_request){.is_final = true},
                        &outcome_observer);
}

/* A summary repeats the notices of its process. */
static bool is_in_a_summary(const struct happenings *events, const struct happening *notice)
{
    EACH_ITEM (event, *events)
        if (event->kind == DUMPED &&
            memmem(event->text, strcspn(event->text, "\n"), notice->folder, strlen(notice->folder)))
            return true;
    return false;
}

/* Writes the first lines and the last one. */
static void write_shortened(FILE *out, const char *text, size_t lines)
{
    const char *last = memrchr(text, '\n', strlen(text) - 1), *end = text;
    last = last ? last + 1 : text;
    for (; lines > 1 && end < last; lines--)
        end = strchr(end, '\n') + 1;
    fprintf(out, "%.*s%s", (int)(end - text), text, last);
}

struct told outcome_print(FILE *out, size_t lines_max)
{
    AUTO(events_fini) struct happenings events = read_events();
    struct told told = {0};
    size_t summaries = 0, other_lines = 1, shown = 0;
    EACH_ITEM (event, events) {
        told.captures |= event->kind == OPENED;
        told.notices |= event->kind == NOTICED;
        summaries += event->kind == DUMPED;
        if (event->kind == NOTICED && !is_in_a_summary(&events, event)) {
            log_line("%s: %s", event->folder, event->text);
            other_lines++;
        }
    }
    size_t wanted = lines_max ? least_of(summaries, SUMMARIES_MAX) : summaries;
    size_t lines =
        lines_max && wanted
            ? greatest_of(excess_of(lines_max, other_lines + (wanted < summaries)) / wanted,
                          SUMMARY_LINES_MIN)
            : SIZE_MAX;
    EACH_ITEM (event, events) {
        if (event->kind != DUMPED || !*event->text || shown++ >= wanted)
            continue;
        fputs(shown == 1 || !lines_max ? "\n" : "", out);
        write_shortened(out, event->text, lines);
    }
    if (wanted < summaries)
        log_line("the output folder also has the captures of %zu more", summaries - wanted);
    return told;
}
