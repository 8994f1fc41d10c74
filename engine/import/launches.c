/* Turns the records of Vulkan's and CUDA's commands into commands of the runs that they served. */
#include "engine/base/scope.h"
#include "engine/import/importer.h"

#include <libiberty/demangle.h>

enum { KERNELS_MAX = 1 << 14 };

struct launches_importer {
    struct import *import;
    const char *kernels[KERNELS_MAX];
};

static void *create(struct import *import)
{
    struct launches_importer *importer = heap_new(1, sizeof *importer);
    importer->import = import;
    return importer;
}

/* A CUDA kernel is shown with its template arguments, and without its parameters. */
static void take_kernel(struct launches_importer *importer,
                        const struct record_launch_kernel *record)
{
    struct model *model = importer->import->model;
    if (record->kernel >= KERNELS_MAX)
        return;
    const char *name = model_text_or_null(model, record->name);
    AUTO_FREE char *plain = name ? cplus_demangle_v3(name, DMGL_NO_OPTS) : NULL;
    importer->kernels[record->kernel] =
        plain ? model_text(model, span_of_text(plain, WIRE_RECORD_MAX)) : name;
}

static const char *name_of(const struct launches_importer *importer,
                           const struct row_launches_commands *row)
{
    bool has_name = row->kind == LAUNCH_KIND_KERNEL && row->subject < KERNELS_MAX &&
                    importer->kernels[row->subject];
    return has_name ? importer->kernels[row->subject] : launch_kind_names[row->kind];
}

static void take_launches(struct launches_importer *importer, struct record_launches record)
{
    uint64_t node = 0, end_ns = record.start_ns, lost = 0;
    for (struct row_launches_commands row; row_launches_commands_next(&record.commands, &row);) {
        bool is_kernel = row.kind == LAUNCH_KIND_KERNEL;
        struct command command = {.node = node += (uint64_t)row.node,
                                  .name = name_of(importer, &row),
                                  .queue = row.queue,
                                  .at = INTERVAL_ABSENT,
                                  .queue_delay_ns = ABSENT,
                                  .submit_delay_ns = ABSENT,
                                  .bytes = is_kernel ? ABSENT : absent_if_zero(row.subject),
                                  .local_bytes = ABSENT,
                                  .split = (uint32_t)least_of(record.split, UINT32_MAX),
                                  .kind = is_kernel ? NODE_COMPUTE : NODE_COPY,
                                  .is_launch = true,
                                  .is_unordered = row.is_unordered};
        if (row.time_ns != ABSENT) {
            command.at = (struct interval){.start_ns = end_ns + (uint64_t)row.gap_ns,
                                           .time_ns = row.time_ns};
            end_ns = command.at.start_ns + row.time_ns;
        }
        lost += row.time_ns == ABSENT;
        run_assembler_add_command(importer->import->assembler, record.run, &command);
    }
    import_lose(importer->import, LOSS_DEVICE, lost);
}

static void take(void *importer, const struct record *record, struct span body)
{
    (void)body;
    if (record->type == RECORD_LAUNCH_KERNEL)
        take_kernel(importer, &record->launch_kernel);
    else
        take_launches(importer, record->launches);
}

const struct importer_type importer_launches = {.first_record = RECORD_LAUNCH_KERNEL,
                                                .last_record = RECORD_LAUNCHES,
                                                .create = create,
                                                .take = take,
                                                .finish = free};
