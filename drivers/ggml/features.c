#include "drivers/ggml/features.h"

#include "lib/symbols.h"

#include <string.h>
#include <sys/auxv.h>

struct feature {
    const char *word, *question;
    bool is_offered;
};

static void add(struct features *features, void *handle, struct feature feature)
{
    int (*is_used)(void) = (int (*)(void))symbols_find(handle, feature.question);
    if (is_used && feature.is_offered)
        stpcpy(stpcpy(strchr(features->offered, '\0'), feature.word), " ");
    if (is_used && is_used())
        stpcpy(stpcpy(strchr(features->used, '\0'), feature.word), " ");
}

#define ADD(word, is_offered) \
    add(features, handle, (struct feature){word, "ggml_cpu_has_" word, is_offered})

void features_find(struct features *features, void *handle)
{
    *features = (struct features){0};
#if defined(__x86_64__)
    __builtin_cpu_init();
    ADD("sse3", __builtin_cpu_supports("sse3"));
    ADD("ssse3", __builtin_cpu_supports("ssse3"));
    ADD("avx", __builtin_cpu_supports("avx"));
    ADD("avx2", __builtin_cpu_supports("avx2"));
    ADD("fma", __builtin_cpu_supports("fma"));
    ADD("avx512", __builtin_cpu_supports("avx512f"));
    ADD("avx512_vnni", __builtin_cpu_supports("avx512vnni"));
    ADD("avx512_bf16", __builtin_cpu_supports("avx512bf16"));
#elif defined(__aarch64__)
    ADD("neon", getauxval(AT_HWCAP) & HWCAP_ASIMD);
    ADD("dotprod", getauxval(AT_HWCAP) & HWCAP_ASIMDDP);
    ADD("sve", getauxval(AT_HWCAP) & HWCAP_SVE);
    ADD("matmul_int8", getauxval(AT_HWCAP2) & HWCAP2_I8MM);
#else
    (void)handle, (void)add;
#endif
}
