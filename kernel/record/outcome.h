/* What a record says of its run, and the short verdict that a UEFI variable holds. */
#pragma once

#include "kernel/power/shutdown.h"
#include "kernel/record/record.h"

/* With its name and firmware's own header, the variable stays under 1 KiB. */
enum { VERDICT_TEXT_MAX = 800, VERDICT_VERSION = 1 };

struct short_verdict {
    uint64_t version;
    uint64_t run_id;
    uint32_t finished;           /* 0 while the run goes on */
    uint32_t status;             /* an enum exit_status, once finished */
    char text[VERDICT_TEXT_MAX]; /* lines of the log, each with its line end; then zeros */
    uint64_t checksum;
};

_Static_assert(sizeof(struct short_verdict) < 900, "some firmware would refuse the variable");

void verdict_seal(struct short_verdict *verdict);
bool verdict_valid(const struct short_verdict *verdict);

/* Reads the log. One that is damaged, has no last line, or contradicts it, never gives a pass. */
void verdict_of_record(struct record_handle record, struct short_verdict *verdict);

/* The lines from which a short verdict is cut, for a page that has more room. */
void record_key_lines(struct record_handle record, struct text *lines);

/* If the log has no last line, ends it with an ERROR that says where it stopped, and is true. */
bool record_close(struct record_handle record);

/* The kernel logs this line, with the test and the cycle, each time that it saves its log. */
#define SAVE_PREFIX "# save: "

/*
 * For a run whose RAM was lost, each fills an empty record with a whole log. The first starts from
 * what the kernel saved on the stick, and is true if that stops short. The second has only
 * `verdict`, and the lines of started.bin.
 */
bool record_from_saved_log(struct record_handle record, struct slice log,
                           const struct short_verdict *verdict);
void record_from_verdict(struct record_handle record, const struct short_verdict *verdict,
                         const char *started_lines);

/* "PASS", "FAIL", "SKIP" or "ERROR". */
const char *status_word(enum exit_status status);
