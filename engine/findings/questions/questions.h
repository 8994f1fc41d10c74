/* The questions that a report answers. Each is one file, and one row of the table in answers.c. */
#pragma once

#include "engine/base/scope.h"
#include "engine/findings/subjects.h"
#include "engine/findings/words.h"

#include <inttypes.h>

enum { BRIEF_ITEMS = 2, FULL_ITEMS = 10 /* of a list in sentences */ };

struct question {
    const char *topic;
    /* Adds its tables. This and the next can be NULL. */
    void (*put)(struct row *answers, const struct report *report);
    /* Adds a few sentences. */
    void (*say)(struct texts *lines, const struct report *report, bool in_full);
};

extern const struct question question_placement, question_memory, question_threads,
    question_devices, question_values, question_trust, question_time, question_minutes,
    question_identity, question_wall, question_groups, question_experts, question_calls,
    question_kernels;

/* The rows of their tables. A finding's evidence is the row that it comes from. */
void put_fallback(struct row *row, const struct report *report, const struct fallback_cost *cost);
void put_placement_change(struct row *row, const struct report *report,
                          const struct placement_change *change);
void put_memory_use(struct row *row, const struct report *report, const struct memory_use *use);
void put_pool(struct row *row, const struct report *report, const struct pool *pool);
void put_balance(struct row *row, const struct report *report, const struct balance *balance);
void put_device_use(struct row *row, const struct report *report, const struct device_use *use);
void put_upload(struct row *row, const struct report *report, const struct upload *upload);
void put_bad_value(struct row *row, const struct report *report, const struct bad_value *bad);
void put_program_builds(struct row *row, const struct report *report,
                        const struct program_builds *program);
void put_failure(struct row *row, const struct report *report, const struct failure *failure);
void put_unfinished_command(struct row *row, const struct unfinished_command *command);
void put_loss(struct row *row, const struct report *report);

/* Defines a filler for a table whose context is the report, from the function that puts one item.
 */
#define FILLER(name, type, put)                                                \
    static void name(struct row *row, const struct table *table, size_t index) \
    {                                                                          \
        put(row, table->context, TABLE_ITEM(type, table, index));              \
    }

/* So many things a second; absent if there are none. */
static inline struct value value_rate(uint64_t count, uint64_t time_ns)
{
    return value_if(count, value_real(UNIT_NONE, 1e9 * (double)count / (double)time_ns));
}

/* "move (enqueued in step)", or that with the others that may be the one. The caller frees it. */
char *unfinished_command_words(const struct unfinished_command *command);

/* What to try about nodes on the CPU. */
const char *fallback_advice(const struct fallback_cost *cost);

/* The sentence on the node that made the first NaN or infinity. The caller frees it. */
char *bad_value_message(const struct bad_value *bad, const char *what, uint64_t count);
