#include "cli/answer_options.h"

#include "engine/base/log.h"
#include "engine/base/scope.h"
#include "engine/output/render/csv_writer.h"
#include "engine/output/render/json_writer.h"

bool answer_option_take(int option, struct answer_options *options)
{
    options->in_full |= option == OPTION_ALL;
    if (option == OPTION_JSON || option == OPTION_CSV) {
        options->as_json = option == OPTION_JSON;
        options->csv_table = option == OPTION_CSV ? optarg : NULL;
    }
    return option == OPTION_ALL || option == OPTION_JSON || option == OPTION_CSV;
}

int answer_write_data(const struct row *answer, const struct answer_options *options,
                      int broken_depth)
{
    if (options->as_json) {
        json_value(&(struct json){.out = stdout, .broken_depth = broken_depth}, NULL,
                   value_row(answer));
        return 0;
    }
    AUTO(texts_fini) struct texts known = {0};
    AUTO_FREE char *names = NULL;
    if (csv_write_table(stdout, answer, options->csv_table, &known))
        return 0;
    EACH_ITEM (name, known)
        heap_append(&names, "%s%s", names ? ", " : "", *name);
    log_line("there is no table \"%s\"; this answer has %s", options->csv_table, names);
    return EXIT_USAGE;
}
