#include "tests/host/emulator/fake_host.h"

#include <string.h>
#include <sys/mman.h>

#include "tests/host/emulator/decode.h"
#include "tools/ptemu/model/flow.h"
#include "tools/ptemu/model/machine.h"
#include "tools/ptemu/model/msr.h"

enum { MAX_OPTIONS = 16, MAX_TEXT = 1 << 20 };

struct fake_host fake;

static char log_text[MAX_TEXT];

static void read_memory(uint64_t address, void *bytes, size_t size)
{
    if (address + size <= FAKE_RAM)
        memcpy(bytes, fake.ram + address, size);
    else
        memset(bytes, 0xff, size);
}

static void write_memory(uint64_t address, const void *bytes, size_t size)
{
    fake.bytes_written += size;
    if (address + size <= FAKE_RAM)
        memcpy(fake.ram + address, bytes, size);
}

static uint64_t read_tsc(const struct ptemu_cpu *pt)
{
    (void)pt;
    return fake.tsc;
}

static struct ptemu_place read_place(const struct ptemu_cpu *pt)
{
    (void)pt;
    return fake.place;
}

static void count_pmi(const struct ptemu_cpu *pt)
{
    fake.pmis++;
    fake.mask_at_pmi = (uint64_t)pt->msr.offset << 32 | pt->msr.mask_or_index;
}

void fake_start(const char *options)
{
    static const struct ptemu_host host = {
        .read = read_memory,
        .write = write_memory,
        .tsc = read_tsc,
        .place = read_place,
        .pmi = count_pmi,
    };
    static char text[1024];
    char *words[MAX_OPTIONS] = {"cpu=icelake"};
    int count = 1;

    if (fake.ram) {
        munmap(fake.ram, FAKE_RAM);
        fclose(fake.machine.log);
    }
    fake = (struct fake_host){
        .machine = {.host = &host, .max_cpus = 2},
        .place = {.ip = FAKE_CODE, .cr3 = 0x7000, .bits = 64},
        .ram = mmap(NULL, FAKE_RAM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
    };
    snprintf(text, sizeof(text), "%s", options);
    for (char *word = strtok(text, " "); word; word = strtok(NULL, " "))
        words[count++] = word;
    assert_true(ptemu_options_parse(&fake.machine.options, count, words, stderr));
    fake.machine.log = fmemopen(log_text, sizeof(log_text), "w");
    ptemu_machine_begin(&fake.machine);
    ptemu_machine_add_cpu(&fake.machine, &fake.cpu, 0);
    ptemu_machine_power_on(&fake.machine);
}

bool fake_try_write(uint32_t msr, uint64_t value)
{
    assert_true(ptemu_msr_concerns(&fake.cpu, msr));
    if (fake.cpu.watching)
        ptemu_flow_abandon(&fake.cpu, fake.place.ip);
    return ptemu_msr_write(&fake.cpu, msr, value, fake.place.ip);
}

bool fake_try_read(uint32_t msr)
{
    uint64_t value;

    return ptemu_msr_read(&fake.cpu, msr, &value);
}

void fake_write(uint32_t msr, uint64_t value)
{
    assert_true(fake_try_write(msr, value));
}

uint64_t fake_read(uint32_t msr)
{
    uint64_t value;

    assert_true(ptemu_msr_read(&fake.cpu, msr, &value));
    return value;
}

void fake_use_range(uint64_t base, uint64_t size)
{
    fake_write(BASE, base);
    fake_write(MASK, size - 1);
}

void fake_use_table(const uint64_t *entries, size_t count)
{
    memcpy(fake.ram + FAKE_TABLE, entries, count * sizeof(*entries));
    fake_write(BASE, FAKE_TABLE);
    fake_write(MASK, 0);
}

void fake_block(uint64_t ip, enum ptemu_exit exit)
{
    fake.place.ip = ip;
    if (fake.cpu.watching)
        ptemu_flow_block(&fake.cpu, ip,
                         (struct ptemu_block){.exit = exit, .last_size = 2, .size = 2});
}

void fake_jump(unsigned times)
{
    while (times--)
        fake_block(fake.place.ip, PTEMU_EXIT_INDIRECT_JUMP);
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

const char *fake_log(void)
{
    return in_one_line(strchr(log_text, '\n') + 1);
}

const char *fake_packets(void)
{
    static char text[MAX_TEXT];
    struct pt_config config = decode_config(fake.ram + FAKE_BUFFER, fake_read(MASK) >> 32);
    FILE *out = fmemopen(text, sizeof(text), "w");

    assert_int_equal(decode_packets(&config, out), 0);
    fclose(out);
    return in_one_line(text);
}

bool fake_is_blank(uint64_t address, size_t size)
{
    return fake.ram[address] == 0 &&
           memcmp(fake.ram + address, fake.ram + address + 1, size - 1) == 0;
}
