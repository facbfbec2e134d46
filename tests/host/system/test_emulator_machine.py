"""The emulator as a part of the machine: loading, CPUID, #GP, the PMI, S3, reset and INIT."""

import pytest

from emulator import harness
from emulator.harness import PARTS, PLUGIN, QEMU, execute

BUFFERS, PAGE = 0x2000000, 0x1000
PSB = b"\x02\x82" * 8
NMI, MASKED, TOPA_PMI, STOPPED = 0x400, 0x10000, 1 << 55, 1 << 5
SUPPORTED = "known to run in Debian's qemu-system-x86_64 7.2, 10.0 and 11.1"


def complaint(done):
    assert done.returncode == 1, done.stderr
    return next(line for line in done.stderr.splitlines() if line.startswith("ptemu: "))


def words(run):
    return [line.split()[0] for line in run.log[1:]]


@pytest.mark.parametrize("version, causes", [
    (("7", "1"), ["cannot run in QEMU 7.1"]),
    (("7", "2"), ["this QEMU lacks qemu_plugin_register_vcpu_tb_trans_cb"]),
    (("8", "2"), ["warning: nobody has tried this plugin in QEMU 8.2", "this QEMU lacks "]),
])
def test_another_qemu_is_tried_and_refused_with_the_reason(version, causes):
    done = execute(PARTS / "other-qemu", *version, PLUGIN)
    assert SUPPORTED in complaint(done)
    for line, cause in zip(done.stderr.splitlines(), causes, strict=True):
        assert line.startswith(f"ptemu: {cause}")


def test_refuses_the_32_bit_qemu():
    done = execute("qemu-system-i386", "-nodefaults", "-display", "none", "-plugin", PLUGIN)
    assert "for i386" in complaint(done) and SUPPORTED in complaint(done)


@pytest.mark.parametrize("options, named", [
    ("cpu=pentium", "unknown cpu 'pentium'; choose from: broadwell"),
    ("fault=gremlins", "unknown fault 'gremlins'"),
    ("slack=much", "bad option 'slack=much'"),
    ("log=/dev/null/log", "cannot write the log /dev/null/log"),
    ("cpu=skylake", "`ptemu-catalog qemu-cpu skylake`"),  # with QEMU's default -cpu
])
def test_names_a_bad_setting(options, named):
    done = execute(QEMU, "-nodefaults", "-display", "none", "-plugin", f"{PLUGIN},{options}")
    assert named in complaint(done)


def test_refuses_icount():
    done = execute(QEMU, "-nodefaults", "-display", "none", "-icount", "1", "-plugin", PLUGIN)
    assert "-icount" in complaint(done)


def test_tells_of_a_log_that_ran_out_of_space():
    done = execute(*harness.qemu_command("skylake", "packets", {}),
                   "-plugin", f"{PLUGIN},log=/dev/full")
    assert "log failed" in complaint(done)


def test_catalog():
    assert len(harness.catalog("faults").splitlines()) >= 12
    done = execute(harness.BUILD / "ptemu-catalog", "qemu-cpu", "pentium")
    assert done.returncode == 2 and "pentium" in done.stderr and not done.stdout


@pytest.mark.parametrize("profile, leaf, subleaf, register, mask, expected", [
    ("broadwell", 7, 0, "ebx", 1 << 25, [1 << 25] * 2),
    ("broadwell", 1, 0, "eax", ~0, [0x306D4] * 2),
    ("skylake", 1, 0, "ecx", 1 << 31, [1 << 31] * 2),
    ("skylake", 0x14, 1, "eax", ~0, [0x02490002] * 2),
    ("skylake", 0x15, 0, "ecx", ~0, [0, 0]),
    ("alderlake", 0x14, 0, "ecx", ~0, [7, 0x80000007]),
    ("alderlake", 0x1A, 0, "eax", ~0, [0x40000001, 0x20000001]),
])
def test_cpuid_on_two_cpus(tmp_path, profile, leaf, subleaf, register, mask, expected):
    run = harness.run(tmp_path, "identify", {"leaf": leaf, "subleaf": subleaf}, profile=profile,
                      smp=2)
    assert [value & mask for value in run.reports[register]] == expected


def test_cpus_that_take_turns_are_told_apart():
    command = harness.qemu_command("alderlake", "identify", {"leaf": 0x14}, threads="single")
    reports = harness.run_guest([*command, "-smp", "2", "-plugin", f"{PLUGIN},cpu=alderlake"])
    assert reports["ecx"] == [7, 0x80000007]


def test_bad_cpuid(tmp_path):
    run = harness.run(tmp_path, "identify", {"leaf": 0x14, "subleaf": 1}, smp=2,
                      options=["fault=bad-cpuid"])
    assert run.reports["eax"] == [0x02490005] * 2


@pytest.mark.parametrize("options, accepted", [([], [1, 0, 0]), (["fault=no-gp"], [1, 1, 1])])
def test_gp_reaches_the_guest(tmp_path, options, accepted):
    reports = harness.run(tmp_path, "identify", options=options, smp=2).reports
    assert reports["accepted"] == accepted and reports["gp"] == [accepted.count(0)]
    assert reports["base"] == [PAGE]


def has_x2apic(folder):
    return harness.run(folder, "identify", {"leaf": 1}, smp=2).reports["ecx"][0] & 1 << 21


