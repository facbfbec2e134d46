"""The real image, on machines that are given the firmware and the habits of real PCs."""

import re

import pytest

from board.arguments import RESET, VIRTUAL_TIME, debug_port, findings, quirks, tables
from support.command import DEADLINE_SECONDS, QUICK, ROOT
from support.notes import lines
from support.tpm import swtpm

BIOS = ("run", "--firmware", "bios")
ONE_TEST = "tests=suspend.pt-off"


def cycles(outcome):
    return lines(outcome, "cycle")


@pytest.fixture
def ssdt(tmp_path):
    return lambda *names: tables(tmp_path, *names)


@pytest.fixture
def said(tmp_path):
    """The lines that those tables have written, as words."""
    return lambda: (tmp_path / "said").read_text().split()


def test_a_laptops_aml_gets_all_that_it_uses(ptwake, ssdt, said):
    outcome = ptwake(*QUICK, "tests=suspend.snapshot-topa", "--", *ssdt("laptop"), *quirks("ec=on"))
    assert outcome.status == 0
    boot = ["_REG=1", "osys=2022", "_PIC=1"]
    sleep = ["_TTS=3", "_PTS=3", f"ec={0x12345678}", f"pci={0x8086}",
             f"pci-unreachable={0xffffffff}", "bus-master=0", f"mmio={0x8086}",
             f"buffer={1 << 20}", "lock-held=1", "lock-dropped=0", "waited=1",
             "_WAK=3", "ec=1003", "ec-events=0", "cmos=2003", "_TTS=0"]
    assert said() == boot + 2 * sleep
    assert "# pci: at boot, turned bus mastering off in 00:03.0" in outcome.stdout
    assert r"# ec: \_SB.PCI0.EC, command port 0x66, data port 0x62" in outcome.stdout
    assert findings(outcome) == [
        "firmware left the HPET in legacy routing, which cuts the RTC's alarm off"]


def test_a_mute_controller_is_an_error_and_no_hang(ptwake, ssdt):
    outcome = ptwake(*QUICK, ONE_TEST, "--", *ssdt("laptop"), *quirks("mute-ec=on"))
    assert outcome.status == 3
    assert r"\_PTS(3) failed with AE_TIME" in outcome.results["suspend.pt-off"].reason
    assert "the embedded controller at port 0x66 does not answer" in findings(outcome)[0]


def test_safe_mode_sleeps_there_and_probes_nothing(ptwake, ssdt, tmp_path):
    words = re.search(r"^Safe mode.*\|(.*)$", (ROOT / "boot/menu.txt").read_text(), re.MULTILINE)[1]
    switches = re.search(r"^disable\s.*any of (.*)$", ptwake("list", "options").stdout,
                         re.MULTILINE)[1]
    assert f"disable={switches.replace(' ', '')}" in words.split()
    outcome = ptwake(*QUICK, ONE_TEST, *words.split(), "--", *ssdt("laptop"),
                     *quirks("mute-ec=on", "bad-bank=on"), *debug_port(0x80, tmp_path / "post"))
    assert outcome.status == 0
    assert findings(outcome) == [r"ACPI: \_PTS failed with AE_NOT_EXIST",
                                 r"ACPI: \_WAK or _SST failed with AE_NOT_EXIST"]
    assert not re.search(r"^# (pci|drives|locks):", outcome.stdout, re.MULTILINE)
    assert not set((tmp_path / "post").read_bytes()) & set(post_codes().values())


def test_a_failed_pts_is_an_error_and_a_failed_wak_a_finding(ptwake, ssdt):
    outcome = ptwake(*QUICK, ONE_TEST, "--", *ssdt("broken"))
    assert outcome.verdicts["suspend.pt-off"] == "ERROR"
    assert "AE_NOT_EXIST; pts=lenient" in outcome.results["suspend.pt-off"].reason
    assert findings(outcome) == [r"ACPI: \_WAK or _SST failed with AE_NOT_EXIST"]


@pytest.mark.parametrize("machine, reason", [
    (("-global", "PIIX4_PM.disable_s3=1"), r'no \\_S3.*set-up, look for "Sleep State"'),
    (quirks("reduced=on"), 'hardware-reduced.*set-up, look for "Sleep State"'),
    (("-machine", "acpi=off"), "no usable ACPI tables"),
], ids=["no-s3", "reduced", "no-acpi"])
def test_a_machine_that_cannot_sleep_is_a_skip_with_advice(ptwake, machine, reason):
    outcome = ptwake(*QUICK, "--", *machine)
    assert outcome.status == 77
    assert re.search(reason, outcome.results["suspend.pt-off"].reason)


