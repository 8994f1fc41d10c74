/* Each test file makes one case, and main.c runs them all. */
#pragma once

#include <check.h>
#include <stdint.h>

TCase *wire_tests(void);
TCase *ring_tests(void);
TCase *capture_tests(void);
TCase *profile_tests(void);
TCase *text_tests(void);
TCase *ggml_model_tests(void);
TCase *opencl_loops_tests(void);
TCase *opencl_model_tests(void);
TCase *statistics_tests(void);
TCase *hash_tests(void);
TCase *history_tests(void);
TCase *busy_time_tests(void);
TCase *stream_tests(void);
TCase *findings_tests(void);

/* A number below `limit` from a seeded sequence (splitmix64). */
static inline uint64_t random_below(uint64_t *state, uint64_t limit)
{
    uint64_t value = *state += 0x9e3779b97f4a7c15U;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9U;
    value = (value ^ value >> 27) * 0x94d049bb133111ebU;
    return (value ^ value >> 31) % limit;
}
