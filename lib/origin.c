#include "lib/origin.h"

THREAD_LOCAL struct node_origin origin_current;

uint64_t origin_new_run_id(void)
{
    static _Atomic uint64_t runs;
    return atomic_fetch_add_explicit(&runs, 1, memory_order_relaxed) + 1;
}
