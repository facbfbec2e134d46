#include "tests/harness/lost_image.h"

#include "drivers/clock/reset_mark.h"
#include "kernel/log/log.h"
#include "kernel/power/hibernate.h"
#include "kernel/record/outcome.h"
#include "tests/harness/header.h"

_Static_assert((int)STANDINGS <= (int)RESET_MARK_NOTES, "a reset mark carries the run's standing");

static NORETURN void give_up(const char *lost_too)
{
    log_line("Bail out! a hibernation cannot go on: %s; %s", hibernation_loss.reason, lost_too);
    end_run(STATUS_ERROR);
}

bool lost_image_go_on(struct plan *plan)
{
    if (s4_refusal)
        return true;
    if (!hibernation_loss.reason)
        return false;
    if (!hibernation_loss.has_note)
        give_up("the mark in the RTC is gone too");
    if (!plan_resume(plan, hibernation_loss.note))
        give_up("the options from the boot menu are gone too, so put tests= in ptwake.cfg");
    log_note("sequel: tests_left=%zu", plan->count);
    return true;
}

void lost_image_end_s4(void)
{
    if (!s4_refusal)
        return;
    log_line("Bail out! the run cannot come back from S4: %s", s4_refusal);
    end_run(STATUS_ERROR);
}

/* A few bits in the RTC cannot vouch for the earlier tests. Whoever has their results can. */
enum exit_status lost_image_verdict(enum exit_status status)
{
    enum exit_status own = status == STATUS_PASS ? STATUS_SKIP : status;

    log_note("counts: verdict=%s lost=1", status_word(status));
    log_note("verdict: %s on %s%s; the counts were lost with the hibernation image",
             status_word(own), platform_kind(),
             own == status ? "" : ", or a pass if the whole log bears that out");
    return own;
}
