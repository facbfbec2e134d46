/* ACPI S3, suspend to RAM. The proof is that the processor came back through the waking vector. */
#include "drivers/acpi/s4.h"
#include "kernel/options/options.h"
#include "tests/harness/sleep/engine.h"
#include "tests/harness/sleep/s4.h"

const char *s3_unavailable(void)
{
    static char reason[TEST_TEXT_MAX];
    struct text text = text_in(reason, sizeof(reason));

    if (chosen_state() == &state_s4)
        return "this test is of S3, and the run uses S4";
    if (!sleep_unavailable() || acpi_s4_unavailable())
        return sleep_unavailable();
    text_add(&text, "%s. Or test S4: choose the menu's entry for machines without S3 (state=auto)",
             sleep_unavailable());
    return reason;
}

static bool enter(struct cycle *cycle, struct text *why)
{
    (void)cycle;
    return sleep_through(sleep_platform(), options.sleep, why);
}

const struct sleep_state state_s3 = {"S3", "S3", .unavailable = s3_unavailable, .enter = enter};

/* With neither state, state=auto stays with S3, whose SKIP has the more useful advice. */
const struct sleep_state *chosen_state(void)
{
    bool falls_back = options.state == STATE_AUTO && sleep_unavailable() && !acpi_s4_unavailable();

    return options.state == STATE_S4 || falls_back ? &state_s4 : &state_s3;
}
