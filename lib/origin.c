#include "lib/origin.h"

THREAD_LOCAL struct node_origin origin_current;
