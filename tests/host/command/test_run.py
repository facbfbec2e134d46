"""`ptwake run` against a mock QEMU: what it prints, how it ends, and what it leaves."""

import signal
import subprocess
import time

import pytest

from ptwake_host import cli
from ptwake_host.log.ktap import Note
from ptwake_host.reports import folder
from ptwake_host.vm import silence
from ptwake_host.vm.qemu import RESETS_PER_REBOOT
from ptwake_host.vm.watch import Reboots
from support.command import PTWAKE, is_running, prove_passes, ptwake

START = ["KTAP version 1", "1..2", "# step: suspend.a: cycle 1: entering S3"]
WINDOW = "# window: test=suspend.a wake=1 from=0x10 to=0x20 buffer=0x5000+0x100 stray=none traced=1"
REST = [WINDOW, "ok 1 suspend.a", "ok 2 suspend.b # SKIP not here", "# summary: All is well.",
        "# platform: emulation", "# end: status=0"]
WRITES = ("ptemu-log version=1 cpu=skylake\nsleep\nwake\nenable cpu=0 tsc=0x18\n"
          "write cpu=0 start=0x5000 size=0x80\n")


def serial(*lines):
    return ["serial", "".join(line + "\r\n" for line in lines)]


GOOD = [["log", WRITES], serial(*START, *REST)]


def test_a_noisy_port_gives_clean_ktap_and_a_summary(mocks, tmp_path):
    outcome = mocks.run([["log", WRITES], ["serial", "\x1b[2J\x1b[=3hBdsDxe: loading\r\n\xffBoot"],
                         serial(*START), ["event", "SUSPEND"], ["event", "WAKEUP"],
                         ["serial", "\x00\xfe\x1b[0mfirmware\r\nS3"], serial(*REST)],
                        "--out", tmp_path / "a, b/c")
    assert outcome.status == 0
    assert outcome.stdout.splitlines() == [
        "KTAP version 1", "1..4", START[2], *REST[:-1], "ok 3 host.emulator-log",
        "ok 4 host.decode # SKIP the log holds no trace", REST[-1]]
    for words in ("All is well.", "Verdict: PASS", "nothing about any real machine"):
        assert words in outcome.stderr
    assert (tmp_path / "a, b/c/results.ktap").read_text() == outcome.stdout
    assert (tmp_path / "a, b/c/emulator.log").read_text() == WRITES
    assert b"BdsDxe" in (tmp_path / "a, b/c/serial.log").read_bytes()
    assert prove_passes(tmp_path / "a, b/c/results.ktap")
    assert not is_running(mocks.seen["pid"])


def test_brief_prints_a_line_for_each_test_and_saves_the_ktap(mocks, tmp_path):
    outcome = mocks.run(GOOD, "--brief", "--out", tmp_path)
    lines = outcome.stdout.splitlines()
    assert outcome.status == 0 and lines[:5] == [
        "PASS  suspend.a", "SKIP  suspend.b", "PASS  host.emulator-log", "SKIP  host.decode", ""]
    assert "Verdict: PASS" in outcome.stdout and lines[-1] == f"Report: {tmp_path}/report.html"
    assert "# " not in outcome.stdout and "suspend.a" not in outcome.stderr
    assert prove_passes(tmp_path / "results.ktap")


@pytest.mark.parametrize("missing", ["mock qemu", "build, with a comma/ptwake.img"])
def test_a_run_that_cannot_start_leaves_no_old_verdict(mocks, tmp_path, missing):
    out = tmp_path / "out"
    assert mocks.run(GOOD, "--out", out).status == 0
    saved = sorted(out.iterdir())
    assert mocks.run(GOOD, "--out", out, "bogus=1").status == 2 and sorted(out.iterdir()) == saved
    (tmp_path / missing).unlink()
    assert mocks.run(GOOD, "--out", out).status == 3 and list(out.iterdir()) == []


def test_only_what_ptwake_wrote_is_replaced(mocks, tmp_path):
    out, log = tmp_path / "out", tmp_path / "a.log"
    mine = ["trace-mine.pt", "merged-runs/mine/results.ktap", "merged-runs/0002/notes.txt"]
    ours = ["trace-0001-suspend.a-cpu0.pt", "merged-runs/0001/results.ktap",
            "merged-runs/0001/trace-0001-suspend.a-cpu0.pt", "merged-runs/0002/results.ktap"]
    log.write_text("\n".join([*START, *REST, ""]))
    for words in (["report", log], mocks.words(GOOD)):
        for path in (out / name for name in mine + ours):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        assert ptwake(*words, "--out", out).status == 0
        assert [name for name in mine + ours if (out / name).exists()] == mine
        assert not (out / "merged-runs/0001").exists()


