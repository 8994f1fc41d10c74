/* The page's data for its plot, and for the tables of a span that the reader chooses there. */
#include "engine/analysis/periods.h"
#include "engine/output/html/data.h"

/* So that the page stays small. The phases with the most time come first. */
enum { ROWS_MAX = 600, OPS_MAX = 40, SHAPES_MAX = 40, GROUPS_MAX = 130 };

struct writer {
    struct json *json;
    const struct periods *periods;
    size_t rows_left;
};

static void write_sums(const struct writer *writer, const char *key, const struct period_sums *sums,
                       bool has_longest)
{
    if (!sums) {
        json_value(writer->json, key, NO_VALUE);
        return;
    }
    json_open(writer->json, key, '{');
    json_numbers(writer->json, "count", sums->count, writer->periods->count);
    json_numbers(writer->json, "time_ns", sums->time_ns, writer->periods->count);
    if (has_longest)
        json_numbers(writer->json, "longest_ns", sums->longest_ns, writer->periods->count);
    json_close(writer->json, '}');
}

static void write_row(struct writer *writer, uint64_t key)
{
    write_sums(writer, NULL, periods_of_row(writer->periods, key), false);
    writer->rows_left--;
}

static void write_groups(struct writer *writer, const char *key, const struct phase *phase,
                         const struct group_times_list *groups)
{
    json_open(writer->json, key, '[');
    for (size_t i = 0; i < groups->count && i < GROUPS_MAX && writer->rows_left; i++)
        write_row(writer,
                  times_key_of_group(phase, groups->items[i].graph, groups->items[i].number));
    json_close(writer->json, ']');
}

/* The rows are in the order of the phase's tables. */
static void write_phase(struct writer *writer, const struct phase *phase)
{
    struct json *json = writer->json;
    json_open(json, NULL, '{');
    json_value(json, "is_nested", value_flag(phase->is_nested));
    write_sums(writer, "runs",
               periods_of_row(writer->periods, times_key_of_phase(phase->name, phase->model)),
               true);
    json_open(json, "ops", '[');
    for (size_t i = 0; i < phase->ops.count && i < OPS_MAX && writer->rows_left; i++)
        write_row(writer, times_key_of_op(phase, phase->ops.items[i]));
    json_close(json, ']');
    write_groups(writer, "blocks", phase, &phase->blocks);
    write_groups(writer, "layers", phase, &phase->layers);
    json_open(json, "shapes", '[');
    for (size_t i = 0; i < phase->shapes.count && i < SHAPES_MAX && writer->rows_left; i++)
        write_row(writer, times_key_of_shape(phase->shapes.items[i]));
    json_close(json, ']');
    json_close(json, '}');
}

void html_write_periods(struct json *json, const struct analysis *analysis)
{
    const struct periods *periods = analysis->periods;
    struct writer writer = {.json = json, .periods = periods, .rows_left = ROWS_MAX};
    json_open(json, "periods", '{');
    json_number(json, "start_ns",
                zero_if_absent(model_since_start(analysis->model, periods->start_ns)));
    json_number(json, "length_ns", periods->length_ns);
    json_number(json, "count", periods->count);
    json_open(json, "phases", '[');
    EACH_ITEM (phase, analysis->times->phases)
        write_phase(&writer, phase);
    json_close(json, ']');
    json_open(json, "devices", '[');
    for (size_t i = 0; i < analysis->totals->devices.count; i++)
        write_sums(&writer, NULL, periods_of_device(periods, i), false);
    json_close(json, ']');
    json_close(json, '}');
}
