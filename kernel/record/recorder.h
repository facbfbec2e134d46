/* The kernel's side of the record. With no record, all of this does nothing. */
#pragma once

#include "kernel/record/outcome.h"

/* From here on the log and the phases go into the record that the loader made, if it made one. */
void recorder_init(const struct boot_info *boot);

/* The loader's part of the record, or NULL. */
const struct record_run *recorder_run(void);

/* For the report of a hang. "" is no test. Only a `resumable` one goes on after a hang. */
void record_test(const char *name, bool resumable);
void record_cycle(uint64_t number);

/* At boot, true if the loader has handed on a run that announced a reset. */
bool recorder_in_test(void);

/* Between cycles or tests, when nothing is measured: saves the log on the stick if that is due. */
void recorder_checkpoint(void);

/* The same, due or not. */
void recorder_save_now(void);

/* The physical pages of the record that hold anything. */
void recorder_parts_in_use(struct memory_range parts[RECORD_PARTS]);

/* Whether the latest such save worked. */
bool recorder_saves_on_stick(void);

enum save_time { SAVE_IF_DUE, SAVE_NOW, SAVE_LAST };

/* `save` is called at each checkpoint and after the log's last line, and gives the answer above. */
void recorder_set_log_saver(bool (*save)(struct record_handle record, enum save_time when));

/* `store` puts a verdict where it survives a power cut, and says why if it cannot. */
void recorder_set_store(void (*store)(const struct short_verdict *verdict));

/* After the log's last line, with interrupts off: saves the log and the verdict, each once. */
void recorder_finish(void);
