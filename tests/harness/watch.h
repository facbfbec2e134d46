#include "tests/harness/memory/watch.h"
