/* The header-only xxHash, as this build compiles it. */
#include "tests/unit/suites.h"

#include <xxhash.h>

/* Of a size, 129 to 240 bytes, that xxHash reads in a function of its own. */
struct key {
    const char *name;
    uint64_t sizes[24];
};

/* The compiler knows nothing of what is behind a volatile pointer. */
static XXH64_hash_t (*volatile hash_unseen)(const void *, size_t) = XXH3_64bits;

__attribute__((flatten, noinline)) static uint64_t hash_of(const char *name, uint64_t size)
{
    struct key key = {name, {size}};
    return XXH3_64bits(&key, sizeof key);
}

START_TEST(hash_of_a_local_struct_is_that_of_its_bytes)
{
    struct key key = {"f32", {288}};
    ck_assert_uint_eq(hash_of(key.name, key.sizes[0]), hash_unseen(&key, sizeof key));
}
END_TEST

TCase *hash_tests(void)
{
    TCase *tests = tcase_create("hash");
    tcase_add_test(tests, hash_of_a_local_struct_is_that_of_its_bytes);
    return tests;
}
