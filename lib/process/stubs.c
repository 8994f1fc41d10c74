/* The code that all of lib/stubs.h's gates share. */
#include "lib/stubs.h"

#ifdef HAS_STUBS
STUB_FUNCTION("stub_ask", STUB_ASKING_CODE);
#endif

#ifdef __aarch64__ /* for lib/cxx/results.h */
STUB_FUNCTION("result_call", "mov x8, x0\n mov x0, x1\n mov x1, x2\n mov x16, x3\n br x16\n");
#endif
