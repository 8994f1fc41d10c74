#include "engine/findings/answers.h"

#include "engine/findings/questions/questions.h"

static const struct question *const questions[] = {
    &question_identity, &question_wall,    &question_placement, &question_kernels,
    &question_memory,   &question_threads, &question_devices,   &question_calls,
    &question_values,   &question_experts, &question_groups,    &question_minutes,
    &question_trust,    &question_time};

struct answers *answers_new(const struct analysis *analysis, bool in_full)
{
    struct answers *answers = heap_new(1, sizeof *answers);
    answers->report = report_of(analysis);
    answers->findings = findings_of(&answers->report);
    put_capture(&answers->data, analysis->totals);
    row_put_table(&answers->data, "findings", TABLE_OF(answers->findings, findings_fill, NULL));
    for (size_t i = 0; i < COUNT_OF(questions); i++) {
        struct topic topic = {.name = questions[i]->topic};
        if (questions[i]->put)
            questions[i]->put(&answers->data, &answers->report);
        if (questions[i]->say)
            questions[i]->say(&topic.lines, &answers->report, in_full);
        LIST_APPEND(answers->topics, topic);
    }
    return answers;
}

void answers_release(struct answers **answers)
{
    if (!*answers)
        return;
    EACH_ITEM (topic, (*answers)->topics)
        texts_fini(&topic->lines);
    free((*answers)->topics.items);
    row_fini(&(*answers)->data);
    findings_fini(&(*answers)->findings);
    report_fini(&(*answers)->report);
    free(*answers);
}
