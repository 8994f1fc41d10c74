/* A capture's history, through to the report that is made of it alone. */
#include "engine/capture/history.h"
#include "engine/analysis/analysis.h"
#include "engine/output/report/report_text.h"
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CLOSE int fd = memfd_create("history", 0);
    AUTO_FCLOSE FILE *out = fopen("/dev/null", "we");
    if (fd < 0 || !out || write(fd, data, size) < 0)
        abort();
    struct history *history = history_read(fd);
    if (!history)
        return 0;
    AUTO(analysis_release) struct analysis *analysis = analysis_of_history("history", history);
    analysis_need(analysis, NEEDS_FINDINGS | NEEDS_MINUTES);
    if (analysis_run(analysis, FILTER_NONE, NULL) < 0)
        abort();
    bool in_full = size % 2;
    AUTO(answers_release)
    struct answers *answers = answers_new(analysis, in_full);
    report_write_text((struct text_style){.out = out, .in_full = in_full}, answers);
    return 0;
}
