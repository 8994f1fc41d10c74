#include "engine/import/importer.h"

#include <fnmatch.h>

void import_event(struct import *import, struct event event)
{
    event.at_ns = event.at_ns == ABSENT ? import->model->latest_ns : event.at_ns;
    SINK_CALL(import->sink, event, &event);
}

void import_lose(struct import *import, enum loss cause, uint64_t count)
{
    if (count)
        import_event(import, (struct event){.kind = EVENT_LOSS,
                                            .at_ns = ABSENT,
                                            .loss = {.cause = cause, .count = count}});
}

bool import_admits_run(struct import *import, struct graph_entry *entry, uint64_t start_ns)
{
    const struct profile *profile = import->model->profile;
    uint64_t skip = profile ? profile->capture.skip_runs : 0,
             every = profile ? profile->capture.every : 1;
    if (entry->runs >= skip && (every == 1 || (entry->runs - skip) % every == 0))
        return true;
    import_event(import, (struct event){.kind = EVENT_SKIPPED_RUNS,
                                        .at_ns = start_ns,
                                        .graph = entry->graph,
                                        .run_number = entry->runs++,
                                        .skipped = {.count = 1}});
    return false;
}

uint64_t import_device_named(struct import *import, const struct runtime_traits *traits,
                             const char *runtime, struct span name)
{
    if (!name.size)
        return ABSENT;
    struct device device = {
        .traits = traits, .runtime = runtime, .name = model_text(import->model, name)};
    bool is_cpu =
        fnmatch(traits->cpu_devices ? traits->cpu_devices : "CPU", device.name, FNM_EXTMATCH) == 0;
    device.kind = is_cpu ? DEVICE_KIND_CPU : DEVICE_KIND_UNKNOWN;
    device.is_offload = traits->cpu_devices && !is_cpu;
    return model_device_named(import->model, device);
}
