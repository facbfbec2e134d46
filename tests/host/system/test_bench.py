"""The futex benchmarks run, count their page faults, and fail cleanly. No time is asserted."""

import json
import re

QUICK = ("run", "--firmware", "bios", "--cpu", "none", "--smp", "2", "runtime=1", "repeat=2")
UNITS = {"futex-hash": "ops/s", "futex-wake": "ms", "futex-wake-parallel": "ms",
         "futex-requeue": "ms", "futex-lock-pi": "ops/s"}


def run_all(ptwake, folder, *options):
    outcome = ptwake(*QUICK, "tests=bench.futex-*", *options, "--out", folder)
    assert outcome.status == 0
    (run,) = json.loads((folder / "results.json").read_text())["runs"]
    results = {line["name"]: line for line in run["benchmarks"]}
    assert {name: line["unit"] for name, line in results.items()} == UNITS
    assert all(line["mean"] > 0 for line in results.values())
    return outcome, results


def test_without_mlockall_each_page_faults_where_it_is_first_touched(ptwake, tmp_path):
    outcome, results = run_all(ptwake, tmp_path, "futexes=2048", "threads=6", "nwakes=4",
                               "nwakers=3", "nrequeue=4", "multi=1", "shared=1")
    # A page for the set-up's data and one for each stack, in each round; then the futex words.
    assert {name: (line["setup_faults"], line["timed_faults"]) for name, line in results.items()
            if name != "futex-lock-pi"} == {
        "futex-hash": (7, 12), "futex-wake": (16, 0), "futex-wake-parallel": (20, 0),
        "futex-requeue": (16, 0)}
    # Both CPUs may fault on the locks' one page.
    assert results["futex-lock-pi"]["timed_faults"] in (1, 2)
    assert len(re.findall(r"^# thread \d: [\d.]+ ops/s$", outcome.stdout, re.MULTILINE)) == 12
    assert len(re.findall(r"^# round \d: [\d.]+ ms$", outcome.stdout, re.MULTILINE)) == 6
    assert "futex-wake-parallel" in (tmp_path / "report.html").read_text().split("Benchmarks")[1]


def test_a_thousand_threads_take_no_fault_after_mlockall(ptwake, tmp_path):
    outcome, results = run_all(ptwake, tmp_path, "threads=1000", "mlockall=1", "silent=1")
    assert {(line["threads"], line["setup_faults"], line["timed_faults"])
            for line in results.values()} == {(1000, 0, 0)}
    assert not re.search(r"^# (thread|round) ", outcome.stdout, re.MULTILINE)


def test_a_fault_after_mlockall_fails_the_benchmark(ptwake):
    outcome = ptwake(*QUICK, "tests=bench.futex-hash", "mlockall=1", "inject_futex=lazy-lock")
    assert outcome.status == 1
    assert "2 page faults in the timed part" in outcome.results["bench.futex-hash"].reason


def test_too_little_memory_to_lock_is_an_error_that_names_mlockall(ptwake):
    outcome = ptwake(*QUICK, "--mem", "96M", "threads=1000", "mlockall=1",
                     "tests=bench.futex-hash,bench.futex-wake")
    assert outcome.status == 3
    for name in ("bench.futex-hash", "bench.futex-wake"):
        assert outcome.verdicts[name] == "ERROR"
        assert "mlockall: out of memory for a thread's stack" in outcome.results[name].reason


def test_errors_leave_the_next_benchmark_to_run(ptwake):
    outcome = ptwake(*QUICK, "--mem", "96M", "threads=32", "futexes=1048576", "nwakers=5",
                     "tests=bench.futex-hash,bench.futex-wake-parallel,bench.futex-requeue")
    assert outcome.status == 3
    assert "out of memory" in outcome.results["bench.futex-hash"].reason
    assert "nwakers=5 does not divide 32" in outcome.results["bench.futex-wake-parallel"].reason
    assert outcome.verdicts["bench.futex-requeue"] == "PASS"
