"""The kexec jump, the shutdown and hibernation."""

import re

import pytest

from support import pc
from support.command import QUICK
from support.resets import (clearing_ram, log_after_reset, overwriting, read_alarm, wipe_alarm,
                            write_alarm)

NO_S3 = ("--", "-global", "PIIX4_PM.disable_s3=1")
HIBERNATE = "tests=suspend.hibernate"
LAST_TWO = "tests=suspend.hibernate,suspend.shutdown"
HOST_AGREES = {"host.emulator-log": "PASS", "host.decode": "PASS"}


@pytest.fixture(scope="module")
def clear_ram(tmp_path_factory):
    return clearing_ram(tmp_path_factory.mktemp("ram"))


@pytest.fixture(scope="module")
def hibernated(ptwake):
    return ptwake(*QUICK, HIBERNATE, "cycles=2")


def address(pattern, outcome):
    return int(re.findall(pattern + "(0x[0-9a-f]+)", outcome.stdout)[-1], 16)


def assert_one_run(outcome, resets):
    assert len(set(re.findall("# ptwake: version=.*", outcome.stdout))) == 1
    assert outcome.stdout.count("# reset: announced") == resets
    assert "Bail out!" not in outcome.stdout


def test_the_paths_that_need_no_s3_pass_when_asked_for_alone(ptwake):
    outcome = ptwake(*QUICK, "tests=suspend.idle,suspend.kexec-jump,suspend.soft-reset", *NO_S3)
    assert outcome.status == 0
    assert set(outcome.verdicts.values()) == {"PASS"}
    assert "this says nothing of S3" in outcome.stdout


def test_without_the_callbacks_the_trace_runs_into_the_image_and_the_copy(ptwake):
    outcome = ptwake(*QUICK, "tests=suspend.kexec-jump,suspend.hibernate", "without=syscore")
    assert outcome.status == 1
    assert "still running in the second image" in outcome.results["suspend.kexec-jump"].reason
    assert "still running as its buffer" in outcome.results["suspend.hibernate"].reason
    assert outcome.verdicts["host.emulator-log"] == "PASS"
    assert_one_run(outcome, resets=0)


def test_a_driver_that_trusts_its_registers_is_caught_after_the_jump_and_the_restore(ptwake):
    outcome = ptwake(*QUICK, "tests=suspend.kexec-jump,suspend.hibernate", "without=invalidate")
    assert outcome.status == 1
    assert "(the decoy)" in outcome.results["suspend.kexec-jump"].reason
    assert re.search(r"after the restore: .*\(the decoy\).* OUTPUT_BASE=0x0 ",
                     outcome.results["suspend.hibernate"].reason)
    assert outcome.verdicts["host.emulator-log"] == "PASS"


def test_a_wrong_first_return_is_reported_with_no_reset(ptwake):
    outcome = ptwake(*QUICK, HIBERNATE, "without=save-offsets")
    assert "after the copy: the trace resumed at" in outcome.results["suspend.hibernate"].reason
    assert_one_run(outcome, resets=0)


def test_without_its_callback_a_shutdown_neither_stops_nor_bars_any_cpu(ptwake):
    outcome = ptwake(*QUICK, "--smp", "3", "tests=suspend.shutdown", "without=shutdown")
    assert outcome.status == 1
    for symptom in ("still running in the second image,", "an AUX sample started the trace again",
                    "enabling the event started the trace again"):
        assert set(re.findall(symptom + r" on cpu (\d)", outcome.stdout)) == {"0", "1", "2"}


def test_the_last_two_of_all_tests_are_hibernation_and_shutdown(ptwake):
    names = [line.split()[0] for line in ptwake("list", "tests").stdout.splitlines()]
    assert names[-2:] == ["suspend.hibernate", "suspend.shutdown"]


def test_a_restored_kernel_judges_both_returns_and_can_hibernate_again(hibernated):
    assert hibernated.status == 0
    assert HOST_AGREES.items() <= hibernated.verdicts.items()
    assert re.findall(r"cycle (\d): after the (\w+): awake again", hibernated.stdout) == [
        ("1", "copy"), ("1", "restore"), ("2", "copy"), ("2", "restore")]
    assert_one_run(hibernated, resets=2)


def test_the_result_says_that_software_reset_the_registers_and_that_this_is_not_s4(hibernated):
    assert re.search(r"registers: at=reset .* base=0x[1-9a-f].*\n(.*\n)*"
                     r"# registers: at=wake cpu=0 ctl=0x0 status=0x0 base=0x0 mask_ptrs=0x7f",
                     hibernated.stdout)
    assert re.search("summary: .* reset values.* not ACPI S4", hibernated.stdout)


def test_hibernation_under_uefi_with_several_cpus_and_all_ram_watched(ptwake):
    outcome = ptwake("run", "--smp", "2", LAST_TWO, "scan=all")
    assert outcome.status == 0
    assert set(outcome.verdicts.values()) == {"PASS"}
    assert "firmware changed memory" not in outcome.stdout
    assert_one_run(outcome, resets=1)


