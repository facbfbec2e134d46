#include "tests/suspend/rig.h"

#include "kernel/cpu/smp.h"
#include "kernel/lib/random.h"
#include "kernel/mm/heap.h"
#include "kernel/mm/page.h"

/* The largest buffer that the options allow, with its tables and guards. */
#define ROOM_PER_TRACER (2 * MIB)

struct call {
    struct tracer *tracer;
    void (*function)(struct tracer *, void *);
    void *context;
};

struct opening {
    struct rig *rig;
    const char *problem;
};

static void make_call(void *context)
{
    struct call *call = context;

    call->function(call->tracer, call->context);
}

void rig_on_each_cpu(struct rig *rig, void (*function)(struct tracer *, void *), void *context)
{
    for (unsigned cpu = rig->tracer_count; cpu-- > 0;)
        smp_call(cpu, make_call, &(struct call){&rig->tracers[cpu], function, context});
}

/* With scan=all the watch takes every free page, so room for the buffers is held back from it. */
static bool watch_all_but_room(struct watch *watch, unsigned cpus)
{
    phys_t room = page_alloc(cpus * ROOM_PER_TRACER);
    bool complete = room && watch_complete(watch);

    if (room)
        page_free(room, cpus * ROOM_PER_TRACER);
    return complete;
}

struct rig *rig_create(struct test *t, unsigned cpus)
{
    struct rig *rig = heap_alloc(sizeof(*rig) + cpus * sizeof(struct tracer));
    struct watch *watch = rig ? watch_create() : NULL;

    if (watch && containment_init(&rig->containment, watch) && watch_all_but_room(watch, cpus)) {
        rig->watch = watch;
        rig->bare = watch_mark(watch);
        return rig;
    }
    if (watch)
        watch_destroy(watch);
    heap_free(rig);
    test_error(t, "memory is too short, or in too many pieces, to watch");
    return NULL;
}

static void close_tracer(struct tracer *tracer, void *context)
{
    (void)context;
    tracer_close(tracer);
}

static void strip(struct rig *rig)
{
    rig_on_each_cpu(rig, close_tracer, NULL);
    rig->tracer_count = 0;
    watch_rewind(rig->watch, rig->bare);
}

static void open_next_tracer(void *context)
{
    struct opening *opening = context;
    struct rig *rig = opening->rig;

    opening->problem = tracer_open(&rig->tracers[rig->tracer_count], &rig->shape, rig->watch);
    if (!opening->problem)
        rig->tracer_count++;
}

bool rig_equip(struct rig *rig, struct test *t, const struct trace_shape *shape, unsigned cpus)
{
    struct opening opening = {.rig = rig};

    strip(rig);
    rig->shape = *shape;
    rig->containment.topa = shape->topa;
    for (unsigned cpu = 0; cpu < cpus; cpu++) {
        rig->tracers[cpu] = (struct tracer){.cpu = cpu, .random = random_next(&t->random)};
        if (cpu_is_online(cpu))
            smp_call(cpu, open_next_tracer, &opening);
        else
            opening.problem = "it is offline";
        if (opening.problem) {
            test_error(t, "cannot trace on cpu %u: %s", cpu, opening.problem);
            return false;
        }
    }
    if (watch_complete(rig->watch))
        return true;
    test_error(t, "memory is in too many pieces to watch");
    return false;
}

void rig_destroy(struct rig *rig)
{
    strip(rig);
    watch_destroy(rig->watch);
    heap_free(rig);
}
