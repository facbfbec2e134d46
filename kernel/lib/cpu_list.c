#include "kernel/lib/cpu_list.h"

bool cpu_set_parse(struct cpu_set *set, struct slice list)
{
    for (struct slice range, end; slice_split(&list, ',', &range);) {
        uint64_t first, last;

        if (!slice_split(&range, '-', &end) || !slice_to_number(end, &first))
            return false;
        last = first;
        if (slice_split(&range, '-', &end) && !slice_to_number(end, &last))
            return false;
        if (slice_split(&range, '-', &end) || last < first || last >= CPUS_MAX)
            return false;
        while (first <= last)
            cpu_set_add(set, first++);
    }
    return true;
}

void cpu_set_format(const struct cpu_set *set, struct text *text)
{
    const char *before = "";

    for (unsigned index = 0; index < CPUS_MAX; index++) {
        unsigned first = index;

        if (!cpu_set_has(set, index))
            continue;
        while (index + 1 < CPUS_MAX && cpu_set_has(set, index + 1))
            index++;
        text_add(text, "%s%u", before, first);
        if (index > first)
            text_add(text, "-%u", index);
        before = ",";
    }
}
