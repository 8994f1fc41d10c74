/* The capture reader, the model behind it, and every dump and answer. Checksums would stop nearly
 * all changes to a file at the door, so an input that does not start like one is taken for a block
 * of records.
 */
#include "engine/base/scope.h"
#include "engine/capture/layout.h"
#include "engine/capture/writer.h"
#include "engine/output/formats.h"
#include "engine/output/report/report_formats.h"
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
    capture_writer_open(writer, dup(fd), "version: 1");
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

static void answer(const struct model *model, FILE *out)
{
    AUTO(report_fini) struct report report = report_new(model);
    AUTO(diff_fini) struct diff diff = {0};
    if (report_add_times(&report) < 0 || diff_make(model, model, &diff) < 0)
        return;
    report_write_text((struct page){out}, &report);
    report_write_text((struct page){out, .in_full = true}, &report);
    diff_write_text((struct page){out}, &diff);
    diff_write_json(&(struct json){out, 1}, &diff);
}

static void dump_all(const struct model *model)
{
    static const char text[] =
        "dumps: [{format: summary}, {format: html}, "
        "{format: json}, {format: csv, order: bytes}, {format: trace}, "
        "{format: dot},"
        " {format: dot, stage: logical, color: time, select: {index: '<3'}, neighbours: 2},"
        " {format: dot, style: operands, fold: auto}, {format: text}, {format: text, style: "
        "table}]";
    static struct profile *profile;
    static FILE *nowhere;
    if (!profile && (profile_load_text("", text, strlen(text), stderr, &profile) < 0 ||
                     !(nowhere = fopen("/dev/null", "we"))))
        abort();
    answer(model, nowhere);
    for (size_t i = 0; i < profile->dumps.count; i++) {
        struct dump_job job = {model, profile_dump_at(profile, i)};
        bool by_graph = format_holds_one_graph(job.dump->format);
        for (size_t k = 0; k < (by_graph ? model->graphs.count : 1) && k < GRAPHS_DUMPED; k++) {
            job.graph = by_graph ? model->graphs.items[model->graphs.count - 1 - k] : NULL;
            dump_writer_for(job.dump)->write(nowhere, &job);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CLOSE int fd = memfd_create("capture", MFD_CLOEXEC);
    AUTO_FREE char *path = heap_format("/proc/self/fd/%d", fd);
    AUTO(model_release) struct model *model = NULL;
    write_capture(fd, data, size);
    if (model_load(path, NULL, &model) == 0)
        dump_all(model);
    return 0;
}
