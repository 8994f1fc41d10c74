#include "lib/notice.h"

#include "lib/rings.h"

#include <stdarg.h>
#include <stdio.h>

enum { NOTICES_MAX = 16, NOTICE_BYTES = 512, REMEDY_BYTES = 256 };

static struct notice {
    atomic_bool ready;
    enum notice_kind kind;
    const char *remedy;
    _Atomic uint32_t epoch; /* in which it was last published */
    char text[NOTICE_BYTES];
} notices[NOTICES_MAX];

static atomic_uint notice_count;

/* It stays out of line, so that its text is off the stack when the notice is published. */
static __attribute__((noinline, format(printf, 3, 0))) void
keep(enum notice_kind kind, const char *remedy, const char *format, va_list arguments)
{
    char text[NOTICE_BYTES] = "";
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): wrong when a file is compiled twice
    vsnprintf(text, sizeof text, format, arguments);
    for (size_t i = 0; i < NOTICES_MAX; i++)
        if (atomic_load(&notices[i].ready) && strcmp(notices[i].text, text) == 0)
            return;
    unsigned index = atomic_fetch_add(&notice_count, 1);
    if (index >= NOTICES_MAX)
        return;
    memcpy(notices[index].text, text, sizeof text);
    notices[index].kind = kind;
    notices[index].remedy = remedy;
    atomic_store(&notices[index].ready, true);
}

void notice_add(enum notice_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    keep(kind, NULL, format, arguments);
    va_end(arguments);
    notice_publish_pending();
}

void notice_add_unseen(const char *remedy, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    keep(NOTICE_PROBLEM, remedy, format, arguments);
    va_end(arguments);
    notice_publish_pending();
}

void notice_publish_pending(void)
{
    uint32_t epoch = atomic_load(&rings_epoch);
    for (struct notice *notice = notices; epoch && notice < notices + NOTICES_MAX; notice++) {
        if (!atomic_load(&notice->ready) || atomic_exchange(&notice->epoch, epoch) == epoch)
            continue;
        uint8_t bytes[NOTICE_BYTES + REMEDY_BYTES + 32];
        struct record_notice record = {span_of_text(notice->text, NOTICE_BYTES),
                                       notice->kind == NOTICE_INFO,
                                       span_of_text(notice->remedy, REMEDY_BYTES)};
        if (!rings_publish(epoch, span_between(bytes, record_notice_put(bytes, &record))))
            atomic_store(&notice->epoch, 0);
    }
}
