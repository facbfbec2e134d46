/* Moved. */
#include "kernel/cpu/trampoline.h"
