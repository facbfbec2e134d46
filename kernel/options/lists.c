#include "kernel/options/lists.h"

#include "kernel/lib/cpu_list.h"
#include "kernel/options/options.h"

bool on_cpus_check(struct slice value, struct text *error)
{
    if (cpu_set_parse(&(struct cpu_set){0}, value))
        return true;
    text_add(error, "must be CPU numbers below %d and ranges of them, such as 0,2-5", CPUS_MAX);
    return false;
}

bool cpu_is_chosen(unsigned index)
{
    struct cpu_set chosen = {0};

    return !*options.on_cpus ||
           (cpu_set_parse(&chosen, slice_of(options.on_cpus)) && cpu_set_has(&chosen, index));
}

/*
 * Manuals give MSRs in hexadecimal, and "570" taken as decimal would be another register. So a
 * number of two digits or more needs its 0x.
 */
static bool parse_hex(struct slice text, uint64_t *number)
{
    struct slice digits = text;

    return (text.length == 1 || slice_skip(&digits, "0x")) && slice_to_number(text, number);
}

static bool parse_msrs(struct slice text, bool with_values, struct msr_list *list)
{
    list->count = 0;
    for (struct slice item, part; slice_split(&text, ',', &item); list->count++) {
        uint64_t number, value = 0;

        /* The first "msr:" serves for those after it too. */
        if (!with_values && !slice_skip(&item, "msr:") && !list->count)
            return false;
        if (!slice_split(&item, ':', &part) || !parse_hex(part, &number) || number > UINT32_MAX)
            return false;
        if (with_values && !(slice_split(&item, ':', &part) && parse_hex(part, &value)))
            return false;
        if (slice_split(&item, ':', &part) || list->count == LISTED_MSRS_MAX)
            return false;
        list->msrs[list->count].number = number;
        list->msrs[list->count].value = value;
    }
    return true;
}

bool wrmsr_check(struct slice value, struct text *error)
{
    if (parse_msrs(value, true, &(struct msr_list){0}))
        return true;
    text_add(error, "must be up to %d of MSR:VALUE, both with 0x, such as 0x1a4:0xf",
             LISTED_MSRS_MAX);
    return false;
}

bool audit_check(struct slice value, struct text *error)
{
    if (parse_msrs(value, false, &(struct msr_list){0}))
        return true;
    text_add(error, "must be up to %d of msr:MSR, with 0x, such as msr:0x1a4", LISTED_MSRS_MAX);
    return false;
}

void msrs_to_write(struct msr_list *list)
{
    parse_msrs(slice_of(options.wrmsr), true, list);
}

bool msr_is_written(uint32_t number)
{
    struct msr_list list;

    msrs_to_write(&list);
    for (size_t i = 0; i < list.count; i++)
        if (list.msrs[i].number == number)
            return true;
    return false;
}

void msrs_to_audit(struct msr_list *list)
{
    parse_msrs(slice_of(options.audit), false, list);
}
