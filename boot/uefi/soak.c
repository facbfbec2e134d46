#include "boot/uefi/soak.h"

#include "kernel/lib/string.h"
#include "kernel/options/options.h"

/* Counted from March, a year ends with its leap day, and each five months have 153 days. */
uint64_t days_since_year_0(unsigned year, unsigned month, unsigned day)
{
    uint64_t years = year - (month < 3), months = (month + 9) % 12;

    return years * 365 + years / 4 - years / 100 + years / 400 + (months * 153 + 2) / 5 + day;
}

static unsigned count_hangs(const struct record_run *run)
{
    unsigned hangs = 0;

    for (size_t phase = 0; phase < RECORD_PHASES; phase++)
        hangs += run->hangs[phase];
    return hangs;
}

bool soak_go_on(const struct record_run *run, struct record_place place, uint64_t now_s,
                struct record_run *next, struct text *words)
{
    uint64_t first = place.resumable && place.cycle ? place.cycle + 1 : run->first_cycle;
    uint64_t elapsed_s = run->start_s && now_s > run->start_s ? now_s - run->start_s : 0;
    unsigned hangs = count_hangs(run);
    /* After a first hang, one in the soak's control test counts as the soak's own. */
    bool in_soak = place.resumable || (hangs && *place.test);

    if (options.onhang != ONHANG_CONTINUE || options.onfail == ONFAIL_HALT || !in_soak ||
        hangs >= SOAK_HANGS_MAX || first > last_soak_cycle() ||
        (options.duration && elapsed_s >= options.duration))
        return false;
    memcpy(next->hangs, run->hangs, sizeof(next->hangs));
    next->hangs[place.phase]++;
    next->first_cycle = first;
    next->start_s = run->start_s;
    text_add(words, "first=%lu", first ?: options.first);
    if (options.duration)
        text_add(words, " duration=%lu", options.duration - elapsed_s);
    return true;
}
