"""`ptwake linux` on Debian's kernel, which has no fix."""

import json

from support.command import prove_passes, ptwake


def test_debians_kernel_is_affected(tmp_path):
    outcome = ptwake("linux", "--out", tmp_path)
    assert outcome.status == 1 and " is AFFECTED: " in outcome.stderr
    assert list(outcome.verdicts.values()) == ["PASS"] * 6 + ["FAIL"] * 3 + ["ERROR"]
    assert outcome.results["linux.normal"].reason == "the trace did not go on after the wake"
    assert "#   00000000: 02 82 02 82" in outcome.stdout
    assert json.loads((tmp_path / "results.json").read_text())["status"] == 1
    assert "02 82 02 82" in (tmp_path / "report.html").read_text()
    assert not prove_passes(tmp_path / "results.ktap")
