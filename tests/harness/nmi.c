#include "tests/harness/nmi.h"

#include "drivers/counter/counter.h"
#include "drivers/irq/lapic.h"
#include "kernel/cpu/smp.h"
#include "kernel/cpu/trap.h"
#include "kernel/perf/event.h"

enum { COUNTER_PERIOD = 20000 };

static PER_CPU struct request {
    void (*function)(void *context); /* NULL unless an NMI is awaited */
    void *context;
    bool by_counter;
} cpu_request;

static void serve(bool by_counter)
{
    struct request *request = this_cpu_ptr(&cpu_request);

    if (request->function && request->by_counter == by_counter) {
        request->function(request->context);
        request->function = NULL;
    }
}

static void serve_in_any_nmi(struct trap_frame *frame)
{
    (void)frame;
    serve(false);
}

static void serve_in_sample(struct event *event, const struct event_sample *sample)
{
    (void)event;
    (void)sample;
    serve(true);
}

static struct request *post(void (*function)(void *context), void *context, bool by_counter)
{
    static struct nmi_handler handler = {.run = serve_in_any_nmi};
    static bool added;
    struct request *request = this_cpu_ptr(&cpu_request);

    if (!__atomic_test_and_set(&added, __ATOMIC_RELAXED))
        nmi_add_handler(&handler);
    *request = (struct request){.context = context, .by_counter = by_counter};
    store_release(request->function, function);
    return request;
}

const char *run_in_nmi(struct test *t, void (*function)(void *context), void *context)
{
    struct event counter = {
        .config = PERFEVTSEL_OS, .sample_period = COUNTER_PERIOD, .sampled = serve_in_sample};
    bool by_counter = !lapic_pmi_is_masked() && !event_open(&counter, "cycles");
    struct request *request = post(function, context, by_counter);

    if (by_counter)
        event_enable(&counter);
    else
        lapic_send_nmi(lapic_id());

    bool came = poll_until(!load_acquire(request->function), CPU_ANSWER_NS);

    store_release(request->function, NULL);
    if (by_counter)
        event_close(&counter);
    if (came)
        return by_counter ? "counter" : "ipi";
    test_error(t, "an NMI from the CPU's own %s",
               by_counter ? "counter did not arrive; try disable=counter" : "APIC did not arrive");
    return NULL;
}

void run_in_software_nmi(void (*function)(void *context), void *context)
{
    post(function, context, false);
    __asm__ volatile("int %0" : : "i"(VECTOR_NMI) : "memory");
}
