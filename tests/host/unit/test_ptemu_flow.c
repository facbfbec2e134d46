// Built with: $(PTEMU_UNDER_TEST)
/*
 * A property of the emulator: for a random program, random interrupts and faults, and random
 * settings, libipt decodes exactly the instructions that ran while the filters were open.
 */
#include <string.h>

#include "tests/host/emulator/decode.h"
#include "tests/host/emulator/fake_host.h"
#include "tools/ptemu/model/flow.h"

/* A program is a row of slots, each one-byte NOPs and then a last instruction. */
enum { SLOTS = 64, SLOT_BYTES = 8, STEPS = 4000, SEEDS = 150, MAX_CALLS = 200 };
enum { FILTER_FROM = SLOTS / 4, FILTER_TO = 3 * SLOTS / 4 };
enum { CR3_FILTER = 0x80, NO_RET_COMPRESSION = 0x800, MATCHED_CR3 = 0x7000, OTHER_CR3 = 0x9000 };

#define ADDRESS_FILTER BIT(32)

enum ending { NOP, JCC, JMP, CALL, JMP_RAX, CALL_RAX, RET, IRET, MOV_CR3, ENDINGS };

static const struct {
    uint8_t size, bytes[5];
} encodings[ENDINGS] = {
    [NOP] = {1, {0x90}},  [JCC] = {2, {0x75}},           [JMP] = {2, {0xeb}},
    [CALL] = {5, {0xe8}}, [JMP_RAX] = {2, {0xff, 0xe0}}, [CALL_RAX] = {2, {0xff, 0xd0}},
    [RET] = {1, {0xc3}},  [IRET] = {2, {0x48, 0xcf}},    [MOV_CR3] = {3, {0x0f, 0x22, 0xd8}},
};

static struct {
    unsigned short random[3];
    uint64_t ctl;
    enum ending endings[SLOTS];
    unsigned targets[SLOTS];
    unsigned calls, returns[MAX_CALLS];
    size_t ran, decoded;
    size_t overflows, resumed_at; /* in `seen`, after the last one */
    uint64_t path[STEPS * SLOT_BYTES], seen[STEPS * SLOT_BYTES];
} run;

static unsigned below(unsigned limit)
{
    return nrand48(run.random) % limit;
}

static uint64_t address_of(unsigned slot)
{
    return FAKE_CODE + (uint64_t)slot * SLOT_BYTES;
}

/*
 * Direct jumps and calls go forward, since no trace can count the laps of a loop that sends no
 * packet. Nothing falls across an edge of the filter, which a CPU may notice late. A branch that
 * sends a packet follows each MOV to CR3, or libipt would bind a later TIP.PGD to the MOV.
 */
static void write_slot(unsigned slot)
{
    bool at_edge = slot + 1 == FILTER_FROM || slot + 1 == FILTER_TO || slot + 1 == SLOTS;
    enum ending ending = at_edge ? JMP_RAX : below(3) ? below(ENDINGS) : JCC;
    unsigned target = slot + 2 + below(12);
    uint8_t *end = fake.ram + address_of(slot + 1), *last;

    if (!at_edge && slot > 0 && run.endings[slot - 1] == MOV_CR3)
        ending = JCC;
    if (ending == JCC && below(2))
        target = slot - MIN(slot, below(12));
    if (target >= SLOTS && ending <= CALL)
        ending = RET;
    last = end - encodings[ending].size;
    memset(end - SLOT_BYTES, 0x90, SLOT_BYTES);
    memcpy(last, encodings[ending].bytes, encodings[ending].size);
    if (ending >= JCC && ending <= CALL)
        last[1] = address_of(target) - address_of(slot + 1);
    run.endings[slot] = ending;
    run.targets[slot] = target;
}

static void note_instruction(uint64_t ip)
{
    bool in_range = ip >= address_of(FILTER_FROM) && ip < address_of(FILTER_TO);

    if (run.ctl & (fake.place.cpl ? USER : OS) && (in_range || !(run.ctl & ADDRESS_FILTER)) &&
        (fake.place.cr3 == MATCHED_CR3 || !(run.ctl & CR3_FILTER)))
        run.path[run.ran++] = ip;
}

static unsigned enter_handler(void)
{
    unsigned slot = below(SLOTS);

    fake.place.cpl = 0;
    fake.place.ip = address_of(slot);
    ptemu_flow_delivered(&fake.cpu);
    return slot;
}

/* Executes a slot's last instruction, and returns the slot that it leads to. */
static unsigned branch(unsigned slot)
{
    enum ending ending = run.endings[slot];

    if ((ending == CALL || ending == CALL_RAX) && run.calls < MAX_CALLS)
        run.returns[run.calls++] = slot + 1;
    switch (ending) {
    case JCC:
        return below(2) ? run.targets[slot] : slot + 1;
    case JMP:
    case CALL:
        return run.targets[slot];
    case RET:
        return run.calls && below(8) ? run.returns[--run.calls] : below(SLOTS);
    case IRET:
        fake.place.cpl = 3 * below(2);
        return below(SLOTS);
    case MOV_CR3:
        fake.place.cr3 = below(3) ? MATCHED_CR3 : OTHER_CR3;
        return slot + 1;
    case NOP:
        return slot + 1;
    default:
        return below(SLOTS);
    }
}

static void begin_block(uint64_t ip, unsigned slot)
{
    uint64_t end = address_of(slot + 1);
    size_t size = encodings[run.endings[slot]].size;

    fake.place.ip = ip;
    ptemu_flow_block(&fake.cpu, ip,
                     ptemu_block_describe(end - ip, fake.ram + end - size, size, 64));
}

