/* What the fuzzers share. Each is a libFuzzer target; `./dev fuzz` builds and runs them, and the
 * tests run their saved inputs through replay.c. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
