/* The capture reader, the replay behind it, and every dump and answer. Checksums would stop nearly
 * all changes to a file at the door, so an input that does not start like one is taken for a block
 * of records.
 */
#include "engine/capture/layout.h"
#include "engine/capture/writer.h"
#include "engine/output/formats.h"
#include "engine/output/render/csv_writer.h"
#include "engine/output/render/json_writer.h"
#include "engine/output/report/report_text.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>
#include <sys/mman.h>

enum { GRAPHS_DUMPED = 3 };

static void write_capture(int fd, const uint8_t *data, size_t size)
{
    if (size >= 4 && memcmp(data, CAPTURE_MAGIC, 4) == 0) {
        if (write(fd, data, size) < 0)
            abort();
        return;
    }
    struct capture_writer *writer = capture_writer_new();
    capture_writer_open(writer, dup(fd), "version: 1", &(struct record_file_start){.number = 1});
    for (size_t part; size; data += part, size -= part) {
        part = size < WIRE_RECORD_MAX ? size : WIRE_RECORD_MAX;
        capture_writer_commit(writer,
                              (uint8_t *)memcpy(capture_writer_room(writer), data, part) + part);
        if (capture_writer_is_full(writer))
            capture_writer_flush(writer);
    }
    capture_writer_end(writer);
    capture_writer_free(writer);
}

static void answer(const struct analysis *analysis, FILE *out)
{
    AUTO(texts_fini) struct texts tables = {0};
    for (int in_full = 0; in_full < 2; in_full++) {
        AUTO(answers_release)
        struct answers *answers = answers_new(analysis, in_full);
        report_write_text((struct text_style){.out = out, .in_full = in_full}, answers);
        if (in_full)
            json_value(&(struct json){.out = out}, NULL, value_row(&answers->data));
        else
            csv_write_table(out, &answers->data, "findings", &tables);
    }
    AUTO(diff_fini) struct diff diff = diff_of(analysis, analysis);
    struct diffs diffs = {&diff, 1};
    AUTO(row_fini) struct row changes = diff_answer_of(&diffs);
    diff_write_text((struct text_style){.out = out}, diffs, &changes);
    json_value(&(struct json){.out = out}, NULL, value_row(&changes));
}

static void dump_all(const struct analysis *analysis, const struct profile *profile, FILE *out)
{
    const struct totals *totals = analysis->totals;
    for (size_t i = 0; i < profile->dumps.count; i++) {
        struct dump_job job = {
            .analysis = analysis, .totals = totals, .dump = profile_dump_at(profile, i)};
        bool by_graph = format_holds_one_graph(job.dump->format);
        for (size_t k = 0; k < (by_graph ? totals->graphs.count : 1) && k < GRAPHS_DUMPED; k++) {
            job.sums = by_graph ? totals->graphs.items[totals->graphs.count - 1 - k] : NULL;
            dump_writer_for(job.dump)->write(out, &job);
        }
    }
}

/* The input's size also chooses a filter, and a budget so small that graphs are retired. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char text[] =
        "dumps: [{format: summary}, {format: html}, {format: json}, {format: csv, order: bytes},"
        " {format: trace}, {format: runs}, {format: dot},"
        " {format: dot, stage: logical, color: time, select: {index: '<3'}, neighbours: 2},"
        " {format: dot, style: operands, fold: auto}, {format: text}, {format: text, style: "
        "table}]";
    static struct profile *profile;
    static FILE *nowhere;
    if (!profile && (profile_load_text("", text, strlen(text), stderr, &profile) < 0 ||
                     !(nowhere = fopen("/dev/null", "we"))))
        abort();
    AUTO_CLOSE int fd = memfd_create("capture", MFD_CLOEXEC);
    AUTO_FREE char *path = heap_format("/proc/self/fd/%d", fd);
    write_capture(fd, data, size);
    AUTO(analysis_release) struct analysis *analysis = analysis_open(path, false);
    if (!analysis)
        return 0;
    struct filter filter = FILTER_NONE;
    filter.skip_runs = size % 4 == 1;
    if (size % 4 == 2)
        analysis->model->graphs.budget_bytes = 1;
    analysis_need(analysis, NEEDS_SAMPLES | NEEDS_FINDINGS);
    for (size_t i = 0; i < profile->dumps.count; i++)
        dump_prepare(analysis, profile_dump_at(profile, i));
    if (analysis_run(analysis, filter, NULL) == 0) {
        answer(analysis, nowhere);
        dump_all(analysis, profile, nowhere);
    }
    return 0;
}
