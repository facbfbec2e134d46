"""The comparison across a sleep, and the firmware suite that gives its findings a verdict."""

import json

import pytest

from board import acpi
from board.arguments import quirks, tables
from support.command import QUICK, ptwake
from support.notes import lines
from support.pc import OVMF
from support.tpm import swtpm

SUITE = "tests=firmware.*"
AUDITED = 0x1234
# Each MSR's value at boot and after a wake, and the kind of finding that this must give.
FORGOTTEN = {
    0x3a: (5, 0, "lock"), 0x13c: (1, 0, "lock"), 0x151: (3, 0, "lock"), 0x1f5: (0xc00, 0, "lock"),
    0x2e7: (1, 0, "lock"), 0x4e0: (5, 0, "lock"), 0x982: (3, 0, "lock"),
    0xc80: (1 << 30, 1, "lock"), 0xe2: (0x8007, 7, "lock"), 0x610: (1 << 63, 0, "lock"),
    0x1f2: (0x7b000006, 0, "smrr"), 0x1f3: (0xff800800, 0, "smrr"),
    0x8b: (0xf0 << 32, 0x84 << 32, "microcode"),
    0x1a0: (0x850089, 0x840089, "msr"), 0x1a4: (0xf, 0, "msr"), AUDITED: (7, 8, "msr"),
    **{msr: (0xa, 0x6, "power") for msr in (0xe4, 0x19a, 0x1a2, 0x1aa, 0x1ad, 0x1b0, 0x1fc, 0x601,
                                            0x638, 0x64b, 0x64c)},
}


@pytest.fixture(scope="module")
def forgetful(tmp_path_factory):
    """Two sleeps on a board that does everything wrong."""
    folder = tmp_path_factory.mktemp("forgetful")
    (folder / "fpdt").write_bytes(acpi.fpdt(0x9ff80))
    msrs = [f"msr={msr:x}:3:{before:x}:{after:x}" for msr, (before, after, _) in FORGOTTEN.items()]
    return ptwake(
        *QUICK, "--smp", "2", SUITE, "cycles=2", "sleep=3600", "slow=1", f"audit=msr:{AUDITED:#x}",
        "--", "-device", "pci-testdev,addr=7", *tables(folder, "forgetful"),
        "-acpitable", f"file={folder}/fpdt",
        *quirks(*msrs, "msr=fe:3:d08:d08", "msr=2ff:3:c06:0", "msr=250:2:6:6", "gone=65c",
                "features=40000000", "date=21-01-01", "scribble=50000", "bad-bank=on"))


def found(outcome, subject):
    return [(words["kind"], words.get("cpus"), words.get("before"), words.get("after"))
            for words in lines(outcome, "found") if words["subject"] == subject]


def test_every_test_of_the_suite_can_fail(forgetful):
    verdicts = {name: verdict for name, verdict in forgetful.verdicts.items() if "host" not in name}
    assert verdicts.pop("firmware.sleep") == "PASS"
    assert len(verdicts) == 14 and set(verdicts.values()) == {"FAIL"}
    assert forgetful.status == 1


def test_each_forgotten_msr_is_one_finding_that_names_every_cpu(forgetful):
    for msr, (before, after, kind) in FORGOTTEN.items():
        assert found(forgetful, f"msr:{msr:#x}") == [(kind, "0-1", hex(before), hex(after))]
    assert found(forgetful, "msr:0x65c") == [("power", "0-1", None, None)]
    assert [finding[:2] for finding in found(forgetful, "cpuid:0x1:ecx")] == [("cpuid", "0-1")]
    first, second = (int(cycle["registers_changed"]) for cycle in lines(forgetful, "cycle"))
    assert first == second >= 2 * len(FORGOTTEN)


def test_mtrrs_are_compared_with_the_boot_and_between_cpus_and_then_restored(forgetful):
    assert found(forgetful, "msr:0x2ff") == [("mtrr", "0-1", "0xc06", "0x0")]
    assert found(forgetful, "msr:0x250:between-cpus") == [("mtrr", "1", "0x606060606060606", "0x6")]
    assert forgetful.stdout.count("# mtrr: wrote the values of the boot back on cpus 0-1") == 2


