/* Devices that need work round a sleep. The callbacks run with interrupts on, and are optional. */
#pragma once

struct device_ops {
    const char *name;
    /* In reverse order of registration, before firmware's _PTS. It logs a failure and goes on. */
    void (*suspend)(void);
    /* In order, after firmware's _WAK, whether or not the machine slept. */
    void (*resume)(void);
    /* In reverse order, before the log's last line. After a panic, interrupts are off. */
    void (*shutdown)(void);

    struct device_ops *previous, *next;
};

void device_register(struct device_ops *ops);
void devices_suspend(void);
void devices_resume(void);
void devices_shutdown(void);
