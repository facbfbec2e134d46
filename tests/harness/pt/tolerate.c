#include "tests/harness/pt/tolerate.h"

#include "kernel/cpu/cpu.h"
#include "kernel/cpu/identity.h"
#include "kernel/log/log.h"
#include "kernel/options/options.h"

static bool holds_here(bool (*holds)(enum erratum, unsigned, unsigned), enum erratum erratum)
{
    struct cpu_identity cpu;

    cpu_identify(&cpu);
    return holds(erratum, cpu.family, cpu.model);
}

bool cpu_may_have(enum erratum erratum)
{
    return holds_here(options.errata == ERRATA_KNOWN ? erratum_affects : erratum_is_measured,
                      erratum);
}

bool erratum_tolerate(const struct test *t, enum erratum erratum)
{
    if (!cpu_may_have(erratum))
        return false;
    if (holds_here(erratum_is_measured, erratum))
        log_note("%s: cpu %u: like real parts of this model, it shows %s", t->definition->name,
                 this_cpu()->index, erratum_name(erratum));
    else
        log_note("erratum: test=%s cpu=%u tolerated=\"%s\"", t->definition->name, this_cpu()->index,
                 erratum_name(erratum));
    return true;
}
