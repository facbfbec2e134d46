"""`ptwake linux` on the small kernels that `make linux-kernels` builds with a fix."""

import pytest

from support.command import ROOT, prove_passes, ptwake

KERNELS = ROOT / "build/linux-kernels"


def test_a_kernel_with_a_fix_is_fixed(tmp_path):
    outcome = ptwake("linux", KERNELS / "fixed", "--out", tmp_path)
    assert outcome.status == 0 and " is FIXED: " in outcome.stderr
    assert set(outcome.verdicts.values()) == {"PASS"} and prove_passes(tmp_path / "results.ktap")


def test_a_fix_that_never_restarts_the_trace_is_not():
    outcome = ptwake("linux", KERNELS / "no-restart")
    assert outcome.status == 3 and "FIXED" not in outcome.stdout
    for name in ("linux.single-range", "linux.topa", "linux.normal"):
        assert outcome.results[name] == ("ERROR", "the trace did not go on after the wake")


@pytest.mark.parametrize("flags, cause", [
    (["--fault", "wild-write"], "the trace wrote outside its buffer, at 0x8000a40"),
    (["--fault", "drop-packets"], "the control linux.single-range-awake did not pass"),
    (["--append", "pt_flaw=snapshot-only"], "linux.normal # ERROR the trace did not go on"),
    (["--append", "pt_flaw=rewind"], "linux.topa # ERROR the trace stopped at OUTPUT_BASE="),
    (["--append", "pt_flaw=empty-samples"], "linux.topa # ERROR no AUX sample with trace in it"),
    (["--append", "acpi=off"], "it needs CONFIG_ACPI"),
    (["--append", "8250.nr_uarts=1"], "it needs CONFIG_SERIAL_8250_RUNTIME_UARTS=2"),
    (["--append", "noinitrd rdinit=/absent"], "it needs CONFIG_BLK_DEV_INITRD"),
])
def test_anything_else_is_not_judged(flags, cause):
    outcome = ptwake("linux", "--bisect", KERNELS / "fixed", *flags)
    assert outcome.status == 125 and cause in outcome.stdout
