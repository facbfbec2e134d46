#include "tests/host/emulator/rig.h"

#include <string.h>
#include <sys/mman.h>

#include "tests/host/emulator/decode.h"
#include "tools/ptemu/model/flow.h"
#include "tools/ptemu/model/machine.h"
#include "tools/ptemu/model/msr.h"

enum { MAX_OPTIONS = 8, MAX_TEXT = 1 << 20 };

struct rig rig;

static char log_text[MAX_TEXT];

static void read_memory(uint64_t address, void *bytes, size_t size)
{
    if (address + size <= RIG_RAM)
        memcpy(bytes, rig.ram + address, size);
    else
        memset(bytes, 0xff, size);
}

static void write_memory(uint64_t address, const void *bytes, size_t size)
{
    rig.bytes_written += size;
    if (address + size <= RIG_RAM)
        memcpy(rig.ram + address, bytes, size);
}

static uint64_t read_tsc(const struct ptemu_cpu *pt)
{
    (void)pt;
    return rig.tsc;
}

static struct ptemu_place read_place(const struct ptemu_cpu *pt)
{
    (void)pt;
    return rig.place;
}

static void count_pmi(const struct ptemu_cpu *pt)
{
    rig.pmis++;
    rig.mask_at_pmi = (uint64_t)pt->msr.offset << 32 | pt->msr.mask_or_index;
}

void rig_start(const char *options)
{
    static const struct ptemu_host host = {
        .read = read_memory,
        .write = write_memory,
        .tsc = read_tsc,
        .place = read_place,
        .pmi = count_pmi,
    };
    char *text = strdup(options), *words[MAX_OPTIONS];
    int count = 0;

    if (rig.ram) {
        munmap(rig.ram, RIG_RAM);
        fclose(rig.machine.log);
    }
    rig = (struct rig){
        .machine = {.host = &host, .address_bits = RIG_ADDRESS_BITS},
        .place = {.ip = RIG_CODE, .cr3 = 0x7000, .bits = 64},
        .ram = mmap(NULL, RIG_RAM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
    };
    for (char *word = strtok(text, " "); word; word = strtok(NULL, " "))
        words[count++] = word;
    assert_true(ptemu_options_parse(&rig.machine.options, count, words, stderr));
    free(text);
    rig.machine.log = fmemopen(log_text, sizeof(log_text), "w");
    ptemu_machine_begin(&rig.machine);
    ptemu_machine_add_cpu(&rig.machine, &rig.cpu, 0);
}

bool rig_try_write(uint32_t msr, uint64_t value)
{
    assert_true(ptemu_msr_concerns(msr));
    if (rig.cpu.watching)
        ptemu_flow_abandon(&rig.cpu, rig.place.ip);
    return ptemu_msr_write(&rig.cpu, msr, value, rig.place.ip);
}

bool rig_try_read(uint32_t msr)
{
    uint64_t value;

    return ptemu_msr_read(&rig.cpu, msr, &value);
}

void rig_write(uint32_t msr, uint64_t value)
{
    assert_true(rig_try_write(msr, value));
}

uint64_t rig_read(uint32_t msr)
{
    uint64_t value;

    assert_true(ptemu_msr_read(&rig.cpu, msr, &value));
    return value;
}

void rig_use_range(uint64_t base, uint64_t size)
{
    rig_write(BASE, base);
    rig_write(MASK, size - 1);
}

void rig_use_table(const uint64_t *entries, size_t count)
{
    memcpy(rig.ram + RIG_TABLE, entries, count * sizeof(*entries));
    rig_write(BASE, RIG_TABLE);
    rig_write(MASK, 0);
}

void rig_block(uint64_t ip, enum ptemu_exit exit)
{
    rig.place.ip = ip;
    if (rig.cpu.watching)
        ptemu_flow_block(&rig.cpu, ip,
                         (struct ptemu_block){.exit = exit, .last_size = 2, .size = 2});
}

void rig_jump(unsigned times)
{
    while (times--)
        rig_block(rig.place.ip, PTEMU_EXIT_INDIRECT_JUMP);
}

static const char *in_one_line(const char *text)
{
    static char line[MAX_TEXT];
    size_t length = 0;

    for (; *text; text++)
        line[length++] = (char)(*text == '\n' ? '|' : *text);
    line[length] = '\0';
    return line;
}

const char *rig_log(void)
{
    return in_one_line(strchr(log_text, '\n') + 1);
}

const char *rig_packets(void)
{
    static char text[MAX_TEXT];
    struct pt_config config = decode_config(rig.ram + RIG_BUFFER, rig_read(MASK) >> 32);
    FILE *out = fmemopen(text, sizeof(text), "w");

    assert_int_equal(decode_packets(&config, out), 0);
    fclose(out);
    return in_one_line(text);
}

bool rig_is_blank(uint64_t address, size_t size)
{
    return rig.ram[address] == 0 && memcmp(rig.ram + address, rig.ram + address + 1, size - 1) == 0;
}
