#include "tests/unit/command_stream.h"

#include "engine/base/scope.h"
#include "engine/base/value.h"
#include "tests/unit/suites.h"

#include <inttypes.h>

void commands_begin(struct command_stream *stream)
{
    struct sample *sample = &stream->sample;
    sample_init(sample);
    stream->sequence = stream->thread = 0;
    SAMPLE_ADD(sample, opencl_device, .name = TEXT("device"));
    for (size_t i = 0; i < KERNELS; i++)
        SAMPLE_ADD(sample, opencl_kernel, .kernel = i + 1,
                   .name = TEXT(((char[]){(char)('A' + i), 0})));
    for (size_t i = 1; i <= BUFFERS; i++)
        SAMPLE_ADD(sample, opencl_memory, i, MEMORY_KIND_BUFFER, i, BUFFER_BYTES, 0, BUFFER_BYTES);
}

void commands_add(struct command_stream *stream, uint64_t kernel, const struct rows *uses)
{
    SAMPLE_ADD(&stream->sample, opencl_command, .sequence = stream->sequence++,
               .thread = stream->thread,
               .kind = kernel == ABSENT ? COMMAND_KIND_WRITE_BUFFER : COMMAND_KIND_KERNEL,
               .kernel = kernel + 1, .uses = ROWS(*uses), .blocked_ns = ABSENT);
}

void commands_add_letters(struct command_stream *stream, const char *letters, size_t times)
{
    for (size_t i = 0, length = strlen(letters); i < times * length; i++) {
        char letter = letters[i % length];
        struct rows uses = {0};
        ROWS_ADD(uses, opencl_command_uses, 0, letter == '.' ? ACCESS_WRITE : ACCESS_MAY_WRITE, 1,
                 0, 0, ABSENT);
        commands_add(stream, letter == '.' ? ABSENT : (uint64_t)(letter - 'A'), &uses);
    }
}

static struct rows mapping(uint64_t from, uint64_t to)
{
    struct rows uses = {0};
    ROWS_ADD(uses, opencl_command_uses, 0, ACCESS_READ, from, 0, 0, ABSENT);
    ROWS_ADD(uses, opencl_command_uses, 1, ACCESS_MAY_WRITE, to, 0, 0, ABSENT);
    return uses;
}

void commands_add_mapping(struct command_stream *stream, uint64_t kernel, uint64_t from,
                          uint64_t to)
{
    struct rows uses = mapping(from, to);
    commands_add(stream, kernel, &uses);
}

void commands_add_link(struct command_stream *stream, uint64_t kernel, uint64_t shared)
{
    struct rows uses = mapping(kernel + 1, kernel + 2);
    if (shared)
        ROWS_ADD(uses, opencl_command_uses, 2, ACCESS_MAY_WRITE, shared, 0, 0, ABSENT);
    commands_add(stream, kernel, &uses);
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void commands_assert_graphs(struct command_stream *stream, const char *expected)
{
    AUTO(analysis_release) struct analysis *analysis = sample_analysis(&stream->sample);
    AUTO(texts_fini) struct texts graphs = {0};
    EACH_ITEM (each, analysis->totals->graphs) {
        const struct graph_totals *sums = *each;
        AUTO_FREE char *nodes = NULL;
        for (size_t i = 0; i < sums->graph->nodes.count; i++) {
            const struct node *node = &sums->graph->nodes.items[i];
            heap_append(&nodes, "%c", node->kind == NODE_COPY ? '.' : node->op[0]);
            if (node_details_of(sums, i)->runs != sums->runs)
                heap_append(&nodes, "(%" PRIu64 ")", node_details_of(sums, i)->runs);
        }
        TEXTS_ADD(&graphs, "%s*%" PRIu64, nodes, sums->runs);
    }
    LIST_SORT(graphs, compare_texts);
    AUTO_FREE char *text = heap_text("");
    EACH_ITEM (graph, graphs)
        heap_append(&text, "%s%s", *text ? " " : "", *graph);
    ck_assert_msg(strcmp(text, expected) == 0, "expected %s, but found %.300s", expected, text);
}
