#include "lib/consent.h"

#include "lib/notice.h"
#include "lib/rings.h"
#include "lib/system_file.h"

#include <strings.h>

enum { COMMAND_LINE_MAX = 4096 };

atomic_uint consent_given;

static bool names(const char *list, const char *word)
{
    for (size_t length; *list; list += length + (list[length] != '\0')) {
        length = strcspn(list, ", ");
        if (length == strlen(word) && strncasecmp(list, word, length) == 0)
            return true;
    }
    return false;
}

__attribute__((constructor)) void consent_configure(void)
{
    const char *list = secure_getenv("GRAPHTAP_ALLOW");
    if (list)
        atomic_store(&consent_given, (names(list, "argv") ? CONSENT_ARGV : 0) |
                                         (names(list, "contents") ? CONSENT_CONTENTS : 0) |
                                         (names(list, "arguments") ? CONSENT_ARGUMENTS : 0) |
                                         (names(list, "logs") ? CONSENT_LOGS : 0));
}

static void refuse(uint64_t *setting, enum consent needed, const char *word)
{
    if (!*setting || consent_allows(needed))
        return;
    *setting = 0;
    notice_add(NOTICE_PROBLEM,
               "the profile asks for %s, but the program's GRAPHTAP_ALLOW lacks that word", word);
}

void consent_apply(struct record_settings *settings)
{
    refuse(&settings->argv, CONSENT_ARGV, "argv");
    refuse(&settings->contents_bytes, CONSENT_CONTENTS, "contents");
    refuse(&settings->experts, CONSENT_CONTENTS, "contents");
}

void consent_publish_command_line(uint32_t epoch)
{
    static char text[COMMAND_LINE_MAX + 1];
    size_t size = system_file_read("/proc/self/cmdline", text, sizeof text);
    struct record_command_line record = {.words = {(const uint8_t *)text, size}};
    if (size)
        (void)RINGS_PUBLISH_LONG(rings_publish, epoch, command_line, &record);
}
