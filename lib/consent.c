#include "lib/consent.h"

#include "lib/notice.h"
#include "lib/rings.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { COMMAND_LINE_MAX = 4096 };

static bool allows_argv, allows_contents;

static bool names(const char *list, const char *word)
{
    for (size_t length; list && *list; list += length + (list[length] != '\0')) {
        length = strcspn(list, ", ");
        if (length == strlen(word) && strncmp(list, word, length) == 0)
            return true;
    }
    return false;
}

void consent_configure(void)
{
    const char *list = secure_getenv("GRAPHTAP_ALLOW");
    allows_argv = names(list, "argv");
    allows_contents = names(list, "contents");
}

bool consent_allows_contents(void)
{
    return allows_contents;
}

static void refuse(uint64_t *setting, bool allowed, const char *word)
{
    if (!*setting || allowed)
        return;
    *setting = 0;
    notice_add(NOTICE_PROBLEM,
               "the profile asks for %s, but the program's GRAPHTAP_ALLOW lacks that word", word);
}

void consent_apply(struct record_settings *settings)
{
    refuse(&settings->argv, allows_argv, "argv");
    refuse(&settings->contents_bytes, allows_contents, "contents");
}

void consent_publish_command_line(uint32_t epoch)
{
    uint8_t text[COMMAND_LINE_MAX], bytes[COMMAND_LINE_MAX + 16];
    int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    ssize_t size = read(fd, text, sizeof text);
    close(fd);
    struct record_command_line record = {{text, size > 0 ? (size_t)size : 0}};
    rings_publish(epoch, span_between(bytes, record_command_line_put(bytes, &record)));
}