def test_a_lost_device_a_reset_clock_and_machine_checks_are_named(forgetful):
    assert found(forgetful, "pci:00:07.0") == [("devices", None, "0x51b36", "0xffffffff")]
    assert "and 2021-01-01 00:00:0" in forgetful.results["firmware.clock"].reason
    assert "asleep_s" not in lines(forgetful, "cycle")[0]
    assert not found(forgetful, "late") and len(found(forgetful, "early")) == 1
    assert sorted(found(forgetful, "bank:1")) == [
        ("machine-check", cpu, "0x0", status) for cpu in "01"
        for status in ("0x9400000000000135", "0xb200000000000151")]


def test_slow_phases_are_named_and_firmware_gives_its_own_share(forgetful):
    assert lines(forgetful, "fpdt") == 2 * [{"suspend_us": "2000", "resume_us": "2199023255"}]
    assert "in the phase firmware;" in forgetful.results["firmware.slow"].reason
    assert int(next(words["amount"] for words in lines(forgetful, "found")
                    if words["subject"] == "suspend")) >= 1100


def test_a_summary_has_firmwares_times_and_findings_of_every_cycle_and_a_hang_loses_few(tmp_path):
    (tmp_path / "fpdt").write_bytes(acpi.fpdt(0x9ff80))
    outcome = ptwake(*QUICK, "tests=suspend.pt-off", "cycles=53", "timings=summary", "slow=1",
                     "--out", tmp_path / "whole", "--", *tables(tmp_path, "forgetful"),
                     "-acpitable", f"file={tmp_path}/fpdt")
    before, mark, _ = outcome.stdout.partition("# step: cycle 52: awake\n")
    (tmp_path / "hung.log").write_text(before + mark)
    hung = ptwake("report", tmp_path / "hung.log", "--out", tmp_path / "hung")
    assert hung.status == 3 and "last step: cycle 52: awake" in hung.stdout
    for name, count in (("whole", 53), ("hung", 50)):
        [run] = json.loads((tmp_path / name / "results.json").read_text())["runs"]
        assert {each["name"]: (each["us"]["count"], each["us"]["mean"])
                for each in run["tests"][0]["timings"] if each["kind"] == "firmware"} == {
                    "suspend": (count, 2000), "resume": (count, 2199023255)}
        assert [each["count"] for each in run["findings"] if each["kind"] == "acpi"] == [count]


def test_what_is_masked_passes_and_what_is_unknown_is_not_checked():
    outcome = ptwake("run", "--firmware", "bios", "--cpu", "none", SUITE, "scan=low", "slow=3600",
                     "--", *quirks("msr=c80:1:0:80000000", "msr=1a0:1:1:400001"))
    verdicts = outcome.verdicts
    assert verdicts.pop("firmware.wake") != "SKIP"  # a loaded host can make it late
    assert {name: verdict for name, verdict in verdicts.items()
            if verdict != "PASS" and "host" not in name} == {
        "firmware.memory": "FAIL",  # SeaBIOS keeps a stack in page 0
        "firmware.smrr": "SKIP"}
    assert {"kind": "lock", "subject": "chipset"} in lines(outcome, "unchecked")
    assert "Not checked: the locks of the host bridge or chipset" in outcome.stdout


def test_ovmf_closes_its_locks_at_a_wake_and_one_left_open_fails(tmp_path, monkeypatch):
    (tmp_path / "OVMF_CODE_4M.fd").symlink_to(OVMF / "OVMF_CODE_4M.secboot.fd")
    (tmp_path / "OVMF_VARS_4M.fd").symlink_to(OVMF / "OVMF_VARS_4M.fd")
    monkeypatch.setenv("PTWAKE_OVMF", str(tmp_path))
    with swtpm(tmp_path, "tpm-crb", "2.0") as tpm:
        outcome = ptwake("run", "--wake", "now", "tests=firmware.lock", "cycles=2", "scan=low",
                         "--", "-machine", "smm=on", "-global",
                         "driver=cfi.pflash01,property=secure,value=on", *tpm,
                         *quirks("clear=mch:9d:10", "clear=ICH9-LPC:a0:10"))
    smram, smi = "00:00.0:0x9d", "00:1f.0:0xa0"
    assert {smram, smi} <= set(lines(outcome, "locks")[0]["closed"].split(","))
    assert [cycle["registers_changed"] for cycle in lines(outcome, "cycle")] == ["0", "2"]
    assert [(words["subject"], words["cycle"]) for words in lines(outcome, "found")
            if words["kind"] == "lock"] == [(smram, "2"), (smi, "2")]
    assert outcome.verdicts["firmware.lock"] == "FAIL"
