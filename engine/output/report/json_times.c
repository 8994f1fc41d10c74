/* The report's tables of time, as JSON. */
#include "engine/analysis/flow.h"
#include "engine/analysis/parts.h"
#include "engine/output/report/report_formats.h"

static void write_row(struct json *json, const struct model *model, const struct phase *phase,
                      const struct time_row *row)
{
    const struct time_key *key = &row->key;
    json_open(json, NULL, '{');
    if (key->table == TABLE_LAYERS) {
        json_number(json, "graph", key->graph);
        json_number(json, "layer", key->number);
    } else if (key->table == TABLE_BLOCKS) {
        json_text(json, "block", key->number == ABSENT ? "several" : part_names[key->number]);
    } else {
        json_text(json, "op", key->op);
        json_text(json, "device", model_device_name(model, key->device));
        if (key->is_whole)
            json_flag(json, "whole_splits", true);
        report_write_json_form(json, &key->form);
    }
    report_write_json_spread(json, &row->times);
    json_real(json, "share", percent_of(row->times.sum, phase->time_ns));
    if (row->bytes_ns)
        json_real(json, "gb_per_s", row->work.bytes / (double)row->bytes_ns);
    if (row->flops_ns)
        json_real(json, "gflop_per_s", row->work.flops / (double)row->flops_ns);
    json_close(json, '}');
}

void report_write_json_times(struct json *json, const struct report *report, size_t rows_max)
{
    static const char *const names[TABLE_COUNT] = {"ops", "shapes", "layers", "blocks"};
    json_open(json, "phases", '[');
    EACH_ITEM (phase, report->times.phases) {
        json_open(json, NULL, '{');
        json_text(json, "phase", phase_name(phase->runtime, phase->batch));
        json_numbers(json, "graphs", phase->graphs.items, phase->graphs.count);
        if (phase->runs.count) {
            report_write_json_spread(json, &phase->runs);
            json_number(json, "unaccounted_ns", phase->unaccounted_ns);
        }
        for (enum table table = 0; table < TABLE_COUNT; table++) {
            json_open(json, names[table], '[');
            for (size_t i = 0; i < phase->tables[table].count && i < rows_max; i++)
                write_row(json, report->model, phase, phase->tables[table].items[i]);
            json_close(json, ']');
        }
        json_close(json, '}');
    }
    json_close(json, ']');
}
