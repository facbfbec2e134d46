"""The reports of the real kernel's logs, the stock parsers' view of them, and `ptwake decode`."""

import json
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from support import logs
from support.command import QUICK, ROOT, kunit_passes, prove_passes

BOARD = '<img src=x> "quoted" & \'so\'\nnot ok 1 a.b'
LABEL = "<b>'&amp;'</b>"


@pytest.fixture(scope="module")
def runs(ptwake, tmp_path_factory):
    """The folder of a run that passed, of one that failed, and of the first one cut off."""
    folder = tmp_path_factory.mktemp("runs")
    assert ptwake(*QUICK, f"label={LABEL}", "scan=low", "--out", folder / "pass",
                  "--", "-smbios", f"type=2,product={BOARD}").status == 0
    assert ptwake(*QUICK, "without=reconfigure", "scan=low", "--out", folder / "fail").status == 1
    (folder / "cut").mkdir()
    whole = (folder / "pass/serial.log").read_bytes()
    (folder / "cut/serial.log").write_bytes(whole.partition(b"\nok 4 ")[0])
    return folder


def read_json(folder):
    return json.loads((folder / "results.json").read_text())


@pytest.mark.parametrize("name, status", [("pass", 0), ("fail", 1), ("cut", 3)])
def test_kunit_and_prove_reach_the_same_verdict(runs, kunit_py, tmp_path, name, status):
    raw = runs / name / "serial.log"
    assert logs.report(tmp_path, raw)["status"] == status
    for log in (raw, tmp_path / "results.ktap"):
        assert kunit_passes(kunit_py, log) == prove_passes(log) == (status == 0)


def test_report_says_of_a_saved_run_what_run_said(runs, tmp_path):
    again, = logs.report(tmp_path, runs / "fail")["runs"]
    first, = read_json(runs / "fail")["runs"]
    assert {**again, "source": ""} == {**first, "source": ""}


def test_the_start_of_one_run_and_the_end_of_another_are_no_pass(runs, tmp_path):
    failed, passed = ((runs / name / "serial.log").read_bytes() for name in ("fail", "pass"))
    seam = b"\nok 1 "
    (tmp_path / "gap").write_bytes(failed.partition(seam)[0] + seam + passed.partition(seam)[2])
    assert logs.report(tmp_path, tmp_path / "gap")["status"] == 3


def test_the_evidence_of_a_failure_is_in_its_report(runs):
    test = next(test for test in read_json(runs / "fail")["runs"][0]["tests"]
                if test["name"] == "suspend.snapshot-single")
    assert [each["at"] for each in test["registers"]] == ["sleep", "wake", "restart"]
    assert test["registers"][1]["base"]["value"] == "0x0" != test["registers"][0]["base"]["value"]
    assert "0x0" in [dump["address"] for dump in test["dumps"]]
    assert {"stray", "buffer", "page 0"} <= {area["role"] for area in test["memory"]}
    page = (runs / "fail/report.html").read_text()
    assert "<mark>" in page and 'class="stray"' in page


def test_a_boards_name_and_an_option_stay_text(runs):
    header = read_json(runs / "pass")["runs"][0]["header"]
    assert header["board"].endswith(BOARD.replace("\n", "?")) and header["label"] == LABEL
    junit = ElementTree.parse(runs / "pass/junit.xml")
    assert junit.find(".//property[@name='board']").get("value") == header["board"]
    page = (runs / "pass/report.html").read_text()
    assert "&lt;img src=x&gt;" in page and "<img" not in page and "<b>" not in page


def test_the_kernel_on_the_stick_decodes_its_traces(runs, tmp_path):
    kernel = tmp_path / "ptwake.elf"
    subprocess.check_call(["mcopy", "-i", f"{ROOT}/build/ptwake.img@@1M", "::/boot/ptwake.elf",
                           kernel])
    run, = logs.report(tmp_path, runs / "pass/serial.log", "--kernel", kernel)["runs"]
    assert (run["tests"][-1]["name"], run["tests"][-1]["verdict"]) == ("host.decode", "PASS")


def test_the_kernel_is_kept_with_the_results_under_the_name_of_its_build(runs):
    kept, = (runs / "pass/kernels").iterdir()
    assert f"0x{kept.stem}" == read_json(runs / "pass")["runs"][0]["header"]["build"]


def test_decode_lists_the_packets_or_the_path(ptwake, runs, tmp_path):
    saved, = (runs / "pass").glob("trace-0001-*.pt")
    packets, path = ptwake("decode", saved), ptwake("decode", runs / "pass", "--trace=1", "--path")
    assert packets.status == path.status == 0
    assert "PSBEND" in packets.stdout and "at=workload_run+0x0" in path.stdout
    assert ptwake("decode", runs / "pass", "--trace=99").status == 2

    shutil.copy(runs / "pass/results.ktap", tmp_path)
    (tmp_path / saved.name).write_bytes(saved.read_bytes() + b"\x02\xff" * 8)
    assert ptwake("decode", tmp_path / saved.name).status == 1


def test_the_kernels_waits_benchmarks_and_times_are_understood(ptwake, tmp_path):
    assert ptwake(*QUICK, "tests=suspend.pt-off,sched.rcu-grace,bench.futex-wake", "cycles=2",
                  "--smp=2", "events=wait", "threads=2", "repeat=1", "scan=low",
                  "--out", tmp_path).status == 0
    run, = read_json(tmp_path)["runs"]
    assert run["waits"][0]["total_ns"] >= run["waits"][0]["max_ns"] > 0
    assert (run["benchmarks"][0]["name"], run["benchmarks"][0]["threads"]) == ("futex-wake", 2)
    sleeper = run["tests"][0]
    assert sleeper["cycles"]["verdicts"] == {"pass": 2}
    assert {timing["us"]["count"] for timing in sleeper["timings"]} == {2}
    page = (tmp_path / "report.html").read_text()
    assert all(part in page for part in ("intel_pt.suspend</td>", "intel_pt.resume</td>",
                                         "not timed", "<polyline", "costliest", " ms</td>"))


def test_a_real_regression(ptwake, runs):
    outcome = ptwake("report", runs / "fail", "--baseline", runs / "pass")
    assert "Regression: new failure: suspend.snapshot-single is FAIL" in outcome.stdout


def test_a_raw_log_is_held_against_the_emulators_again(ptwake, tmp_path):
    """With scan=low, only the emulator's log shows this write."""
    assert ptwake(*QUICK, "--fault", "wild-write", "tests=suspend.snapshot-topa", "scan=low",
                  "--out", tmp_path).status == 1
    assert ptwake("report", tmp_path / "serial.log", "--out", tmp_path).status == 1
    assert ptwake("report", tmp_path).status == 1


def test_a_judged_log_that_lost_a_trace_is_no_pass(ptwake, runs, tmp_path):
    lines = (runs / "pass/results.ktap").read_text().splitlines(keepends=True)
    (tmp_path / "copy.ktap").write_text("".join(each for each in lines if " id=2 " not in each))
    outcome = ptwake("report", tmp_path / "copy.ktap")
    assert outcome.status == 3
    assert "trace 2 is missing" in outcome.stdout
