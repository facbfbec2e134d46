/* ACPI S3, suspend to RAM. The proof is that the processor came back through the waking vector. */
#include "kernel/options/options.h"
#include "tests/harness/sleep/engine.h"

static bool enter(struct cycle *cycle, struct text *why)
{
    (void)cycle;
    return sleep_through(sleep_platform(), options.sleep, why);
}

const struct sleep_state state_s3 = {"S3", "S3", .unavailable = sleep_unavailable, .enter = enter};

const struct sleep_state *chosen_state(void)
{
    return &state_s3;
}
