#include "engine/model/scalar.h"

#include <inttypes.h>

static bool is_one_of(const char *type, const char *const *names)
{
    for (; type && *names; names++)
        if (strcmp(type, *names) == 0)
            return true;
    return false;
}

/* The fewest digits that give the number back. */
static void write_real(char *text, size_t room, double number, bool is_float)
{
    for (int digits = 6; digits <= 17; digits++) {
        snprintf(text, room, "%.*g", digits, number);
        if (is_float ? strtof(text, NULL) == (float)number : strtod(text, NULL) == number)
            return;
    }
}

struct shown scalar_show(const char *type, const struct argument *argument)
{
    static const char *const with_sign[] = {"char", "short", "int", "long", "signed char", NULL};
    static const char *const without[] = {"uchar",        "ushort",        "uint",
                                          "ulong",        "unsigned char", "unsigned short",
                                          "unsigned int", "unsigned long", NULL};
    struct shown shown;
    char *text = shown.text;
    const size_t room = sizeof shown.text;
    unsigned unused_bits = 64 - 8U * argument->scalar_bytes;
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } real = {argument->value};
    if (is_one_of(type, with_sign))
        snprintf(text, room, "%" PRId64, (int64_t)(argument->value << unused_bits) >> unused_bits);
    else if (is_one_of(type, without))
        snprintf(text, room, "%" PRIu64, argument->value);
    else if (is_one_of(type, (const char *const[]){argument->scalar_bytes == 4 ? "float" : "double",
                                                   NULL}))
        write_real(text, room, argument->scalar_bytes == 4 ? real.narrow : real.wide,
                   argument->scalar_bytes == 4);
    else
        snprintf(text, room, "0x%0*" PRIx64, 2 * argument->scalar_bytes, argument->value);
    return shown;
}
