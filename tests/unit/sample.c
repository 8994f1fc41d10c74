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
    ck_assert_int_eq(capture_writer_open(sample->writer, dup(sample->fd), "version: 1"), 0);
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

struct model *sample_model(struct sample *sample)
{
    struct model *model = NULL;
    sample_end(sample);
    ck_assert_int_eq(model_load(sample->path, NULL, &model), 0);
    close(sample->fd);
    return model;
}

size_t sample_dump_all(const struct model *model)
{
    static const char text[] = "dumps: [{format: summary}, {format: json}, {format: dot}, {format: "
                               "text}, {format: text, style: table}]";
    AUTO(profile_release) struct profile *profile = NULL;
    ck_assert_int_eq(profile_load_text("", text, strlen(text), stderr, &profile), 0);
    AUTO_FREE char *all = NULL;
    size_t size;
    FILE *out = heap_stream(&all, &size);
    for (size_t i = 0; i < profile->dumps.count; i++) {
        struct dump_job job = {model, profile_dump_at(profile, i)};
        const struct dump_writer *writer = dump_writer_for(job.dump);
        bool by_graph = format_holds_one_graph(job.dump->format);
        for (size_t k = 0; k < (by_graph ? model->graphs.count : 1); k++) {
            job.graph = by_graph ? model->graphs.items[k] : NULL;
            writer->write(out, &job);
        }
    }
    fclose(out);
    return size;
}
