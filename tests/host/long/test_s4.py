"""The main job in S4, and the safeguards that it needs."""

import pytest

from support.command import ptwake
from support.s4 import QUICK_S4, Bench

RUN = ("run", "--wake", "now", "state=s4")
LONG = 1200


@pytest.mark.parametrize("cpus", ["1", "4"])
def test_the_main_job_passes(cpus):
    outcome = ptwake(*RUN, "--smp", cpus, deadline=LONG)
    assert outcome.status == 0 and set(outcome.verdicts.values()) == {"PASS"}
    assert "overwrote physical page 0" in outcome.stdout and "6 sleeps in S4" in outcome.stderr


@pytest.mark.parametrize("fault", [
    ("without=syscore",), ("without=save-offsets",), ("without=reconfigure",),
    ("without=invalidate",), ("--fault", "ignore-base-write")], ids=lambda words: words[-1])
def test_a_broken_driver_or_cpu_fails(fault):
    assert ptwake(*RUN, *QUICK_S4, "tests=suspend.snapshot-topa", *fault).status == 1


def test_a_fresh_stick_goes_from_the_menu_to_a_saved_pass_with_no_s3_and_no_serial_port(tmp_path):
    def choose(pc):
        pc.until_shown("No S3?")
        pc.press("7")
        pc.until_off()

    def until_off_or_verdict(pc):
        pc.until(lambda: pc.state == "shutdown" or "Saved on the stick" in pc.screen_text())
        pages.append(pc.state != "shutdown" and pc.screen_text())

    bench, pages = Bench(tmp_path, "menu=3000", serial=False), []
    bench.switch_on(choose)
    for _ in range(6):
        bench.switch_on(until_off_or_verdict)
    assert not any(pages[:-1]) and "PASS" in pages[-1] and "scope: S4," in pages[-1]
    report = ptwake("report", bench.stick.mount(tmp_path / "mounted"))
    assert report.status == 0 and "6 sleeps in S4" in report.stdout + report.stderr
