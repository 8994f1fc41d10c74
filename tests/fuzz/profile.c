/* The profile loader. What it accepts must print as a profile that loads and prints the same. */
#include "engine/profile/profile.h"
#include "engine/base/heap.h"
#include "engine/base/scope.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FCLOSE FILE *nowhere = fopen("/dev/null", "we");
    AUTO(profile_release) struct profile *profile = NULL;
    AUTO(profile_release) struct profile *again = NULL;
    if (profile_load_text(NULL, (const char *)data, size, nowhere, &profile) < 0)
        return 0;
    AUTO_FREE char *text = profile_print(profile);
    if (profile_load_text(NULL, text, strlen(text), stderr, &again) < 0)
        abort();
    AUTO_FREE char *second = profile_print(again);
    if (strcmp(text, second) != 0)
        abort();
    return 0;
}
