/* Device accesses whose size, in bytes, is known only at run time. Each is one bus cycle. */
#pragma once

#include "kernel/cpu/x86.h"

static inline uint32_t port_read(uint16_t port, unsigned size)
{
    return size == 1 ? inb(port) : size == 2 ? inw(port) : inl(port);
}

static inline void port_write(uint16_t port, unsigned size, uint32_t value)
{
    if (size == 1)
        outb(port, value);
    else if (size == 2)
        outw(port, value);
    else
        outl(port, value);
}

static inline uint64_t mmio_read(const volatile void *address, unsigned size)
{
    if (size == 1)
        return *(const volatile uint8_t *)address;
    if (size == 2)
        return *(const volatile uint16_t *)address;
    if (size == 4)
        return *(const volatile uint32_t *)address;
    return *(const volatile uint64_t *)address;
}

static inline void mmio_write(volatile void *address, unsigned size, uint64_t value)
{
    if (size == 1)
        *(volatile uint8_t *)address = value;
    else if (size == 2)
        *(volatile uint16_t *)address = value;
    else if (size == 4)
        *(volatile uint32_t *)address = value;
    else
        *(volatile uint64_t *)address = value;
}
