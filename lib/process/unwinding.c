/* Tells lib/graph of an exception that leaves a runtime's function.
 *
 * C's own cleanups would need the program's unwinder. But an unwinder calls a frame's personality
 * routine on its way, and one that only takes note needs nothing of it. */
#include "lib/graph/recording.h"

#include <unwind.h>

__attribute__((used)) static _Unwind_Reason_Code note_unwinding(int version, _Unwind_Action actions)
{
    (void)version;
    if (actions & _UA_CLEANUP_PHASE)
        recording_note_exception();
    return _URC_CONTINUE_UNWIND;
}

__attribute__((noinline)) uintptr_t recording_call(void *a, const void *b, const void *c, void *d,
                                                   void *function)
{
    __asm__ volatile(".cfi_personality 0x1b, note_unwinding"); /* as a 32-bit offset */
    uintptr_t result =
        ((uintptr_t(*)(void *, const void *, const void *, void *))function)(a, b, c, d);
    __asm__ volatile("" : "+r"(result)); /* no tail call */
    return result;
}
