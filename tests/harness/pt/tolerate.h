/* Which errata a test tolerates on the calling CPU. */
#pragma once

#include "tests/harness/pt/errata.h"
#include "tests/harness/test.h"

/* Whether its model has the erratum. With errata=none, only if it was measured on that model. */
bool cpu_may_have(enum erratum erratum);

/* For something wrong that `erratum` explains: true, and logged, if the CPU may have it. */
bool erratum_tolerate(const struct test *t, enum erratum erratum);