@pytest.mark.parametrize("name", ["serial.log", "results.ktap", "emulator.log", "report.html"])
def test_a_full_disk_is_an_error_to_every_reader(mocks, tmp_path, name):
    out = tmp_path / "out"
    outcome = mocks.run([["full disk", str(out / name)], *GOOD], "--out", out)
    said = f"cannot save the results in {out}: No space left on device"
    assert outcome.status == 3 and said in outcome.stderr and "Verdict: PASS" not in outcome.stderr
    assert outcome.stdout.endswith("# end: status=3\n") and "ERROR" in outcome.verdicts.values()
    assert not (out / "results.json").exists() and not (out / "junit.xml").exists()
    assert name == "results.ktap" or (out / "results.ktap").read_text() == outcome.stdout


def test_flags_and_options_reach_qemu(mocks):
    mocks.run(GOOD, "cycles=3", "--cpu", "broadwell", "tests=a.*", "--fault", "overrun", "--slack",
              "--firmware", "bios", "--smp", "2", "--mem", "1G", "sleep=9", "--", "-name", "x")
    line = " ".join(mocks.seen["arguments"])
    for part in ("build,, with a comma/ptemu.so,cpu=broadwell,fault=overrun,slack=on,log=",
                 "-machine pc -smp 2 -m 1G", "PIIX4_PM.disable_s3=0", "model-id=broadwell"):
        assert part in line
    assert line.endswith("-name x") and "pflash" not in line
    assert mocks.seen["config"].splitlines()[1:] == [
        "sleep=2", "awake=0", "menu=0", "record=off", "cycles=3", "tests=a.*", "sleep=9"]


def test_a_given_image_keeps_its_options_and_is_not_changed(mocks, tmp_path):
    image = tmp_path / "my image,@@1.img"
    assert ptwake("image", "sleep=7", "-o", image).status == 0
    before = image.read_bytes()
    assert mocks.run(GOOD, "--image", image, "cycles=2").status == 0
    assert mocks.seen["config"].splitlines()[1:] == ["sleep=7", "cycles=2"]
    assert image.read_bytes() == before


def test_wake_now_wakes_a_suspended_machine(mocks):
    script = [GOOD[0], serial(*START), ["event", "SUSPEND"], ["await", "system_wakeup"],
              serial(*REST)]
    assert mocks.run(script, "--wake", "now").status == 0
    assert mocks.run(script, "--wake", "rtc", "--timeout", "1").status == 3


def test_after_s4_a_new_qemu_goes_on_with_the_same_stick(mocks, tmp_path):
    script = [["next time", [serial(*REST)]], GOOD[0], serial(*START, "# options: sleep=0"),
              ["event", "SUSPEND_DISK"], ["exit", 0]]
    assert mocks.run(script, "state=s4", "--out", tmp_path).status == 0
    assert ",after-s4=on" in " ".join(mocks.seen["arguments"])
    assert mocks.seen["config"].endswith("record=on\nstate=s4\n")
    assert (tmp_path / "serial.log").read_text().split("\n")[:2] == START[:2]


@pytest.mark.parametrize("ending", [["event", "RESET"], ["exit", 0]])
def test_what_follows_the_last_line_is_no_crash(mocks, ending):
    assert mocks.run([*GOOD, ending]).status == 0


@pytest.mark.parametrize("firmware, resets, status", [
    ("uefi", 1, 0), ("uefi", 2, 3), ("bios", 1, 0), ("bios", 200, 0)])
def test_an_announcement_allows_one_reboot(mocks, firmware, resets, status):
    script = [GOOD[0], serial(*START, "# reset: announced"), *[["event", "RESET"]] * resets,
              *([["pause", 0.2], serial("SeaBIOS", *REST)] if status == 0 else [])]
    outcome = mocks.run(script, "--firmware", firmware)
    assert outcome.status == status
    assert ("reset unannounced" in outcome.stderr) == (status == 3)


def test_a_reboot_ends_at_the_kernels_next_line():
    announcement, line = Note("# reset: announced", "reset", "announced"), Note("# awake")
    reboots = Reboots(RESETS_PER_REBOOT["bios"])
    assert reboots.were_announced(0, [announcement])
    assert reboots.were_announced(40, [line])
    assert reboots.were_announced(1, [])  # made before that line, and read after it
    assert not reboots.were_announced(1, [])


@pytest.mark.parametrize("ending, words", [
    (["event", "RESET"], "reset unannounced"),
    (["exit", 0], "switched off"),
    (["signal", int(signal.SIGKILL)], "QEMU died (Killed)"),
    (serial("# panic: #PF", "Bail out! #PF", "# end: status=3"), "gave up: #PF"),
    (serial("# end: status=0"), "0 of 2 results"),
])
def test_a_broken_run_is_an_error_at_its_last_step(mocks, tmp_path, ending, words):
    outcome = mocks.run([serial(*START), ending], "--out", tmp_path)
    assert outcome.status == 3
    assert outcome.verdicts == {"suspend.a": "ERROR"}
    assert words in outcome.stderr
    assert "last step: suspend.a: cycle 1: entering S3" in outcome.stderr
    assert not prove_passes(tmp_path / "results.ktap")


def test_timeout_bounds_a_run_that_keeps_printing(mocks):
    outcome = mocks.run([serial(*START), *[serial("# busy"), ["pause", 0.1]] * 900],
                        "--timeout", "1")
    assert outcome.status == 3 and "--timeout of 1 s" in outcome.stderr