@pytest.mark.parametrize("x2apic", [0, 1], ids=["xapic", "x2apic"])
@pytest.mark.parametrize("entry", [NMI, 0x41], ids=["nmi", "fixed"])
def test_pmi_comes_once_and_masks_its_entry(tmp_path, entry, x2apic):
    if x2apic and not has_x2apic(tmp_path):
        pytest.skip("this QEMU has no x2APIC; `make test-qemu-10` covers it")
    run = harness.run(tmp_path, "pmi", {"lvt": entry, "x2apic": x2apic}, smp=2)
    assert run.reports["taken"] == [1] and run.reports["lvt"] == [entry | MASKED]
    assert run.reports["global"] == [TOPA_PMI, 0]
    assert run.reports["status"][0] & STOPPED and run.reports["mask"] == [PAGE << 32 | 0x17F]
    assert [line for line in run.log if line.startswith("write")] == [
        f"write cpu=1 start={BUFFERS + 2 * n * PAGE:#x} size={PAGE:#x}" for n in range(3)]
    assert run.memory(BUFFERS, len(PSB)) == PSB and not any(run.memory(BUFFERS + PAGE, PAGE))


def test_pmi_reaches_apic_ids_above_254(tmp_path, ptwake):
    if not has_x2apic(tmp_path):
        pytest.skip("this QEMU has no x2APIC; `make test-qemu-10` covers it")
    outcome = ptwake("run", "--qemu", QEMU, "--firmware", "bios", "--machine", "q35", "--smp", "1",
                     "tests=pt.topa-int", "--", "-smp", "1,sockets=2,cores=256,maxcpus=512",
                     "-device", "qemu64-x86_64-cpu,socket-id=0,core-id=255,thread-id=0",
                     "-device", "qemu64-x86_64-cpu,socket-id=1,core-id=7,thread-id=0")
    assert outcome.status == 0 and "cpu=2" in outcome.stdout


@pytest.mark.parametrize("entry, options", [(NMI | MASKED, []), (NMI, ["fault=lost-pmi"])])
def test_no_pmi_but_the_status_bit(tmp_path, entry, options):
    reports = harness.run(tmp_path, "pmi", {"lvt": entry}, options=options, smp=2).reports
    assert reports["taken"] == [0] and reports["global"] == [TOPA_PMI, 0]


def test_s3_ends_the_trace_and_resets_the_msrs(tmp_path):
    run = harness.run(tmp_path, "sleep")
    for name, value in {"ctl": 0, "status": 0, "base": 0, "mask": 0x7F}.items():
        assert run.reports[name] == [value] * 3
    assert words(run) == ["enable", "write", "sleep", "wake"] * 2 + ["enable", "write", "disable"]
    assert run.memory(BUFFERS + 4 * PAGE, len(PSB)) == PSB
    assert run.reports["tsc"] == sorted(run.reports["tsc"])


def test_tsc_restart(tmp_path):
    run = harness.run(tmp_path, "sleep", options=["fault=tsc-restart", "fault=firmware-tracing"])
    at_wake = [run.log[number + 1] for number, line in enumerate(run.log) if line == "wake"]
    boot = run.reports["tsc"][0]
    assert len(at_wake) == 2
    assert all(int(line.split()[2].removeprefix("tsc="), 16) < boot for line in at_wake)


def test_firmware_resumes_under_its_faults(tmp_path):
    faults = ["fault=firmware-tracing", "fault=firmware-scribble", "fault=wild-write"]
    run = harness.run(tmp_path, "sleep", options=faults)
    assert run.reports["ctl"] == [0x200D] * 3 and run.reports["base"] == [0xFEF01000] * 3
    assert run.log.count("scribble start=0x7c00 size=0x30") == 2
    assert run.log.count("write cpu=0 start=0x8000a40 size=0x18") == 2
    assert run.memory(0x8000A40, len(PSB)) == PSB


@pytest.mark.parametrize("profile, base", [("skylake", BUFFERS), ("broadwell", 0)])
def test_warm_reset_follows_the_profile(tmp_path, profile, base):
    run = harness.run(tmp_path, "reset", profile=profile)
    assert run.reports["base"] == [0, base] and not run.reports["ctl"][1] & 1
    assert "reset" in words(run) and "wake" not in words(run)


def test_init_keeps_the_trace_running(tmp_path):
    run = harness.run(tmp_path, "init", profile="icelake", smp=2)
    assert run.reports["ctl"] == [0, 0x2005] and words(run) == ["enable", "write", "disable"]
    run.reports["buffer"] = [BUFFERS]
    packets = run.packets()
    reset = packets.index("pip 0")
    assert packets[reset - 1].startswith("fup ")
    assert packets[reset + 1:reset + 5] == ["mode 16", "tip 0000fff0", "fup fff0", "tip 0000"]
    assert [packet for packet in packets[reset:] if packet.startswith("mode")] == [
        "mode 16", "mode 32", "mode 64"]


def test_the_counter_counts_instructions_and_overflows_once(tmp_path):
    laps = 100_000
    reports = harness.run(tmp_path, "counter", {"laps": laps}, options=["counter=on"]).reports
    by_rdmsr, by_rdpmc = reports["count"]
    assert by_rdmsr == by_rdpmc and laps < by_rdmsr < laps + 200  # The rest is the NMI's handler.
    assert reports["global"] == [1] and reports["taken"] == [1]


@pytest.mark.parametrize("option, base", [("c-states=on", BUFFERS), ("fault=idle-loses-state", 0)])
def test_mwait_waits_for_an_interrupt_or_a_store(tmp_path, option, base):
    run = harness.run(tmp_path, "idle", options=[option], smp=2)
    assert run.reports["released"] == [1] and run.reports["c7"] == [0]
    assert run.reports["base"] == [base] and ("lost cpu=0" in run.log) == (not base)


def test_the_log_goes_on_after_s4(tmp_path):
    harness.run(tmp_path, "packets", {"ctl": 0x2004})
    run = harness.run(tmp_path, "packets", {"ctl": 0x2004}, options=["after-s4=on"])
    trace = ["enable", "write", "disable"]
    assert words(run) == [*trace, "sleep", "wake", *trace]
