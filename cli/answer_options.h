/* How report and diff give their answer: for people, as JSON, or one of its tables as CSV. */
#pragma once

#include "engine/base/options.h"
#include "engine/base/value.h"

struct answer_options {
    bool in_full, as_json;
    const char *csv_table; /* NULL unless one was asked for. */
};

/* False if the option is none of these. */
bool answer_option_take(int option, struct answer_options *options);

static inline bool answer_is_for_people(const struct answer_options *options)
{
    return !options->as_json && !options->csv_table;
}

/* Writes JSON or CSV to standard output, and returns the exit status. In JSON, objects down to
 * `broken_depth` start a line. */
int answer_write_data(const struct row *answer, const struct answer_options *options,
                      int broken_depth);
