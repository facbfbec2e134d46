#include "tests/harness/pt/trace_export.h"
