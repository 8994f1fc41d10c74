#include "engine/output/phrase.h"

#include "engine/base/scope.h"
#include "engine/base/units.h"

#include <inttypes.h>
#include <string.h>

static char *joined(const struct value *value, const char *open, const char *close)
{
    size_t room = strlen(open) + value->count * sizeof "18446744073709551615" + strlen(close) + 1;
    char *text = heap_new(room, 1), *end = stpcpy(text, open);
    for (size_t i = 0; i < value->count; i++)
        end += sprintf(end, "%s%" PRIu64, i ? "," : "", value->items[i]);
    stpcpy(end, close);
    return text;
}

static char *phrase_tasks(struct subject subject)
{
    const struct node *node = &subject.sums->graph->nodes.items[subject.index];
    struct value items = field_value(subject, FIELD_WORK_ITEMS),
                 groups = field_value(subject, FIELD_WORK_GROUPS);
    if (value_exists(groups))
        return heap_format("%s in %s", show_count(items.number, "work-item").text,
                           show_count(groups.number, "group").text);
    if (value_exists(items))
        return heap_text(show_count(items.number, "work-item").text);
    if (node->kind == NODE_COMPUTE && node->opaque)
        return heap_text("not seen into");
    uint64_t planned = shapes_plan(subject.sums->shapes, subject.index).tasks,
             active = subject.sums->nodes[subject.index].threads_active;
    if (planned == ABSENT)
        return node->kind == NODE_COMPUTE &&
                       !node_details_of(subject.sums, subject.index)->kernels.count &&
                       subject.sums->graph->traits->plans_tasks
                   ? heap_text("tasks not shown by the backend")
                   : NULL;
    if (active == ABSENT)
        return heap_format("tasks -/%" PRIu64, planned);
    return heap_format("tasks %" PRIu64 "/%" PRIu64, active, planned);
}

static void write_sizes(FILE *out, struct subject subject, const struct index_list *operands,
                        const char *way, const char *between)
{
    EACH_ITEM (index, *operands) {
        const struct extent *extent = graph_extent(subject.sums, *index);
        /* One argument can read the versions of several writers. */
        const struct extent *last =
            index > operands->items && subject.sums->graph->traits->nodes_are_commands
                ? graph_extent(subject.sums, index[-1])
                : NULL;
        if (extent->bytes == ABSENT ||
            (last && last->buffer == extent->buffer && last->offset == extent->offset &&
             last->bytes == extent->bytes))
            continue;
        fprintf(out, "%s%s %s", ftell(out) ? between : "", way, show_bytes(extent->bytes).text);
        struct value buffer = field_value(
            subject_of(subject.totals, subject.sums, SCOPE_OPERAND, *index), FIELD_BUFFER);
        if (value_exists(buffer))
            fprintf(out, " of %s (%s)", buffer.text, show_bytes(extent->buffer->bytes).text);
    }
}

static char *phrase_sizes(struct subject subject, const char *between)
{
    const struct node *node = &subject.sums->graph->nodes.items[subject.index];
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *out = heap_stream(&text, &size);
    write_sizes(out, subject, &node->inputs, "in", between);
    write_sizes(out, subject, &node->outputs, "out", between);
    fclose(out);
    return size ? heap_text(text) : NULL;
}

static void write_arguments(FILE *out, const struct node *node, const struct node_details *details,
                            const char *between)
{
    for (size_t i = 0; i < details->arguments.count; i++) {
        const struct shown_argument *shown = &details->arguments.items[i];
        bool is_scalar = shown->argument.kind == ARGUMENT_SCALAR;
        if (shown->argument.kind == ARGUMENT_OTHER)
            continue;
        fputs(ftell(out) ? between : "", out);
        if (node->parameters.items[i].name)
            fprintf(out, "%s=", node->parameters.items[i].name);
        else
            fprintf(out, "#%zu=", i);
        fprintf(out, "%s%s", is_scalar ? shown->text.text : show_bytes(shown->argument.value).text,
                is_scalar && shown->varied ? " (varies)" : "");
    }
    if (node->opaque && details->arguments.count)
        fprintf(out, "%suses memory that was not seen", ftell(out) ? between : "");
}

