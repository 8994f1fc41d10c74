/* The answer to `graphtap status`. */
#include "daemon/control.h"
#include "daemon/store.h"
#include "engine/base/escape.h"
#include "engine/base/scope.h"
#include "engine/base/units.h"
#include "engine/output/render/grid.h"

#include <inttypes.h>

static const char *state_of(const struct session *session)
{
    static const char *const states[] = {"armed", "capturing", "cannot write"};
    return recording_is_flight(session->recording) ? "flight recorder" : states[session->state];
}

static uint64_t disk_bytes(const struct connection *asker, uint64_t uid, uint64_t pid)
{
    AUTO(globfree) glob_t folders = store_folders(asker->clients->options->output, uid, pid);
    AUTO(stored_files_fini) struct stored_files files = {0};
    uint64_t bytes = 0;
    for (size_t i = 0; i < folders.gl_pathc; i++)
        store_list(folders.gl_pathv[i], &files);
    EACH_ITEM (file, files)
        bytes += file->bytes;
    return bytes;
}

static uint64_t own_bytes(const struct session *session)
{
    AUTO(stored_files_fini) struct stored_files files = {0};
    uint64_t bytes = 0;
    const struct recording *recording = session->recording;
    const char *folder = !recording          ? NULL
                         : recording->folder ? recording->folder
                                             : follower_folder(recording->follower);
    if (folder)
        store_list(folder, &files);
    EACH_ITEM (file, files)
        bytes += file->bytes;
    return bytes;
}

static void write_text(FILE *out, const char *before, const char *text)
{
    fprintf(out, "%s\"", before);
    escape_write(out, text, ESCAPE_JSON);
    fputc('"', out);
}

static void write_json(FILE *out, const struct connection *asker, uint64_t all_bytes)
{
    const struct catalog *catalog = asker->clients->options->catalog;
    const char *separator = "";
    fprintf(out, "{\"version\": 1, \"disk_bytes\": %" PRIu64 ", \"profiles\": [", all_bytes);
    EACH_ITEM (entry, *catalog)
        write_text(out, entry == catalog->items ? "" : ", ", entry->name);
    fputs("],\n \"processes\": [", out);
    for (const struct connection *other = asker->clients->all; other; other = other->next) {
        const struct session *session = &other->session;
        if (!connection_is_live(other) || !control_may_see(asker, session->process.uid))
            continue;
        fprintf(out, "%s\n  {\"pid\": %" PRIu64 ", \"uid\": %" PRIu64, separator,
                session->process.pid, session->process.uid);
        write_text(out, ", \"program\": ", session->process.program);
        write_text(out, ", \"profile\": ", session->process.profile->name);
        write_text(out, ", \"state\": ", state_of(session));
        fprintf(out,
                ", \"recorded\": %" PRIu64 ", \"rate\": %" PRIu64 ", \"lost\": %" PRIu64
                ", \"disk_bytes\": %" PRIu64 "}",
                session->work, session->rate, session_lost(session), own_bytes(session));
        separator = ",";
    }
    fputs("]}\n", out);
}

static void add_row(struct grid *grid, const struct session *session)
{
    grid_add(grid, heap_format("%" PRIu64, session->process.pid));
    grid_add(grid, heap_format("%" PRIu64, session->process.uid));
    grid_add(grid, heap_text(session->process.program));
    grid_add(grid, heap_text(session->process.profile->name));
    grid_add(grid, heap_text(state_of(session)));
    grid_add_right(grid, heap_format("%" PRIu64, session->work));
    grid_add_right(grid, heap_format("%" PRIu64 "/s", session->rate));
    grid_add_right(grid, heap_format("%" PRIu64, session_lost(session)));
    grid_add_right(grid, heap_text(show_bytes(own_bytes(session)).text));
    grid_end_row(grid);
}

void status_write(FILE *out, const struct connection *asker, bool as_json)
{
    static const char *const titles[] = {"pid",      "uid",  "program", "profile", "state",
                                         "recorded", "rate", "lost",    "on disk"};
    const struct service_options *options = asker->clients->options;
    uint64_t uid = asker->session.process.uid,
             all_bytes = disk_bytes(asker, uid ? uid : ABSENT, ABSENT);
    if (as_json) {
        write_json(out, asker, all_bytes);
        return;
    }
    struct grid grid = {0};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        (i < 5 ? grid_add : grid_add_right)(&grid, heap_text(titles[i]));
    grid_end_row(&grid);
    for (const struct connection *other = asker->clients->all; other; other = other->next)
        if (connection_is_live(other) && control_may_see(asker, other->session.process.uid))
            add_row(&grid, &other->session);
    grid_write(&grid, out, "");
    fputs("\nprofiles:", out);
    EACH_ITEM (entry, *options->catalog) {
        fputc(' ', out);
        escape_write(out, entry->name, ESCAPE_PLAIN);
    }
    fprintf(out, "\non disk:  %s", show_bytes(all_bytes).text);
    if (options->limits.disk_bytes)
        fprintf(out, "; each user can have %s", show_bytes(options->limits.disk_bytes).text);
    fputc('\n', out);
}
