/* The run before this boot: what is left of it in RAM and in the variable, and its report. */
#pragma once

#include "boot/uefi/loader.h"

struct earlier_run {
    struct record_handle ram; /* has no memory if none was found */
    bool intact;              /* of `ram` */
    bool has_variable;

    /* Once saved: */
    struct short_verdict verdict;
    bool ended;        /* the kernel wrote the log's last line itself */
    unsigned number;   /* of its folder */
    EFI_STATUS saving; /* EFI_NO_MEDIA if the loader came from no file system */
};

/* False if there was none, or it has been reported. */
bool earlier_find(struct earlier_run *run);

/* Ends its log if need be, and writes it to the stick. What cannot be saved is kept. */
void earlier_save(struct earlier_run *run, EFI_FILE_HANDLE root);

/* Whether a new run may take its place with nobody asked. */
bool earlier_delivered(const struct earlier_run *run);

void earlier_show(const struct earlier_run *run, const struct framebuffer *screen,
                  const char *footer);

/* Wipes it from RAM and from the variable store. */
void earlier_forget(struct earlier_run *run);