def test_the_alarm_rings_in_every_rtc_format_and_across_midnight(ptwake, ssdt, said):
    outcome = ptwake(*BIOS, ONE_TEST, "cycles=4", "sleep=3", "--", *ssdt("midnight"),
                     *quirks("fix-rtc=on"))
    assert outcome.status == 0
    assert "# alarm: the RTC, which has no status bit in PM1" in outcome.stdout
    assert said() == [word for hour in (0, 0, 1, 0x80 | 1)
                      for word in (f"hour={hour}", "armed=0")]
    assert [cycle["wake"] for cycle in cycles(outcome)] == 4 * ["rtc"]
    assert all(3 <= int(cycle["asleep_s"]) < 100 for cycle in cycles(outcome))
    assert "early wake" not in outcome.stdout


def test_each_early_wake_is_named_and_a_soak_counts_only_real_time(ptwake):
    outcome = ptwake(*QUICK, "tests=suspend.soak", "mode=off", "cycles=3", "sleep=3600",
                     "duration=3000")
    assert outcome.status == 0
    assert [cycle["wake"] for cycle in cycles(outcome)] == 3 * ["power-button"]
    assert outcome.stdout.count("# finding: early wake: the alarm was set for 3600 s") == 3


def tad_calls(seconds):
    return ["_DSW=1", f"_STV0={seconds}", f"_STV1={seconds}",
            f"_STV0={0xffffffff}", f"_STV1={0xffffffff}", "_DSW=0"]


def test_the_time_and_alarm_device_wakes_the_machine(ptwake, ssdt, said):
    outcome = ptwake(*BIOS, ONE_TEST, "alarm=tad", "sleep=3", "--", *ssdt("tad"))
    assert outcome.status == 0
    assert said() == tad_calls(3)
    assert cycles(outcome)[0]["wake"] == "tad"


@pytest.mark.parametrize("names, machine, calls", [
    (["tad"], (), []),
    (["tad"], quirks("fix-rtc=on"), tad_calls(105)),
    (["tad", "halted-rtc"], (), tad_calls(100)),
], ids=["good-rtc", "doubtful-rtc", "halted-rtc"])
def test_it_is_used_unasked_only_when_the_rtc_may_fail(ptwake, ssdt, said, names, machine, calls):
    assert ptwake(*QUICK, ONE_TEST, "sleep=100", "--", *ssdt(*names), *machine).status == 0
    assert said() == calls


def test_a_machine_that_nothing_would_wake_stays_awake(ptwake, ssdt):
    outcome = ptwake(*BIOS, ONE_TEST, "--", *ssdt("halted-rtc"))
    assert outcome.verdicts["suspend.pt-off"] == "ERROR"
    assert "the RTC is stopped, so nothing would wake" in outcome.results["suspend.pt-off"].reason


def resumes(folder, version):
    """For each time that firmware asked the TPM for its saved state, whether it had one."""
    startup = {"2.0": "80 01 00 00 00 0C 00 00 01 44 00 01",
               "1.2": "00 C1 00 00 00 0C 00 00 00 99 00 02"}[version]
    traffic = " ".join((folder / "tpm.log").read_text().split())
    return [code == "00 00 00 00" for code in re.findall(
        startup + r" .*?SWTPM_IO_Write: length 10 (?:\w\w ){6}(.{11})", traffic)]


@pytest.mark.parametrize("device, version, name", [
    ("tpm-tis", "2.0", "FIFO"), ("tpm-crb", "2.0", "CRB"), ("tpm-tis", "1.2", "FIFO")])
def test_the_tpm_has_its_state_at_every_wake(ptwake, tmp_path, device, version, name):
    with swtpm(tmp_path, device, version) as tpm:
        outcome = ptwake(*QUICK, ONE_TEST, "cycles=2", "--", *tpm)
    assert outcome.status == 0
    assert f"# tpm: version {version}, {name} at 0xfed400" in outcome.stdout
    assert findings(outcome) == []
    assert resumes(tmp_path, version) == [True, True]
    shutdown_clear = "80 01 00 00 00 0C 00 00 01 45 00 00"
    assert (tmp_path / "tpm.log").read_text().count(shutdown_clear) == (version == "2.0")


def test_without_that_the_tpm_refuses_to_resume(ptwake, tmp_path):
    with swtpm(tmp_path, "tpm-crb", "2.0") as tpm:
        ptwake(*QUICK, ONE_TEST, "disable=tpm", "--", *tpm)
    assert resumes(tmp_path, "2.0") == [False]


def test_a_tsc_that_restarts(ptwake):
    outcome = ptwake(*QUICK, "--fault", "tsc-restart", "--smp", "2", "tests=suspend.soak",
                     "cycles=3", "duration=3000")
    assert outcome.status == 0
    assert findings(outcome) == []
    # A time taken across the restart would be centuries, and would have ended the soak.
    times = re.findall(r"^# timing: .* us=(\d+)", outcome.stdout, re.MULTILINE)
    assert len(cycles(outcome)) == 3
    assert max(map(int, times)) < DEADLINE_SECONDS * 10 ** 6