def test_what_an_image_lacks_is_missed(ptwake, hibernated):
    outcome = ptwake(*QUICK, HIBERNATE, "inject=thin-image", "--",
                     *overwriting(address("scanned: the decoy: ", hibernated)))
    assert outcome.status in (1, 3)
    assert "the restore did not bring back" in outcome.stdout
    assert "the trace buffer changed" in outcome.stdout


def test_a_damaged_image_is_not_restored(ptwake, hibernated):
    outcome = ptwake(*QUICK, HIBERNATE, "--",
                     *overwriting(address("image at ", hibernated) + pc.MIB))
    assert outcome.status == 77
    assert outcome.results["suspend.hibernate"] == (
        "SKIP", "firmware changed part of the image in RAM during the reset")
    assert_one_run(outcome, resets=1)


@pytest.mark.parametrize("earlier, options, status", [
    ("suspend.snapshot-topa", (), 0),
    ("suspend.snapshot-topa", NO_S3[1:], 77),
    ("suspend.inactive", (), 1),
])
def test_where_ram_is_cleared_the_run_goes_on_and_keeps_its_standing(ptwake, clear_ram, earlier,
                                                                     options, status):
    outcome = ptwake(*QUICK, f"{LAST_TWO},{earlier}", "without=active-only", "--", *clear_ram,
                     *options)
    assert outcome.status == status
    assert {0: "SKIP on emulation, or a pass if", 1: "FAIL on emulation;",
            77: "SKIP on emulation;"}[status] in outcome.stdout
    assert "firmware cleared RAM" in outcome.results["suspend.hibernate"].reason
    assert outcome.verdicts["suspend.shutdown"] == "PASS"
    assert outcome.verdicts["host.emulator-log"] == "PASS"
    assert_one_run(outcome, resets=1)


def test_the_uefi_loader_goes_on_when_its_record_is_cleared_too(ptwake, clear_ram):
    outcome = ptwake("run", LAST_TWO, "record=on", "--", *clear_ram)
    assert outcome.status == 0
    assert "firmware cleared RAM" in outcome.results["suspend.hibernate"].reason
    assert_one_run(outcome, resets=1)


def test_an_image_is_restored_though_firmware_wipes_the_alarm(tmp_path):
    stick = pc.Stick(tmp_path, HIBERNATE)
    log = log_after_reset(tmp_path, [*pc.BIOS, *stick.plugged()], wipe_alarm)
    assert "\nok 2 suspend.hibernate\n" in log and "KTAP" not in log


def test_a_boot_that_lost_the_image_and_the_options_starts_no_run(tmp_path, clear_ram):
    stick = pc.Stick(tmp_path, HIBERNATE)
    log = log_after_reset(tmp_path, [*pc.BIOS, *stick.plugged(), *clear_ram],
                          lambda _: stick.configure())
    assert re.search(r"Bail out! .* put tests= in ptwake.cfg\n# end: status=3", log)
    assert "KTAP" not in log


@pytest.fixture(scope="module")
def false_mark(tmp_path_factory):
    """For a machine that is held at power-on: the alarm of another, whose run was passing."""
    folder = tmp_path_factory.mktemp("mark")
    alarm = {}
    log_after_reset(folder, [*pc.BIOS, *pc.Stick(folder, f"{HIBERNATE},suspend.idle").plugged()],
                    lambda machine: alarm.update(read_alarm(machine)))

    def plant(machine):
        write_alarm(machine, alarm)
        machine.send("cont")
    return plant


def test_a_mark_alone_is_never_a_pass(tmp_path, ptwake, false_mark):
    stick = pc.Stick(tmp_path, LAST_TWO)
    with pc.switched_on(tmp_path, *pc.BIOS, *stick.plugged(), *pc.COM1, "-S") as machine:
        false_mark(machine)
        log = machine.hear(pc.END)
    assert "# verdict: SKIP on emulation, or a pass if" in log and log.endswith("status=77\n")
    assert ptwake("report", tmp_path / "serial.log").status == 3


def test_the_uefi_loader_takes_no_mark_without_its_variable(tmp_path, false_mark):
    stick = pc.Stick(tmp_path, HIBERNATE)
    with pc.switched_on(tmp_path, *pc.uefi(tmp_path), *stick.plugged(), *pc.COM1, "-S") as machine:
        false_mark(machine)
        assert "KTAP version 1" in machine.hear("# step: ")


def test_a_run_leaves_no_alarm_behind(tmp_path):
    stick = pc.Stick(tmp_path, pc.ONE_SLEEP)
    with pc.switched_on(tmp_path, *pc.BIOS, *stick.plugged(), *pc.COM1) as machine:
        machine.hear(pc.END)
        machine.until(machine.is_halted)
        assert set(read_alarm(machine).values()) == {0}


def test_the_scan_benchmark_times_a_checker_that_can_see(ptwake):
    outcome = ptwake(*QUICK, "--smp", "2", "--mem", "96M", "tests=bench.scan")
    assert outcome.verdicts["bench.scan"] == "PASS"
    assert re.findall(r"^# scan: cpus=(\d) bytes=[1-9]", outcome.stdout, re.MULTILINE) == ["1", "2"]
    blind = ptwake(*QUICK, "--mem", "96M", "tests=bench.scan", "inject=blind")
    assert "missed a changed byte" in blind.results["bench.scan"].reason
