/* What ran, on what, and how fast? */
#include "engine/findings/answers.h"
#include "engine/findings/questions/questions.h"

enum { OPENING_PHASES = 4, OPENING_MODELS = 4 };

static void put_list(struct row *row, const char *key, const struct texts *texts)
{
    if (texts->count)
        row_put_texts(row, key, texts);
}

static void put(struct row *answers, const struct report *report)
{
    const struct identity *identity = &report->identity;
    struct row *row = row_put_row(answers, "identity");
    row_put(row, "started", value_text(report->model->started));
    put_list(row, "models", &identity->models);
    put_list(row, "weight_types", &identity->weight_types);
    put_list(row, "cpu_offers", &identity->cpu_offers);
    put_list(row, "runtime_uses", &identity->runtime_uses);
    row_put(row, "build", value_text(report->model->setup.build));
    row_put(row, "cpu_library", value_text(report->model->setup.cpu_library));
}

/* Then the runtime is the subject of the opening, which names no phase. */
static bool has_only_a_runtime(const struct times *times)
{
    return times->phases.count == 1 && times->phases.items[0].is_runtime &&
           !times->phases.items[0].model;
}

static char *subject_of_runs(const struct report *report, const char *model)
{
    AUTO(identity_fini) struct identity identity = identity_of(report->totals, model);
    AUTO_FREE char *types = texts_join(&identity.weight_types),
                   *devices = texts_join(&identity.devices);
    char *text = has_only_a_runtime(report->times)
                     ? heap_format("%s graphs", report->times->phases.items[0].name)
                     : heap_text(model ? model : "graphs");
    if (types)
        heap_append(&text, " (%s)", types);
    if (devices)
        heap_append(&text, " on %s", devices);
    return text;
}

static bool is_first_of_its_model(const struct times *times, const struct phase *phase)
{
    const struct phase *first = times->phases.items;
    while (first->model != phase->model)
        first++;
    return first == phase;
}

/* Work without weights, such as a shift of the cache, gets no line beside a model's. */
struct texts opening_of(const struct report *report)
{
    struct texts lines = {0};
    for (size_t i = 0;
         report->times && i < report->times->phases.count && lines.count < OPENING_MODELS; i++) {
        const struct phase *first = &report->times->phases.items[i];
        if (!is_first_of_its_model(report->times, first) ||
            (!first->model && report->identity.models.count))
            continue;
        char *text = subject_of_runs(report, first->model);
        size_t said = 0;
        EACH_ITEM (phase, report->times->phases)
            if (phase->model == first->model && phase->runs.sum && !phase->is_nested &&
                said < OPENING_PHASES) {
                heap_append(&text, "%s ", said++ ? "," : ":");
                if (!has_only_a_runtime(report->times))
                    heap_append(&text, "%s at ", phase->name);
                heap_append(&text, "%s", words_for_rate(phase).text);
            }
        LIST_APPEND(lines, text);
    }
    return lines;
}

const struct question question_identity = {.topic = "identity", .put = put};
