#include "lib/notice.h"

#include "lib/rings.h"

#include <stdarg.h>
#include <stdio.h>

enum { NOTICES_MAX = 16, NOTICE_BYTES = 512 };

static struct notice {
    atomic_bool ready;
    enum notice_kind kind;
    _Atomic uint32_t epoch; /* in which it was last published */
    char text[NOTICE_BYTES];
} notices[NOTICES_MAX];

static atomic_uint notice_count;

void notice_add(enum notice_kind kind, const char *format, ...)
{
    char text[NOTICE_BYTES] = "";
    va_list arguments;
    va_start(arguments, format);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): wrong when a file is compiled twice
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    for (size_t i = 0; i < NOTICES_MAX; i++)
        if (atomic_load(&notices[i].ready) && strcmp(notices[i].text, text) == 0)
            return;
    unsigned index = atomic_fetch_add(&notice_count, 1);
    if (index >= NOTICES_MAX)
        return;
    memcpy(notices[index].text, text, sizeof text);
    notices[index].kind = kind;
    atomic_store(&notices[index].ready, true);
    notice_publish_pending();
}

void notice_publish_pending(void)
{
    uint32_t epoch = atomic_load(&rings_epoch);
    for (struct notice *notice = notices; epoch && notice < notices + NOTICES_MAX; notice++) {
        if (!atomic_load(&notice->ready) || atomic_exchange(&notice->epoch, epoch) == epoch)
            continue;
        uint8_t bytes[2 * NOTICE_BYTES];
        struct record_notice record = {span_of_text(notice->text, NOTICE_BYTES),
                                       notice->kind == NOTICE_INFO};
        if (!rings_publish(epoch, span_between(bytes, record_notice_put(bytes, &record))))
            atomic_store(&notice->epoch, 0);
    }
}
