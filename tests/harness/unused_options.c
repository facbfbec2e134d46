#include "tests/harness/unused_options.h"

/* An option that is not here may matter to any run. */
static const struct {
    const char *options, *tests;
} readers[] = {
    {"first,duration,mode,regions,region_size,offset,tracers,jitter,soak_traces", "suspend.soak"},
    {"cycles", "suspend.*,firmware.*"},
    {"on_cpus", "suspend.*,pt.*"},
    {"mlockall,threads,shared,silent", "bench.futex-*"},
    {"runtime", "bench.futex-hash,bench.futex-lock-pi"},
    {"repeat", "bench.futex-wake*,bench.futex-requeue"},
    {"futexes", "bench.futex-hash"},
    {"nwakes", "bench.futex-wake"},
    {"nwakers", "bench.futex-wake-parallel"},
    {"nrequeue", "bench.futex-requeue"},
    {"multi", "bench.futex-lock-pi"},
};

void add_unused_options(struct text *names, const struct plan *plan, const struct options *given)
{
    for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
        struct slice list = slice_of(readers[i].options), name;

        if (plan_includes(plan, readers[i].tests))
            continue;
        while (slice_split(&list, ',', &name))
            if (options_is_changed(given, name))
                text_add(names, "%s%.*s", names->length ? "," : "", SLICE_ARGS(name));
    }
}
