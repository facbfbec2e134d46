#include "tests/host/emulator/guest/guest.h"

enum { DEBUG_CONSOLE = 0xe9, DEBUG_EXIT = 0xf4, MULTIBOOT_COMMAND_LINE = 4 };

extern uint32_t multiboot_info;

static const struct {
    const char *name;
    void (*run)(void);
} scenarios[] = {
    {"flow", scenario_flow},   {"packets", scenario_packets},   {"bench", scenario_bench},
    {"pmi", scenario_pmi},     {"identify", scenario_identify}, {"sleep", scenario_sleep},
    {"reset", scenario_reset}, {"init", scenario_init},         {"counter", scenario_counter},
    {"idle", scenario_idle},
};

/* What follows ` name` on the command line, which begins with the guest's path; or null. */
static const char *after(const char *name)
{
    const uint32_t *info = (uint32_t *)(uintptr_t)multiboot_info;

    for (const char *line = (char *)(uintptr_t)info[MULTIBOOT_COMMAND_LINE]; *line;) {
        unsigned length = 0;

        if (*line++ != ' ')
            continue;
        while (name[length] && name[length] == line[length])
            length++;
        if (!name[length] && (line[length] == '=' || line[length] <= ' '))
            return line + length;
    }
    return 0;
}

uint64_t argument(const char *name)
{
    const char *text = after(name);
    uint64_t value = 0;

    while (text && *++text > ' ')
        value = value << 4 | (*text <= '9' ? *text - '0' : *text - 'a' + 10);
    return value;
}

void report(const char *name, uint64_t value)
{
    while (*name)
        outb(DEBUG_CONSOLE, *name++);
    outb(DEBUG_CONSOLE, '=');
    for (int shift = 60; shift >= 0; shift -= 4)
        outb(DEBUG_CONSOLE, "0123456789abcdef"[value >> shift & 0xf]);
    outb(DEBUG_CONSOLE, '\n');
}

void report_msrs(void)
{
    report("ctl", rdmsr(RTIT_CTL));
    report("status", rdmsr(RTIT_STATUS));
    report("base", rdmsr(OUTPUT_BASE));
    report("mask", rdmsr(OUTPUT_MASK_PTRS));
}

void finish(void)
{
    report("finished", 1);
    for (;;)
        outb(DEBUG_EXIT, 0);
}

void guest_main(unsigned cpu)
{
    cpu_init(cpu);
    for (unsigned i = 0; i < sizeof(scenarios) / sizeof(*scenarios); i++)
        if (after(scenarios[i].name))
            scenarios[i].run();
    if (cpu == 0)
        finish();
    for (;;)
        __asm__ volatile("cli; hlt");
}