/* For one run on average. */
static void write_launches(FILE *out, const struct launch_sums *sums, uint64_t runs,
                           const char *between)
{
    EACH_ITEM (sum, *sums) {
        fprintf(out, "%s%s", ftell(out) ? between : "", sum->name);
        if (sum->launches != runs)
            fprintf(out, " x%.3g", (double)sum->launches / (double)runs);
        if (sum->time.runs)
            fprintf(out, " %s", show_time(sum->time.time_ns / runs).text);
    }
}

static char *phrase_parts(struct subject subject, enum field field, const char *between)
{
    const struct node_details *details = node_details_of(subject.sums, subject.index);
    if (!details->arguments.count && !details->kernels.count && !details->transfers.count)
        return NULL;
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *out = heap_stream(&text, &size);
    if (field == FIELD_ARGUMENTS) {
        write_arguments(out, &subject.sums->graph->nodes.items[subject.index], details, between);
    } else {
        write_launches(out, &details->kernels, subject.sums->runs, between);
        write_launches(out, &details->transfers, subject.sums->runs, between);
    }
    fclose(out);
    return size ? heap_text(text) : NULL;
}

static char *phrase_missing_time(struct subject subject, enum field field)
{
    const struct node *node = &subject.sums->graph->nodes.items[subject.index];
    if (node->kind == NODE_VIEW)
        return heap_text("no cost");
    const struct node_totals *own = &subject.sums->nodes[subject.index];
    if (own->timing == TIMING_FUSED)
        return heap_format("fused into @%" PRIu64, own->fused_into);
    if (own->timing != TIMING_SPLIT)
        return heap_text("not timed");
    struct value time =
        field_value(subject_of(subject.totals, subject.sums, SCOPE_SPLIT, node->split), field);
    return heap_format("%s%s for its split", show_time(time.number).text,
                       field == FIELD_TIME_NS ? " in all" : "");
}

static char *phrase_number(enum field field, const struct value *value)
{
    const struct field_schema *schema = &field_schemas[field];
    switch (field) {
    case FIELD_INDEX:
        return heap_format("@%" PRIu64, value->number);
    case FIELD_BYTES:
        return heap_text(show_bytes(value->number).text);
    case FIELD_MEAN_NS:
        return heap_text(show_time(value->number).text);
    case FIELD_TIME_NS:
        return heap_format("%s in all", show_time(value->number).text);
    case FIELD_SHARE:
        return heap_format("%.1f%%", value->real);
    default:
        break;
    }
    if (schema->unit == UNIT_NS)
        return heap_format("%.*s %s", (int)(strlen(schema->name) - strlen("_ns")), schema->name,
                           show_time(value->number).text);
    if (field == FIELD_COPIED_BYTES)
        return heap_format("%s copied in all", show_bytes(value->number).text);
    if (field == FIELD_BUFFER_BYTES)
        return heap_format("buffer of %s", show_bytes(value->number).text);
    return heap_format("%s %" PRIu64, schema->name, value->number);
}