@pytest.fixture
def run_impatiently(mocks, monkeypatch):
    monkeypatch.setattr(silence, "WAITS", {"sleep": 0, "awake": 0, "deadline": 1})
    monkeypatch.setattr(silence, "GRACE_SECONDS", 0)
    monkeypatch.setattr(cli.signals, "catch", lambda: None)
    return lambda script: cli.main(mocks.words(script))


def test_silence_is_a_hang_though_firmware_chatters(run_impatiently, capfd):
    assert run_impatiently([serial("PXE"), ["pause", 0.1]] * 900) == 3
    assert "silent for 1 s; the kernel never started" in capfd.readouterr().err


@pytest.mark.parametrize("step", ["prepare", "write_reports"])
def test_an_unexpected_exception_is_no_failed_test(mocks, monkeypatch, capfd, tmp_path, step):
    monkeypatch.setattr(cli.signals, "catch", lambda: None)
    monkeypatch.setattr(folder, step, lambda *_: 1 / 0)
    assert cli.main(mocks.words(GOOD, "--out", tmp_path)) == 3
    printed, said = capfd.readouterr()
    assert "ZeroDivisionError" in said and "status=0" not in printed


def test_a_long_sleep_is_no_hang(run_impatiently, monkeypatch):
    monkeypatch.setitem(silence.WAITS, "deadline", 2)
    assert run_impatiently([GOOD[0], serial(*START, "# options: sleep=60"), ["pause", 2.5],
                            serial(*REST)]) == 0


@pytest.mark.parametrize("options, limit", [
    ("", 155), ("tests=x-sleep=1 sleep=2 awake=600", 1332), ("deadline=0", float("inf")),
    ('label="a deadline=0 b"', 155)])
def test_the_silence_limit_follows_the_kernels_options(options, limit):
    assert silence.limit(options) == limit


@pytest.mark.parametrize("message, said", [
    ("ptemu: QEMU 7.2 and 10.0 only", "ptemu: QEMU 7.2 and 10.0 only"),
    ("qemu: -plugin x: plugin interface not enabled in this build", "7.2, 10.0 or 11.1")])
def test_a_qemu_that_cannot_run_the_emulator_gets_the_reason(mocks, message, said):
    outcome = mocks.run([["stderr", message], ["stderr", "noise"], ["exit", 1]])
    assert outcome.status == 3 and said in outcome.stderr
    assert outcome.verdicts == {"host.run": "ERROR"}


def test_the_emulators_warning_is_shown(mocks):
    outcome = mocks.run([["stderr", "ptemu: warning: untried"], ["stderr", "noise"], *GOOD])
    assert outcome.status == 0 and "untried" in outcome.stderr and "noise" not in outcome.stderr


def test_the_kernel_may_refuse_its_options(mocks):
    outcome = mocks.run([serial("KTAP version 1", "1..0", "# usage: no x", "Bail out! no x",
                                "# end: status=2")])
    assert outcome.status == 2 and "no x" in outcome.stderr


def test_a_passing_host_check_leaves_77_alone(mocks):
    outcome = mocks.run([GOOD[0], serial(*START, *REST[:-1], "# end: status=77")])
    assert outcome.verdicts["host.emulator-log"] == "PASS"
    assert outcome.status == 77


def test_a_failing_host_check_fails_a_run_that_the_kernel_passed(mocks):
    outcome = mocks.run([["log", WRITES + "write cpu=0 start=0x0 size=0x10\n"], GOOD[1]])
    assert outcome.status == 1
    assert outcome.stdout.endswith("# end: status=1\n")
    assert "a check on the host contradicts it" in outcome.stderr
    assert "0x0+0x10" in outcome.results["host.emulator-log"].reason


def test_without_pt_no_emulator_is_loaded(mocks):
    outcome = mocks.run(GOOD, "--cpu", "none")
    assert "-plugin" not in mocks.seen["arguments"]
    assert outcome.verdicts["host.emulator-log"] == "SKIP"


@pytest.mark.parametrize("how", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL", "SIGPIPE"])
def test_nothing_is_left_behind(mocks, how):
    number = signal.Signals[how]
    words = mocks.words([serial(*START)])
    with subprocess.Popen(["env", "--default-signal", *PTWAKE, *words], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True) as process:
        # These arrive while QEMU still runs, so the log is streamed.
        assert [process.stdout.readline() for _ in START][-1] == START[-1] + "\n"
        if number == signal.SIGPIPE:
            process.stdout.close()
        else:
            process.send_signal(number)
        assert process.wait(60) == -number
        assert "Traceback" not in process.stderr.read()
        if number not in (signal.SIGKILL, signal.SIGPIPE):
            assert f"Bail out! the run was interrupted by {how}" in process.stdout.read()
    deadline = time.monotonic() + 60
    while is_running(mocks.seen["pid"]):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    assert list(mocks.temporary.iterdir()) == []
