// Built with: tests/host/fuzz/descriptors.c drivers/usb/descriptors.c
/* Finding the disk in a configuration descriptor. */
#include <stdlib.h>
#include <string.h>

#include "drivers/usb/descriptors.h"
#include "tests/host/fuzz/fuzz.h"
#include "tests/host/unit/unit.h"

#define INTERFACE(number, alternate, class, protocol) \
    9, 4, number, alternate, 2, class, 6, protocol, 0
#define ENDPOINT(address, type) 7, 5, address, type, 0x00, 0x04, 0
#define COMPANION(burst) 6, 0x30, burst, 0, 0, 0

/* A USB 3 disk with a keyboard before it, an interrupt endpoint, and UAS as its other setting. */
/* clang-format off */
static const uint8_t composite[] = {
    9, 2, 105, 0, 2, 3, 0, 0x80, 50,
    INTERFACE(0, 0, 3, 1), ENDPOINT(0x81, 3),
    INTERFACE(1, 0, 8, 0x50), ENDPOINT(0x85, 3), COMPANION(1), ENDPOINT(0x82, 2), COMPANION(15),
    ENDPOINT(0x03, 2), COMPANION(4),
    INTERFACE(1, 1, 8, 0x62), ENDPOINT(0x84, 2), ENDPOINT(0x04, 2), 9, 0x24, 0, 0, 0, 0, 0, 0, 0,
};
/* clang-format on */

enum { DISK_AT = 25, SECOND_BULK_END = 67 };

UNIT_TEST(the_bulk_only_interface_is_found_among_others)
{
    struct usb_disk_interface disk, expected = {.configuration = 3,
                                                .number = 1,
                                                .endpoints = {{0x03, 4, 1024}, {0x82, 15, 1024}}};

    assert_true(usb_find_disk_interface(composite, sizeof(composite), &disk));
    assert_memory_equal(&disk, &expected, sizeof(disk));
}

UNIT_TEST(a_descriptor_that_is_cut_holds_a_disk_only_with_both_endpoints)
{
    for (size_t size = 1; size <= sizeof(composite); size++) {
        uint8_t *cut = memcpy(malloc(size), composite, size);

        assert_int_equal(usb_find_disk_interface(cut, size, &(struct usb_disk_interface){0}),
                         size >= SECOND_BULK_END);
        free(cut);
    }
}

UNIT_TEST(another_setting_class_or_protocol_is_no_disk)
{
    static const size_t fields[] = {3, 5, 6, 7};

    for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
        uint8_t changed[sizeof(composite)];

        memcpy(changed, composite, sizeof(changed));
        changed[DISK_AT + fields[i]]++;
        assert_false(
            usb_find_disk_interface(changed, sizeof(changed), &(struct usb_disk_interface){0}));
    }
}

UNIT_TEST(no_damage_gives_an_endpoint_that_is_unsafe)
{
    for (uint64_t seed = 1, random = 1; seed <= 20000; random = ++seed) {
        size_t size = 1 + random_below(&random, sizeof(composite));
        uint8_t *damaged = memcpy(malloc(size), composite, size);

        for (uint64_t count = random_below(&random, 4); count; count--)
            damaged[random_below(&random, size)] =
                random_next(&random) >> random_below(&random, 64);
        LLVMFuzzerTestOneInput(damaged, size);
        free(damaged);
    }
}
