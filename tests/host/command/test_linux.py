"""`ptwake linux` with no Linux: its judgement of each kind of evidence, and its bad input."""

import pytest

from ptwake_host.linux.judge import CASES, Witness, judge
from support.command import ptwake

CASE = {case.name.removeprefix("linux."): case for case in CASES}
CLEAN, DIRTY = bytes(64), b"\x02\x82" * 8 + bytes(48)
ANSWER = {"made": "100", "decoded": "100", "samples": "3", "error": ""}
AT_0 = "write cpu=0 start=0x0 size=0x20"


def enable(offset, ctl=0x2109):
    return f"enable cpu=0 ctl={ctl:#x} base=0x9000 mask={offset << 32 | 0xff:#x}"


def sleep_at(offset):
    return [*LAP, f"disable cpu=0 base=0x9000 mask={offset << 32 | 0xff:#x}", "sleep", "wake"]


LAP = [enable(0), "write cpu=0 start=0x100000 size=0x3000",
       "write cpu=0 start=0x500000 size=0x1000"]
SLEEP, MORE = sleep_at(0x700), "write cpu=0 start=0x500700 size=0x100"
GOES_ON = [*SLEEP, enable(0x700), MORE, enable(0x800)]


@pytest.mark.parametrize("case, page_0, log, answer, expected", [
    ("topa", CLEAN, GOES_ON, {}, "PASS "),
    ("topa-awake", CLEAN, LAP, {}, "PASS "),
    ("per-thread", CLEAN, GOES_ON, {"samples": "0"}, "PASS "),
    ("sleep-alone", CLEAN, ["sleep", "wake"], {}, "PASS "),
    ("topa", DIRTY, [*SLEEP, AT_0], {}, "FAIL after the wake, the trace overwrote 16 bytes"),
    ("topa", DIRTY, [*SLEEP, AT_0], "the kernel crashed", "FAIL "),
    ("topa", CLEAN, GOES_ON, "the kernel crashed", "ERROR the kernel crashed"),
    ("topa", DIRTY, GOES_ON, {}, "ERROR 16 bytes of page 0 changed, and the emulator's log has no"),
    ("topa", CLEAN, [*GOES_ON, AT_0], {}, "ERROR 0 bytes of page 0 changed"),
    ("topa-awake", DIRTY, [*LAP, AT_0], {}, "ERROR 16 bytes of page 0 changed"),
    ("topa", CLEAN, LAP, {}, "ERROR the emulator saw 0 wakes"),
    ("topa", CLEAN, [*GOES_ON, "error cpu=0 reason=reserved-bit"], {}, "ERROR the CPU stopped"),
    ("single-range", CLEAN, GOES_ON, {}, "ERROR the trace covered 16384 bytes"),
    ("topa", CLEAN, [*GOES_ON, enable(0, 0x2009)], {}, "ERROR the kernel did not use ToPA"),
    ("topa", CLEAN, [*SLEEP, "write cpu=0 start=0x102ff0 size=0x11"], {},
     "ERROR after the wake, the trace wrote outside its buffer, at 0x103000"),
    ("topa", CLEAN, GOES_ON, {"samples": "0"}, "ERROR no AUX sample"),
    ("topa", CLEAN, SLEEP, {}, "ERROR the trace did not go on"),
    ("normal", CLEAN, GOES_ON, {"samples": "0"}, "PASS "),
    ("normal", CLEAN, [*sleep_at(0xe00), enable(0), MORE], {}, "PASS "),
    ("normal", CLEAN, [*sleep_at(0xdff), enable(0), MORE], {}, "ERROR the trace stopped at"),
    ("topa", CLEAN, [*SLEEP, enable(0x6ff), MORE], {}, "ERROR the trace stopped at"),
    ("topa", CLEAN, [*LAP, "sleep", "wake", enable(0), MORE], {}, "ERROR the trace was not stop"),
    ("topa", CLEAN, GOES_ON, {"error": "bad packet"}, "ERROR the trace does not decode"),
    ("topa", CLEAN, GOES_ON, {"decoded": "99"}, "ERROR the trace shows 99 of the 100 calls"),
])
def test_only_whole_evidence_passes(case, page_0, log, answer, expected):
    result = judge(CASE[case], page_0, Witness.read(log),
                   answer if isinstance(answer, str) else ANSWER | answer)
    assert f"{result.verdict.value} {result.reason}".startswith(expected)


def header(load_flags):
    return bytes(0x202) + b"HdrS" + bytes(0x30) + bytes([load_flags])


@pytest.mark.parametrize("content, status, message", [
    (None, 2, "is not a file"),
    (b"\x7fELF" + bytes(4096), 2, "is not a bzImage"),
    (header(0), 3, "CONFIG_64BIT"),
    (header(1), 3, "QEMU ended with status 1"),
])
def test_a_bad_kernel_is_named_and_never_counts_in_a_bisection(tmp_path, content, status, message):
    path = tmp_path / "bzImage"
    if content:
        path.write_bytes(content)
    outcome = ptwake("linux", path)
    assert outcome.status == status and message in outcome.stderr
    assert ptwake("linux", "--bisect", path).status == 125


def test_the_emulators_warning_is_shown_and_hides_no_advice(tmp_path):
    (tmp_path / "bzImage").write_bytes(header(1))
    qemu = tmp_path / "qemu"
    qemu.write_text("#!/bin/sh\necho 'ptemu: warning: untried' >&2\n")
    qemu.chmod(0o755)
    outcome = ptwake("linux", "--qemu", qemu, tmp_path / "bzImage")
    assert outcome.status == 3 and "ptwake: ptemu: warning: untried" in outcome.stderr
    assert "it needs CONFIG_PRINTK" in outcome.stderr
