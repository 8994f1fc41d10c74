/* The vector instructions that the CPU has, and those that a ggml was built to use. */
#pragma once

#include <stddef.h>

enum { FEATURES_TEXT_MAX = 160 };

/* Both are words with a space after each. */
struct features {
    char offered[FEATURES_TEXT_MAX], used[FEATURES_TEXT_MAX];
};

/* Both are empty if that library does not tell. */
void features_find(struct features *features, void *handle);
