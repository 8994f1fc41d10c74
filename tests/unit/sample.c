#include "tests/unit/sample.h"

#include "engine/base/scope.h"
#include "engine/output/formats.h"

#include <check.h>
#include <sys/mman.h>

void sample_init(struct sample *sample)
{
    sample->fd = memfd_create("sample", 0);
    snprintf(sample->path, sizeof sample->path, "/proc/self/fd/%d", sample->fd);
    sample->writer = capture_writer_new();
    ck_assert_int_eq(capture_writer_open(sample->writer, dup(sample->fd), "version: 1",
                                         &(struct record_file_start){.number = 1}),
                     0);
}

void sample_commit(struct sample *sample, const uint8_t *end)
{
    capture_writer_commit(sample->writer, end);
    if (capture_writer_is_full(sample->writer))
        ck_assert_int_eq(capture_writer_flush(sample->writer), 0);
}

void sample_end(struct sample *sample)
{
    ck_assert_int_eq(capture_writer_end(sample->writer), 0);
    capture_writer_free(sample->writer);
}

struct analysis *sample_replay(const struct sample *sample)
{
    struct analysis *analysis = analysis_open(sample->path, false);
    ck_assert_ptr_nonnull(analysis);
    ck_assert_int_eq(analysis_run(analysis, FILTER_NONE, NULL), 0);
    return analysis;
}

struct analysis *sample_analysis(struct sample *sample)
{
    sample_end(sample);
    struct analysis *analysis = sample_replay(sample);
    close(sample->fd);
    return analysis;
}

size_t sample_dump_all(const struct analysis *analysis)
{
    static const char text[] = "dumps: [{format: summary}, {format: json}, {format: dot}, {format: "
                               "text}, {format: text, style: table}]";
    AUTO(profile_release) struct profile *profile = NULL;
    ck_assert_int_eq(profile_load_text("", text, strlen(text), stderr, &profile), 0);
    AUTO_FREE char *all = NULL;
    size_t size;
    FILE *out = heap_stream(&all, &size);
    for (size_t i = 0; i < profile->dumps.count; i++) {
        struct dump_job job = {
            .analysis = analysis, .totals = analysis->totals, .dump = profile_dump_at(profile, i)};
        const struct dump_writer *writer = dump_writer_for(job.dump);
        bool by_graph = format_holds_one_graph(job.dump->format);
        for (size_t k = 0; k < (by_graph ? job.totals->graphs.count : 1); k++) {
            job.sums = by_graph ? job.totals->graphs.items[k] : NULL;
            writer->write(out, &job);
        }
    }
    fclose(out);
    return size;
}
