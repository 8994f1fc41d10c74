/* How hooks forward a call, so that its failure is recorded. */
#pragma once

#include "drivers/opencl/layer.h"
#include "lib/host.h"

/* Returns `code`, and keeps errno. */
__attribute__((cold)) cl_int failure_note(const char *call, cl_int code);

static inline cl_int failure_check(const char *call, cl_int code)
{
    return LIKELY(code == CL_SUCCESS) ? CL_SUCCESS : failure_note(call, code);
}

#define FORWARD(name, ...) failure_check(#name, next.name(__VA_ARGS__))

/* For a call that returns what it makes, and whose last argument, `status`, may be NULL. */
#define FORWARD_MAKING(name, status, ...)                           \
    __extension__({                                                 \
        cl_int own_code = CL_SUCCESS, *code_out = (status);         \
        code_out = code_out ? code_out : &own_code;                 \
        __auto_type made_object = next.name(__VA_ARGS__, code_out); \
        if (!made_object || *code_out != CL_SUCCESS)                \
            failure_check(#name, *code_out);                        \
        made_object;                                                \
    })