char *phrase_field(struct subject subject, enum field field, const char *between)
{
    if (field == FIELD_TASKS)
        return phrase_tasks(subject);
    if (field == FIELD_SIZES)
        return phrase_sizes(subject, between);
    if (field == FIELD_ARGUMENTS || field == FIELD_KERNELS)
        return phrase_parts(subject, field, between);
    struct value value = field_value(subject, field);
    if (!value_exists(value))
        return field == FIELD_TIME_NS || field == FIELD_MEAN_NS
                   ? phrase_missing_time(subject, field)
                   : NULL;
    if (field == FIELD_VALUE || field == FIELD_WRITTEN_BY)
        return heap_format("%s %s", field == FIELD_VALUE ? "=" : "from", value.text);
    if (field == FIELD_INDEX && subject.scope == SCOPE_NODE)
        value.number = graph_shown_number(&subject.sums->graph->node_numbers, subject.index);
    if (field == FIELD_NUMBER && subject.scope == SCOPE_OPERAND)
        return heap_format("%%%" PRIu64, value.number);
    if (field == FIELD_FALLBACK)
        return heap_format("fallback: %s", value.text);
    if ((field == FIELD_TIME_NS || field == FIELD_MEAN_NS) &&
        subject.sums->nodes[subject.index].timing == TIMING_SERIALIZED) {
        AUTO_FREE char *time = phrase_number(field, &value);
        return heap_format("%s serialized", time);
    }
    if (field_schemas[field].type == TYPE_NUMBER)
        return phrase_number(field, &value);
    if (field_schemas[field].type == TYPE_FLAG)
        return heap_text(field_schemas[field].name);
    if (field_schemas[field].type != TYPE_LIST)
        return heap_text(value.text);
    AUTO_FREE char *open =
        field == FIELD_SHAPE ? heap_text("[") : heap_format("%s [", field_schemas[field].name);
    return joined(&value, open, "]");
}

char *phrase_bare(struct subject subject, enum field field)
{
    if (field_is_for_display(field))
        return subject.scope == SCOPE_NODE ? phrase_field(subject, field, ", ") : NULL;
    struct value value = field_value(subject, field);
    if (!value_exists(value))
        return NULL;
    if (field_schemas[field].unit == UNIT_PERCENT)
        return heap_format("%.2f", value.real);
    if (field_schemas[field].type == TYPE_NUMBER)
        return heap_format("%" PRIu64, value.number);
    if (field_schemas[field].type == TYPE_FLAG)
        return heap_text(value.number ? "true" : "false");
    return field_schemas[field].type == TYPE_LIST ? joined(&value, "[", "]")
                                                  : heap_text(value.text);
}

const char *phrase_glue(enum field first, enum field second)
{
    if (first == FIELD_TYPE && second == FIELD_SHAPE)
        return "";
    return first == FIELD_INDEX && second == FIELD_OP ? " " : NULL;
}

char *phrase_graph(const struct model *model, const struct graph_totals *sums)
{
    const struct graph *graph = sums->graph;
    char *text;
    size_t size;
    FILE *out = heap_stream(&text, &size);
    fprintf(out, "graph %zu", graph->id);
    if (graph->name)
        fprintf(out, " (%s)", graph->name);
    if (model->program)
        fprintf(out, " of %s (%" PRIu64 ")", model->program, model->pid);
    fprintf(out, ": %s, ", graph->runtime);
    if (graph->batch != BATCH_UNKNOWN)
        fprintf(out, "%s, ", batch_names[graph->batch]);
    fprintf(out, "%s, %s", show_count(graph->nodes.count, "node").text,
            show_count(sums->runs, "run").text);
    if (sums->time.runs)
        fprintf(out, " of %s", show_time(sums->time.time_ns / sums->time.runs).text);
    if (sums->runs_seen != sums->runs)
        fprintf(out, " (%" PRIu64 " seen)", sums->runs_seen);
    fclose(out);
    return text;
}

char *phrase_block(const struct block *block)
{
    enum { RANGES_MAX = 12 };
    const struct numbers *layers = &block->layers;
    char *text = heap_format("x%" PRIu64, block->count);
    for (size_t i = 0, end, ranges = 0; i < layers->count; i = end) {
        for (end = i + 1; end < layers->count && layers->items[end] == layers->items[end - 1] + 1;)
            end++;
        if (ranges++ == RANGES_MAX) {
            heap_append(&text, ", ...");
            break;
        }
        heap_append(&text, "%s%" PRIu64, i ? ", " : ": layers ", layers->items[i]);
        if (end - i > 1)
            heap_append(&text, "-%" PRIu64, layers->items[end - 1]);
    }
    return text;
}
