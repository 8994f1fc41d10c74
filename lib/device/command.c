#include "lib/device/command.h"

_Atomic uint64_t command_sequence;
THREAD_LOCAL uint64_t command_last;
