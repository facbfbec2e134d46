/* The run before this boot: what RAM, the variable and the stick hold of it, and its report. */
#pragma once

#include "boot/uefi/loader.h"

struct earlier_run {
    EFI_FILE_HANDLE stick;    /* NULL if the loader came from a CD or the network */
    struct record_handle ram; /* has no memory if none was found */
    bool intact;              /* of `ram` */
    bool has_variable;
    EFI_STATUS deleting; /* what firmware said when earlier_forget() deleted the variable */

    /* Once saved: */
    struct short_verdict verdict;
    char lines[4096]; /* the log's key lines: those of `verdict`, and any that it had no room for */
    bool whole_log;   /* all that the run logged is there */
    bool ended;       /* the kernel wrote the log's last line itself */
    unsigned number;  /* of its folder */
    EFI_STATUS saving;
};

/* False if there was none, or it has been reported. */
bool earlier_find(struct earlier_run *run, EFI_FILE_HANDLE stick);

/* Ends its log if need be, and writes it to the stick. What cannot be saved is kept. */
void earlier_save(struct earlier_run *run);

/* Whether the kernel has saved any of its log on the stick. */
bool earlier_has_saved_log(const struct earlier_run *run);

/* Whether it was saved or never can be, so that a new run may erase it without asking. */
bool earlier_delivered(const struct earlier_run *run);

/* verdict_page.c */
void earlier_show(const struct earlier_run *run, const struct framebuffer *screen,
                  const char *footer);

/* Wipes it from RAM, the variable store and the root of the stick. */
void earlier_forget(struct earlier_run *run);
