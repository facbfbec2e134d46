/* All of the physical address space is reserved at once, and pages come to life when asked for. */
#include <err.h>
#include <search.h>
#include <string.h>
#include <sys/mman.h>

#include "tools/acpi_check/board/board.h"

enum { EXIT_ERROR = 3 };

uint8_t board_fill;
char *board_memory;

void board_memory_init(void)
{
    board_memory = mmap(NULL, BIT(BOARD_ADDRESS_BITS), PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (board_memory == MAP_FAILED)
        err(EXIT_ERROR, "cannot reserve address space for the stand-in board (is ulimit -v set?)");
}

static int compare_pages(const void *a, const void *b)
{
    return (a > b) - (a < b);
}

void *board_map(phys_t start, uint64_t size)
{
    static void *live_pages;

    for (phys_t at = align_down(start, PAGE_SIZE); at < start + size; at += PAGE_SIZE) {
        char *page = board_memory + at;

        if (tfind(page, &live_pages, compare_pages))
            continue;
        if (mprotect(page, PAGE_SIZE, PROT_READ | PROT_WRITE) ||
            !tsearch(page, &live_pages, compare_pages))
            err(EXIT_ERROR, "no memory for the stand-in board");
        if (board_fill)
            memset(page, board_fill, PAGE_SIZE);
    }
    return board_memory + start;
}
