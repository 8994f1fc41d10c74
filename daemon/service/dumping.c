#include "daemon/service/dumping.h"

#include "daemon/capture/reader.h"
#include "daemon/formats/files.h"
#include "daemon/log.h"
#include "daemon/scope.h"

int dumping_run(const char *folder, const char *capture, const struct observer *observer)
{
    AUTO(model_release) struct model *model = NULL;
    int result = model_load(capture, NULL, &model);
    if (result < 0 || !model->profile) {
        log_line("no dumps from %s: %s", capture,
                 result < 0 ? capture_error_text(result) : "it ends before its profile");
        return result < 0 ? result : -ENODATA;
    }

    bool keeps_capture = profile_find_dump(model->profile, FORMAT_BINARY) != NULL;
    AUTO_FREE char *names = NULL;
    size_t size;
    FILE *list = heap_stream(&names, &size);
    if (keeps_capture)
        fprintf(list, "%s\n", capture + strlen(folder) + 1);
    result = dump_all_to_folder(model, model->profile, NULL, folder, list);
    fclose(list);
    if (result == 0 && !keeps_capture)
        unlink(capture);
    observer->dumped(folder, model, names);
    return result;
}
