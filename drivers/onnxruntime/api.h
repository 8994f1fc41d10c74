/* The few functions of ONNX Runtime's C API that the driver uses. Their places in its table never
 * change. Each returns NULL, or a status that must be released. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { API_VERSION = 15 };

struct api_base {
    void *const *(*get_api)(uint32_t version);
    const char *(*version)(void);
};

enum api_function {
    API_IS_TENSOR = 50,
    API_TYPE_AS_TENSOR = 55,
    API_ELEMENT_TYPE = 60,
    API_RANK = 61,
    API_DIMENSIONS = 62,
    API_TYPE_OF_TENSOR = 65,
    API_CONTEXT_INPUT = 90,
    API_RELEASE_STATUS = 93,
    API_RELEASE_TYPE = 98,
    API_RELEASE_TENSOR_TYPE = 99,
    API_INPUT_COUNT = 230,
    API_OUTPUT_COUNT = 231,
    API_INPUT_NAME = 232,
    API_OUTPUT_NAME = 233,
    API_INPUT_TYPE = 234,
    API_OUTPUT_TYPE = 235,
    API_NODE_NAME = 244,
    API_CONSTANT_INPUT = 249,
};

/* All of their arguments are pointers or sizes. True if it succeeds. */
static inline bool api_call(void *const *api, enum api_function function, uintptr_t a, uintptr_t b,
                            uintptr_t c, uintptr_t d)
{
    void *status =
        ((void *(*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t))api[function])(a, b, c, d);
    if (status)
        ((void (*)(void *))api[API_RELEASE_STATUS])(status);
    return !status;
}

#define API_CALL(api, function, ...) API_CALL_PADDED(api, function, __VA_ARGS__, 0, 0, 0)
#define API_CALL_PADDED(api, function, a, b, c, d, ...) \
    api_call(api, function, (uintptr_t)(a), (uintptr_t)(b), (uintptr_t)(c), (uintptr_t)(d))

static inline void api_release(void *const *api, enum api_function function, void *object)
{
    ((void (*)(void *))api[function])(object);
}
