#include "tests/harness/sleep/image.h"

#include "kernel/options/options.h"

/* What a boot is free to overwrite, and no image holds. */
#define BOOT_ZONES (BIT(ZONE_PAGE_ZERO) | BIT(ZONE_LOW) | BIT(ZONE_FREE))

static void leave_out_too_much(struct memory_map *map, const struct watch *watch)
{
    memory_map_add(map, watch->decoy, DECOY_SIZE, MEMORY_FREE);
    memory_map_add(map, watch->buffers[0].start, watch->buffers[0].size, MEMORY_FREE);
}

struct memory_map *pages_to_leave_out(const struct watch *watch)
{
    static struct memory_map map;

    map.count = 0;
    for_each_watched (w, watch)
        if (w->zone == ZONE_FREE)
            memory_map_add(&map, w->span.start, w->span.size, MEMORY_FREE);
    INJECT(INJECT_THIN_IMAGE, leave_out_too_much(&map, watch));
    return &map;
}

void refill_after_boot(struct cycle *cycle)
{
    static struct damage by_boot;

    damage_clear(&by_boot);
    watch_check(cycle->watch, true, NULL, NULL, &by_boot);
    if (by_boot.unexplained.zones & ~BOOT_ZONES)
        test_error(cycle->t, "the restore did not bring back the tables, guard pages and decoy");
}