def test_a_cpu_that_has_no_optional_msr(ptwake):
    outcome = ptwake(*QUICK, "--smp", "2", "--", *quirks("bare-msrs=on"))
    assert outcome.status == 0
    assert "# microcode: 0x0\n" in outcome.stdout
    assert findings(outcome) == []


@pytest.mark.parametrize("option, status, shown", [
    ("disable=tpm", 0, "now cleared"), ("disable=cpuid-limit", 77, "still set")])
def test_limit_cpuid_does_not_hide_pt(ptwake, option, status, shown):
    outcome = ptwake(*QUICK, "--smp", "2", "tests=suspend.snapshot-topa", option,
                     "--", *quirks("msr=1a0:3:400001:400001"))
    assert f"firmware set Limit CPUID, which hides Intel PT; it is {shown}" in outcome.stdout
    assert outcome.status == status
    assert findings(outcome) == []


@pytest.mark.parametrize("fixed", [True, False], ids=["fixed", "in-the-namespace"])
def test_the_power_button_ends_a_run_unless_it_woke_the_machine(ptwake, ssdt, fixed):
    outcome = ptwake(*QUICK, "--cpu", "none", "tests=suspend.pt-off,sched.*", "cycles=1000",
                     "--", *(quirks("press=on") if fixed else ssdt("button")))
    assert outcome.status == 3
    held = len(cycles(outcome))
    assert lines(outcome, "stopped") == [{"by": "power-button", "sleeps": str(held)}]
    assert 2 <= held < 1000 if fixed else held == 3
    assert re.search(rf"power button.* {held} cycles", outcome.results["suspend.pt-off"].reason)
    assert "PASS" not in (verdict for name, verdict in outcome.verdicts.items() if "sched" in name)


def test_after_its_last_wbinvd_a_cpu_writes_only_to_its_stack(ptwake, tmp_path):
    outcome = ptwake(*QUICK, "--smp", "2", "--cpu", "none", ONE_TEST,
                     "--", *quirks(f"caches={tmp_path}/spans"))
    assert outcome.verdicts["suspend.pt-off"] == "PASS"
    boot_cpu, other = ([*map(int, line.split())]
                       for line in (tmp_path / "spans").read_text().splitlines())
    # ACPICA's own WBINVD comes too early, and a stack frame or two is all that may follow ours.
    assert boot_cpu[0] > 4096 > boot_cpu[1]
    assert other[0] > 0 == other[1]


def post_codes():
    rows = re.findall(r"^\| `0x(\w\w)` \| `?([\w -]+)", (ROOT / "docs/lab/machines.md").read_text(),
                      re.MULTILINE)
    return {name.strip(): int(code, 16) for code, name in rows}


def test_port_0x80_shows_the_documented_codes_in_their_order(ptwake, tmp_path):
    outcome = ptwake(*QUICK, "--smp", "2", ONE_TEST, "--", *debug_port(0x80, tmp_path / "post"))
    assert outcome.status == 0
    codes = post_codes()
    phases = re.findall(r'X\(\w+, 0x(\w\w), "(.*)"\)', (ROOT / "kernel/power/phase.h").read_text())
    assert {name: int(code, 16) for code, name in phases}.items() <= codes.items()
    written = (tmp_path / "post").read_bytes()
    sleep = [code for code in codes.values() if 0x20 <= code <= 0x38 and code not in (0x26, 0x27)]
    # The run may be ended before its last code.
    assert bytes([codes["boot"], codes["awake"], *sleep, codes["awake"]]) in written


@pytest.mark.parametrize("option, shown", [
    ("disable=wdat", "# watchdog: TCO, now stopped"), ("disable=tco", RESET)])
def test_the_tco_watchdog(ptwake, ssdt, option, shown):
    outcome = ptwake(*QUICK, "--machine", "q35", "--cpu", "none", ONE_TEST, "sleep=100", option,
                     "--", *VIRTUAL_TIME, "-global", "ICH9-LPC.noreboot=false", *ssdt("tco"))
    assert shown in outcome.stdout + outcome.stderr
    assert outcome.status == (3 if shown == RESET else 0)


@pytest.mark.parametrize("fault, status", [((), 0), (("inject=silent-hang",), 3)])
def test_with_watchdog_it_resets_a_machine_that_hangs_and_no_other(ptwake, ssdt, fault, status):
    outcome = ptwake(*QUICK, "--machine", "q35", "--cpu", "none", ONE_TEST, "sleep=100",
                     "watchdog=3", *fault,
                     "--", *VIRTUAL_TIME, "-global", "ICH9-LPC.noreboot=false",
                     *ssdt("tco"))
    assert "# watchdog: TCO, set to 3 s" in outcome.stdout
    assert (RESET in outcome.stderr, outcome.status) == (bool(fault), status)
