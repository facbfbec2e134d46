"""The host command with the real QEMU and kernel: how a run ends, and what it leaves behind."""

import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ptwake_host.vm import silence
from support.command import PTWAKE, QUICK, children, is_running, kunit_passes, prove_passes
from support.pc import ONE_SLEEP


@pytest.mark.parametrize("words, status, said", [
    ([], 0, "Verdict: PASS"),
    (["--cpu", "none"], 77, "Verdict: SKIPPED"),
    (["without=syscore"], 1, "Verdict: FAIL"),
    (["--fault", "wild-write"], 1, "FAIL host.emulator-log"),
    (["inject=triple-fault"], 3, "triple fault or with nothing to boot; last step: suspend.pt-off"),
    (["inject=bad-pointer"], 3, "the kernel gave up: page fault"),
    (["inject=silent-hang", "--timeout", "3"], 3, "--timeout of 3 s is over"),
    (["--firmware", "uefi", "--mem", "64M"], 3, "out of memory"),
    (["--", "-device", "no-such-device"], 3, "'no-such-device' is not a valid device"),
], ids=["pass", "skip", "fail", "host check", "triple fault", "panic", "hang", "64M",
        "QEMU refuses"])
def test_kunit_and_prove_agree_with_the_exit_status(ptwake, kunit_py, tmp_path, words, status,
                                                    said):
    outcome = ptwake(*QUICK, "--out", tmp_path, *words)
    assert outcome.status == status and said in outcome.stderr
    log = tmp_path / "results.ktap"
    assert log.read_text() == outcome.stdout
    assert kunit_passes(kunit_py, log) == prove_passes(log) == (status in (0, 77))


def test_runs_at_once_keep_their_own_options_and_logs(ptwake):
    def run(cycles):
        return ptwake(*QUICK, ONE_SLEEP, f"cycles={cycles}")

    with ThreadPoolExecutor() as pool:
        outcomes = list(pool.map(run, (1, 2, 3)))
    assert [outcome.stdout.count("# window:") for outcome in outcomes] == [1, 2, 3]
    assert [outcome.verdicts["host.emulator-log"] for outcome in outcomes] == ["PASS"] * 3


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_run_ended_in_its_sleep_leaves_nothing_behind(tmp_path, number):
    command = ["env", "--default-signal", f"TMPDIR={tmp_path}", *PTWAKE, "run", "--firmware",
               "bios", "--timeout", "120", ONE_SLEEP, "sleep=600"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert any("entering S3" in line for line in process.stdout)
        [qemu] = children(process.pid)
        process.send_signal(number)
        assert process.wait() == -number
    give_up = time.monotonic() + 60
    while is_running(qemu) and time.monotonic() < give_up:
        time.sleep(0.02)
    assert not is_running(qemu)
    assert list(tmp_path.iterdir()) == []


def test_an_image_boots_with_its_options_from_an_awkward_path(ptwake, tmp_path):
    image = tmp_path / "my stick, v2.img"
    assert ptwake("image", ONE_SLEEP, "cycles=9", "awake=0", "-o", image).status == 0
    outcome = ptwake(*QUICK, "--image", image, "cycles=2")
    assert outcome.verdicts == {"suspend.pt-off": "PASS", "host.emulator-log": "PASS",
                                "host.decode": "SKIP"}
    assert outcome.stdout.count("# window:") == 2


def test_the_silence_limit_knows_the_kernels_defaults(ptwake):
    defaults = re.findall(r"^(\S+) .*\(default (\d+)\)$", ptwake("list", "options").stdout, re.M)
    assert silence.WAITS == {name: int(value) for name, value in defaults if name in silence.WAITS}
