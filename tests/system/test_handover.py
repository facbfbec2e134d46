"""The kexec jump, the shutdown and hibernation."""

import re

import pytest

BIOS = ("run", "--firmware", "bios", "--wake", "now")
NO_S3 = ("--", "-global", "PIIX4_PM.disable_s3=1")
HIBERNATE = "tests=suspend.hibernate"
LAST_TWO = "tests=suspend.hibernate,suspend.shutdown"
HOST_AGREES = {"host.emulator-log": "PASS", "host.decode": "PASS"}
MIB = 1 << 20


def at_each_reset(what):
    """QEMU's loader device writes to RAM at every reset, as firmware might."""
    return "-device", f"loader,{what}"


def overwrite(address):
    return at_each_reset(f"addr={address:#x},data=0x0123456789abcdef,data-len=8")


@pytest.fixture(scope="module")
def clear_ram(tmp_path_factory):
    """The middle half of it, which holds the image and the record."""
    zeros = tmp_path_factory.mktemp("ram") / "zeros"
    with zeros.open("wb") as file:
        file.truncate(128 * MIB)
    return at_each_reset(f"file={zeros},addr={64 * MIB:#x},force-raw=on")


@pytest.fixture(scope="module")
def hibernated(ptwake):
    return ptwake(*BIOS, HIBERNATE, "cycles=2")


def address(pattern, outcome):
    return int(re.findall(pattern + "(0x[0-9a-f]+)", outcome.stdout)[-1], 16)


def assert_one_run(outcome, resets):
    assert outcome.stdout.count("# ptwake: version=") == 1
    assert outcome.stdout.count("# reset: announced") == resets
    assert "Bail out!" not in outcome.stdout


def test_the_paths_that_need_no_s3_pass_when_asked_for_alone(ptwake):
    outcome = ptwake(*BIOS, "tests=suspend.idle,suspend.kexec-jump,suspend.soft-reset", *NO_S3)
    assert outcome.status == 0
    assert set(outcome.verdicts.values()) == {"PASS"}


def test_a_kexec_jump_is_no_s3_pass(ptwake):
    outcome = ptwake(*BIOS, "tests=suspend.kexec-jump,suspend.snapshot-topa", *NO_S3)
    assert outcome.status == 77
    assert outcome.verdicts["suspend.kexec-jump"] == "PASS"


def test_without_the_callbacks_the_trace_runs_into_the_image_and_the_snapshot(ptwake):
    outcome = ptwake(*BIOS, "tests=suspend.kexec-jump,suspend.hibernate", "without=syscore")
    assert outcome.status == 1
    assert "still running in the second image" in outcome.results["suspend.kexec-jump"].reason
    assert "still running as its buffer" in outcome.results["suspend.hibernate"].reason
    assert outcome.verdicts["host.emulator-log"] == "PASS"
    assert_one_run(outcome, resets=0)


def test_a_driver_that_trusts_its_registers_is_caught_after_the_jump_and_the_restore(ptwake):
    outcome = ptwake(*BIOS, "tests=suspend.kexec-jump,suspend.hibernate", "without=invalidate")
    assert outcome.status == 1
    assert "(the decoy)" in outcome.results["suspend.kexec-jump"].reason
    assert re.search(r"after the restore: .*\(the decoy\).* OUTPUT_BASE=0x0 ",
                     outcome.results["suspend.hibernate"].reason)
    assert outcome.verdicts["host.emulator-log"] == "PASS"


def test_a_wrong_first_return_is_reported_with_no_reset(ptwake):
    outcome = ptwake(*BIOS, HIBERNATE, "without=save-offsets")
    assert "after the snapshot: the trace resumed at" in outcome.results["suspend.hibernate"].reason
    assert_one_run(outcome, resets=0)


def test_without_its_callback_a_shutdown_neither_stops_nor_bars_any_cpu(ptwake):
    outcome = ptwake(*BIOS, "--smp", "3", "tests=suspend.shutdown", "without=shutdown")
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
        ("1", "snapshot"), ("1", "restore"), ("2", "snapshot"), ("2", "restore")]
    assert_one_run(hibernated, resets=2)


def test_the_result_says_that_software_reset_the_registers_and_that_this_is_not_s4(hibernated):
    assert re.search(r"registers: at=reset .* base=0x[1-9a-f].*\n(.*\n)*"
                     r"# registers: at=wake cpu=0 ctl=0x0 status=0x0 base=0x0 mask_ptrs=0x7f",
                     hibernated.stdout)
    assert re.search("summary: .* reset values.* not ACPI S4", hibernated.stdout)


def test_hibernation_under_uefi_with_a_record_several_cpus_and_all_ram_watched(ptwake):
    outcome = ptwake("run", "--smp", "2", LAST_TWO, "record=on", "scan=all")
    assert outcome.status == 0
    assert set(outcome.verdicts.values()) == {"PASS"}
    assert "firmware changed memory" not in outcome.stdout
    assert_one_run(outcome, resets=1)


def test_what_an_image_lacks_is_missed(ptwake, hibernated):
    outcome = ptwake(*BIOS, HIBERNATE, "inject=thin-image", "--",
                     *overwrite(address("scanned: the decoy: ", hibernated)))
    assert outcome.status in (1, 3)
    assert "the restore did not bring back" in outcome.stdout
    assert "the trace buffer changed" in outcome.stdout


def test_a_damaged_image_is_not_restored(ptwake, hibernated):
    outcome = ptwake(*BIOS, HIBERNATE, "--", *overwrite(address("image at ", hibernated) + MIB))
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
    outcome = ptwake(*BIOS, f"{LAST_TWO},{earlier}", "without=active-only", "--", *clear_ram,
                     *options)
    assert outcome.status == status
    word = {0: "PASS", 1: "FAIL", 77: "SKIP"}[status]
    assert f"# verdict: {word} on emulation; the counts were lost" in outcome.stdout
    assert "firmware cleared RAM" in outcome.results["suspend.hibernate"].reason
    assert outcome.verdicts["suspend.shutdown"] == "PASS"
    assert outcome.verdicts["host.emulator-log"] == "PASS"
    assert_one_run(outcome, resets=1)


def test_the_uefi_loader_goes_on_when_its_record_is_cleared_too(ptwake, clear_ram):
    outcome = ptwake("run", LAST_TWO, "record=on", "--", *clear_ram)
    assert outcome.status == 0
    assert "firmware cleared RAM" in outcome.results["suspend.hibernate"].reason
    assert_one_run(outcome, resets=1)
