/* The SYSCALL instruction. */
#pragma once

/* Enables it on this CPU, and on each other whenever it comes online. */
void syscall_init(void);
