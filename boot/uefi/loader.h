/* The parts of the UEFI loader. */
#pragma once

#include <efi.h>
#include <efilib.h>

#include "kernel/options/options.h"
#include "kernel/record/outcome.h"

/* kernel_image.asm: the kernel's ELF file, without its debugging information. */
extern const char kernel_file[], kernel_file_end[];

/* settings.c. A missing file is no error: the defaults apply. `root` may be NULL. */
EFI_STATUS read_config_file(EFI_FILE_HANDLE root, struct boot_info *boot);
void read_load_options(EFI_HANDLE handle, const EFI_LOADED_IMAGE *image, struct boot_info *boot);
void add_words(struct boot_info *boot, struct slice words);
/* Sets `options` as far as they are good. The kernel reports a mistake, on every console. */
void parse_options(const struct boot_info *boot);

/* screen.c */
void find_framebuffer(struct framebuffer *framebuffer);

/* page.c: fills the screen and firmware's other consoles with whole lines. `banner` may be NULL. */
void show_page(const struct framebuffer *screen, const char *banner, const char *text);
/* The next character typed, or 0 once `timer` is signalled. `timer` may be NULL. */
CHAR16 wait_for_key(EFI_EVENT timer);

/* menu.c: adds the chosen entry's words. With no `countdown` it waits for ever. */
void run_menu(struct boot_info *boot, bool countdown);

/* memory.c. Pages are zeroed, and below 4 GiB, where the kernel's 32-bit entry code reaches. */
void *allocate_low(EFI_MEMORY_TYPE type, UINTN size);
void allow_execution(void *image, size_t size, size_t entry_offset);
/* A place that firmware is unlikely to use at its next boot. The size may be less than wanted. */
struct record_handle allocate_record(size_t wanted);
/* Takes the last run's record, which may be damaged. `id` is from the variable, or 0. */
struct record_handle claim_old_record(uint64_t id);
/* That search keeps the pages that it looked at, until this or allocate_record(). */
void free_searched_pages(void);
void free_record(struct record_handle record);
EFI_STATUS leave_firmware(EFI_HANDLE image, struct memory_map *map);

/* results.c: the folder `results` on the stick. `root` may be NULL. */
unsigned last_results_number(EFI_FILE_HANDLE root);
/* Writes a new folder, or nothing. `damaged` may have no memory. */
EFI_STATUS save_results(EFI_FILE_HANDLE root, unsigned number, struct record_handle record,
                        struct record_handle damaged);
/* Keeps a copy of the kernel, which the host needs to decode traces, unless there is one. */
void save_kernel(EFI_FILE_HANDLE root);

/* firmware_folder.c: written when a run starts. save_results() moves it into the run's folder. */
#define FIRMWARE_FOLDER "firmware"
void write_firmware_folder(EFI_FILE_HANDLE root, const uint8_t rsdp[RSDP_SIZE]);
void delete_firmware_folder(EFI_FILE_HANDLE root);

/* marked_files.c: what to tell a user whose stick the kernel cannot reach, or NULL. */
const char *stick_advice(void);

/* started.c: the file that shows a run began, where neither RAM nor a variable survives. */
#define WORDS_LINE "# words: "
void describe_start(const struct record_run *run, struct short_verdict *started);
void write_started_file(EFI_FILE_HANDLE root, const struct short_verdict *started);
/* False if there is none, or the stick is read-only, which could make it stale. */
bool read_started_file(EFI_FILE_HANDLE root, struct short_verdict *started);
void delete_started_file(EFI_FILE_HANDLE root);

/* s4.c: takes the image of an S4 off the stick, for the kernel. False if none waits there. */
bool s4_take_image(EFI_FILE_HANDLE root, uint64_t run_id, struct boot_info *boot);
/* If the kernel cannot restore that image, it says why at the end of this copy of the log. */
void s4_refill_record(EFI_FILE_HANDLE root, struct record_handle record, struct boot_info *boot);
uint64_t count_boots(void);

/* runs.c: reports the run before this boot, decides on the next one, and makes its record. */
void prepare_run(EFI_FILE_HANDLE root, struct boot_info *boot);
