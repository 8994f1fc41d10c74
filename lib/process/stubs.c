/* The code that all of lib/stubs.h's gates share. */
#include "lib/stubs.h"

#ifdef HAS_STUBS
STUB_FUNCTION("stub_ask", STUB_ASKING_CODE);
#endif