/* Runs one slot, or part of it, and returns the next. */
static unsigned step(unsigned slot)
{
    uint64_t last = address_of(slot + 1) - encodings[run.endings[slot]].size;

    fake.tsc += below(below(50) ? 300 : 300000);
    fake.place.ip = address_of(slot);
    if (below(20) == 0) {
        ptemu_flow_before_interrupt(&fake.cpu);
        if (below(2))
            return enter_handler();
    }
    begin_block(address_of(slot), slot);
    for (uint64_t ip = address_of(slot); ip <= last; ip++) {
        bool privileged = ip == last && run.endings[slot] == MOV_CR3 && fake.place.cpl;

        fake.place.ip = ip;
        if (privileged || below(200) == 0) {
            if (below(2))
                ptemu_flow_abandon(&fake.cpu, ip);
            ptemu_flow_before_exception(&fake.cpu);
            return enter_handler();
        }
        if (below(200) == 0) {
            fake_write(CTL, 0);
            fake_write(CTL, run.ctl);
            begin_block(ip, slot);
        }
        note_instruction(ip);
    }
    return branch(slot);
}

static int read_code(uint8_t *bytes, size_t size, const struct pt_asid *asid, uint64_t ip,
                     void *context)
{
    (void)asid;
    (void)context;
    if (ip < FAKE_CODE || ip >= address_of(SLOTS))
        return -pte_nomap;
    memcpy(bytes, fake.ram + ip, size);
    return (int)size;
}

static void note_event(const struct pt_event *event)
{
    if (event->type == ptev_overflow) {
        run.overflows++;
        run.resumed_at = run.decoded;
    }
}

static int note_decoded(const struct pt_insn *insn)
{
    if (run.decoded == run.ran)
        return -pte_bad_query;
    run.seen[run.decoded++] = insn->ip;
    return 0;
}

/* With overflows, only what follows the last one can be placed in the path. */
static bool decoded_as_it_ran(void)
{
    size_t size = run.decoded - run.resumed_at;

    return (run.overflows || run.decoded == run.ran) &&
           memcmp(run.seen + run.resumed_at, run.path + run.ran - size, size * sizeof(*run.path)) ==
               0;
}

static struct pt_config decoder_config(bool errata)
{
    struct pt_config config = decode_config(fake.ram + FAKE_BUFFER, fake_read(MASK) >> 32);

    config.errata.bdm70 = config.errata.skl014 = errata;
    config.addr_filter.config.ctl.addr0_cfg = (run.ctl & ADDRESS_FILTER) != 0;
    config.addr_filter.addr0_a = address_of(FILTER_FROM);
    config.addr_filter.addr0_b = address_of(FILTER_TO) - 1;
    return config;
}

static uint64_t random_ctl(void)
{
    static const uint64_t rings[] = {OS, USER, OS | USER, OS | USER};
    static const uint64_t extras[] = {CYC,           MTC, TSC, CR3_FILTER, NO_RET_COMPRESSION,
                                      ADDRESS_FILTER};
    uint64_t ctl = TRACE | TOPA | BRANCHES | rings[below(COUNT_OF(rings))] | 3 * below(4) << 14;

    for (size_t i = 0; i < COUNT_OF(extras); i++)
        ctl |= below(3) ? 0 : extras[i];
    if (!(ptemu_features(fake.cpu.core) & HAS_MTC))
        ctl &= ~(CYC | MTC | CTL_MTC_FREQ | ADDRESS_FILTER);
    return ctl;
}

static bool decodes_to_its_path(const char *options, bool errata, unsigned short seed)
{
    unsigned slot = 0;

    fake_start(options);
    fake.cpu.random[2] = seed;
    memset(&run, 0, sizeof(run));
    run.random[1] = run.random[2] = seed;
    run.ctl = random_ctl();
    for (unsigned each = 0; each < SLOTS; each++)
        write_slot(each);
    FAKE_USE_TABLE(FAKE_BUFFER | SIZE_1M, FAKE_TABLE | END);
    fake_write(CR3_MATCH, MATCHED_CR3);
    fake_try_write(ADDR, address_of(FILTER_FROM));
    fake_try_write(ADDR + 1, address_of(FILTER_TO) - 1);
    fake_write(CTL, run.ctl);
    for (unsigned steps = 0; steps < STEPS; steps++)
        slot = step(slot);
    begin_block(address_of(slot), slot);
    fake_write(CTL, 0);

    struct decode_job job = {decoder_config(errata), read_code, note_event, note_decoded};

    return decode_flow(&job) == 0 && decoded_as_it_ran();
}

static void assert_programs_decode(const char *option)
{
    size_t instructions = 0, overflows = 0;

    for (unsigned seed = 0; seed < SEEDS; seed++) {
        if (!decodes_to_its_path(option, *option, seed))
            fail_msg("seed %u, CTL %#lx: wrong path, %zu instructions for %zu", seed, run.ctl,
                     run.decoded, run.ran);
        instructions += run.ran;
        overflows += run.overflows;
    }
    assert_int_equal(overflows > 0, strstr(option, "slack=on") != NULL);
    assert_true(instructions > (size_t)SEEDS * STEPS);
}

static void assert_most_fail(const char *option)
{
    unsigned failures = 0;

    for (unsigned seed = 0; seed < 20; seed++)
        failures += !decodes_to_its_path(option, false, seed);
    assert_true(failures >= 10);
}

UNIT_TEST(random_programs_decode)
{
    assert_programs_decode("");
    assert_programs_decode("cpu=skylake");
    assert_programs_decode("cpu=broadwell");
    assert_programs_decode("slack=lossless");
    assert_programs_decode("cpu=skylake slack=on");
}

UNIT_TEST(the_property_can_fail)
{
    assert_most_fail("fault=drop-packets");
    assert_most_fail("fault=ignore-filters");
    assert_most_fail("slack=lossless"); /* its errata */
}
