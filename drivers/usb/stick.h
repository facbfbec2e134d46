/*
 * Writing to the marked files (kernel/record/marked.h) of the stick that the loader came from.
 * Nothing else in the kernel writes to a disk.
 *
 * It polls, so it also works with interrupts off, and allocates nothing after stick_init(). Call it
 * on one CPU, at a time when nothing is measured. After a false, usb_error() says why.
 */
#pragma once

#include "drivers/usb/error.h"
#include "kernel/record/marked.h"

/* `info` must stay where it is. False if the kernel cannot write to the stick in this run. */
bool stick_init(const struct stick_info *info);

/* Why a file has no room. */
const char *stick_obstacle(void);

/* How many bytes the stream can still take from `at` on. 0 if there is no such file. */
uint64_t stick_room(struct marked_position at);

/*
 * Starts the controller, finds the stick, and calls `produce`, which gives the bytes to write at
 * `*at` to stick_add(). Then it stops the controller. All that takes 2 s or more. After a failure
 * it starts once more from the beginning, so `produce` may be called twice.
 *
 * On success `*at` is where the next save can append. That is a new sector, so what was saved is
 * never written again. To replace a stream, pass a position whose index and offset are 0.
 */
bool stick_save(struct marked_position *at, void (*produce)(void *context), void *context);
void stick_add(const void *data, size_t size);
