/* The machine's CPUs, by index. CPU 0 is the boot CPU, and never goes offline. */
#pragma once

#include "kernel/cpu/cpu.h"
#include "kernel/cpu/cpu_set.h"
#include "kernel/lib/list.h"
#include "kernel/lib/text.h"
#include "kernel/options/options.h"
#include "kernel/time/clock.h"

/* How long a CPU has to answer. */
#define CPU_ANSWER_NS (options.answer_ms * MILLISECOND)

extern struct cpu *cpu_table[CPUS_MAX];
extern unsigned cpu_table_size;

/* Online or not. */
static inline unsigned cpu_count(void)
{
    return cpu_table_size;
}

static inline struct cpu *cpu_at(unsigned index)
{
    return cpu_table[index];
}

static inline bool cpu_is_online(unsigned index)
{
    return index < cpu_count() && load_acquire(cpu_at(index)->state) != CPU_OFFLINE;
}

static inline uint32_t cpu_apic_id(unsigned index)
{
    return cpu_at(index)->apic_id;
}

/* The first online CPU from `index` on, or cpu_count(). */
unsigned cpu_next_online(unsigned index);
unsigned cpu_online_count(void);
unsigned cpu_last_online(void); /* 0 if there is no other */
unsigned cpu_last_chosen(void); /* the same, of those that on_cpus= allows */

#define for_each_cpu(index) for (unsigned index = 0; (index) < cpu_count(); (index)++)
#define for_each_online_cpu(index)                                   \
    for (unsigned index = cpu_next_online(0); (index) < cpu_count(); \
         (index) = cpu_next_online((index) + 1))

void smp_init(void);
void smp_interrupt(unsigned index, unsigned vector);

/*
 * Runs `function` on that CPU with interrupts off, and spins until it has returned. False if the
 * CPU is offline or did not answer; the function then never runs. Not for use from an NMI.
 */
bool smp_call(unsigned index, void (*function)(void *context), void *context);

/* The same on every online CPU, the caller's too, in parallel. */
bool smp_call_all(void (*function)(void *context), void *context);

/* A CPU that fails is logged, and the first such message is kept until someone takes it. */
void cpu_report_failure(unsigned index, const char *what, struct text *error);
bool cpu_take_failure(struct text *message);

/*
 * Both are optional, and run on the CPU in question with interrupts off: `online` in order of
 * registration, at its first start too, and `offline` in reverse. Neither ever runs on CPU 0.
 */
struct cpu_hotplug_ops {
    void (*online)(void);
    void (*offline)(void);

    struct list_node node;
};

void cpu_hotplug_register(struct cpu_hotplug_ops *ops);

/* Adds a CPU, still offline, with all the memory that it will need. False if that is short. */
bool cpu_add(uint32_t apic_id);

/*
 * For one thread at a time. They spin, allocate nothing, and succeed if there is nothing to do.
 * An offline CPU has handed its threads and timers on, flushed its caches and halted. Bringing
 * one online overwrites the trampoline's page.
 */
bool cpu_take_offline(unsigned index, struct text *error);
bool cpu_bring_online(unsigned index, struct text *error);

/* For a sleep: all CPUs but 0, and the same again. They go on past a failure. */
bool cpus_take_others_offline(struct text *error);
bool cpus_bring_others_back(struct text *error);

/* The last act of an idle thread whose CPU is leaving. */
NORETURN void cpu_leave(void);
