/* libipt reads the code from this process, which has it at the same addresses as its child. */
#include <intel-pt.h>
#include <link.h>
#include <string.h>
#include <sys/param.h>

#include "tools/linux-probe/probe.h"

struct code_request {
    uint64_t address;
    size_t available;
};

static int find_code(struct dl_phdr_info *object, size_t size, void *data)
{
    struct code_request *request = data;

    (void)size;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++) {
        uint64_t offset = request->address - object->dlpi_addr - part->p_vaddr;

        if (part->p_type == PT_LOAD && part->p_flags & PF_X && offset < part->p_memsz)
            request->available = part->p_memsz - offset;
    }
    return request->available != 0;
}

static int read_code(uint8_t *bytes, size_t size, const struct pt_asid *space, uint64_t ip,
                     void *context)
{
    struct code_request request = {.address = ip};

    (void)space;
    (void)context;
    if (!dl_iterate_phdr(find_code, &request))
        return -pte_nomap;
    size = MIN(size, request.available);
    memcpy(bytes, (const void *)ip, size);
    return (int)size;
}

struct decoded decode(uint8_t *trace, size_t size, void (*function)(void))
{
    struct pt_config config = {
        .size = sizeof(config), .begin = trace, .end = trace + size, .errata.bdm70 = 1};
    struct pt_insn_decoder *decoder = pt_insn_alloc_decoder(&config);
    struct decoded found = {0};

    require(decoder, "starting libipt");
    pt_image_set_callback(pt_insn_get_image(decoder), read_code, NULL);

    int status = pt_insn_sync_forward(decoder);

    while (status >= 0) {
        struct pt_event event;
        struct pt_insn insn = {0};

        status = status & pts_event_pending ? pt_insn_event(decoder, &event, sizeof(event))
                                            : pt_insn_next(decoder, &insn, sizeof(insn));
        found.calls += insn.iclass != ptic_error && insn.ip == (uintptr_t)function;
    }
    pt_insn_free_decoder(decoder);
    found.error = status == -pte_eos ? 0 : status;
    return found;
}
