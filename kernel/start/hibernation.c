#include "drivers/clock/rtc_mark.h"
#include "kernel/log/console.h"
#include "kernel/log/log.h"
#include "kernel/mm/layout.h"
#include "kernel/power/hibernate.h"
#include "kernel/record/recorder.h"
#include "kernel/start/start.h"

/* The reset mark is kept in the RTC and in the image. Either is enough, and each is used once. */
void start_from_hibernation(const struct boot_info *boot)
{
    s4_init(boot);
    if (s4_refusal)
        return;

    struct hibernation_image *image = hibernate_init(boot);
    unsigned note = 0;
    bool marked = rtc_mark_take(&note) || (image && rtc_mark_is_fresh(image->mark, &note));

    rtc_mark_init();
    /* A loader that keeps a record has already decided whether this is a new run. */
    if (recorder_run() ? !recorder_in_test() : !marked) {
        if (image)
            hibernation_image_erase(image);
        return;
    }

    const char *reason = "firmware cleared RAM during the reset, and the image with it";

    if (image) {
        log_note("hibernation: checking the image at %#lx", virt_to_phys(image));
        console_drain();
        reason = hibernate_restore(image);
    }
    hibernation_loss = (struct hibernation_loss){reason, marked, note};
}
