#include "daemon/worker/top_answer.h"

#include "daemon/reply.h"
#include "engine/base/scope.h"

#include <sys/mman.h>

enum { NAME_BYTES_MAX = 255 };

static struct span name_of(const char *name)
{
    return span_of_text(name ? name : "", NAME_BYTES_MAX);
}

static void write_nodes(FILE *out, const struct model *model, const struct graph_totals *sums)
{
    uint8_t bytes[WIRE_RECORD_MAX];
    for (size_t i = 0; i < sums->graph->nodes.count; i++) {
        const struct node *node = &sums->graph->nodes.items[i];
        struct record_top_node record = {.graph = sums->graph->id,
                                         .index = i,
                                         .op = name_of(node->op),
                                         .name = name_of(node->name),
                                         .device = name_of(model_device_name(model, node->device)),
                                         .runs = sums->nodes[i].time.runs,
                                         .time_ns = sums->nodes[i].time.time_ns};
        if (record.runs)
            fwrite(bytes, 1, (size_t)(record_top_node_put(bytes, &record) - bytes), out);
    }
}

void top_answer_send(int asker_fd, const struct totals *totals, uint64_t follower, bool is_behind)
{
    uint8_t bytes[WIRE_RECORD_MAX];
    struct record_top_totals head = {.program = name_of(totals->model->program),
                                     .follower = follower,
                                     .runs = totals->runs,
                                     .time_ns = totals->time_ns,
                                     .lost = totals_lost(totals),
                                     .is_behind = is_behind};
    AUTO_FCLOSE FILE *out = fdopen(memfd_create("top", MFD_CLOEXEC), "w");
    if (out) {
        fwrite(bytes, 1, (size_t)(record_top_totals_put(bytes, &head) - bytes), out);
        EACH_ITEM (sums, totals->graphs)
            write_nodes(out, totals->model, *sums);
    }
    if (out && fflush(out) == 0)
        reply_send(asker_fd, false, fileno(out), "top");
    else
        reply_send(asker_fd, true, -1, "the daemon cannot answer: %s", strerror(errno));
}
