/* The hash of a graph's ops and edges. It looks through a scheduler's copies, and does not depend
 * on the order of the nodes, which some backends change. */
#include "engine/base/scope.h"
#include "engine/model/graph.h"

#include <inttypes.h>
#include <xxhash.h>

static uint64_t combine(uint64_t hash, uint64_t value)
{
    return XXH3_64bits_withSeed(&value, sizeof value, hash);
}

void topology_hash(struct graph *graph)
{
    AUTO_FREE struct value_class {
        size_t original; /* the operand that it is a copy of, or itself */
        uint64_t readers, hash;
    } *values = heap_new(graph->operands.count, sizeof *values);
    for (size_t i = 0; i < graph->operands.count; i++)
        values[i] = (struct value_class){i, 0, graph->operands.items[i].role == ROLE_OMITTED};

    EACH_ITEM (index, graph->order) {
        const struct node *node = &graph->nodes.items[*index];
        if (node->inserted && node->inputs.count)
            values[node->outputs.items[0]].original = values[node->inputs.items[0]].original;
        else
            EACH_ITEM (input, node->inputs)
                values[values[*input].original].readers++;
    }

    uint64_t total = 0;
    EACH_ITEM (index, graph->order) {
        const struct node *node = &graph->nodes.items[*index];
        if (node->inserted)
            continue;
        uint64_t hash = XXH3_64bits(node->op, strlen(node->op));
        EACH_ITEM (input, node->inputs) {
            const struct value_class *value = &values[values[*input].original];
            /* Tied weights are one tensor on one device, but two on two. A copy with no source
             * is of weights too. */
            const struct operand *operand = &graph->operands.items[value->original];
            bool is_constant =
                operand->role == ROLE_CONSTANT ||
                (operand->producer != ABSENT && graph->nodes.items[operand->producer].inserted);
            hash = combine(combine(hash, value->hash), is_constant ? 0 : value->readers);
        }
        for (size_t i = 0; i < node->outputs.count; i++)
            values[node->outputs.items[i]].hash = combine(hash, i);
        total += combine(hash, node->outputs.count);
    }
    snprintf(graph->topology, sizeof graph->topology, "%016" PRIx64, total);
}
