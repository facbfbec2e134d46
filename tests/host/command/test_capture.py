"""Captures as labs make them: what must change nothing, and what must never pass."""

import itertools
import random
import re
from dataclasses import replace

import pytest

from ptwake_host.log import capture, search
from ptwake_host.reports import document, junit, text
from ptwake_host.reports.overview import Report
from ptwake_host.reports.page import layout
from ptwake_host.status import Status, UsageError, worst
from support import logs
from support.logs import encode as join

TESTS = {"suspend.soak": "PASS", "suspend.other": "SKIP", "pt.last": "PASS"}
GOOD = list(logs.log(TESTS, [*logs.cycles(2), "wait: site=a+0x1 count=1 total_ns=5 max_ns=5",
                             "scanned: page 0: 0x0-0xfff", "page 0:", "  00000000: 01 02",
                             "bench: name=bench.a mean=1.5"]))
BAD = list(logs.log({**TESTS, "pt.last": "FAIL"}, ptwake="version=0.1.0 run=bb"))
CHATTER = ["Memory test ok 4096 MB", "PCI bus 0..3", "Scanning slots 1..4", "####", "\x1b[2J",
           "\x1b]0;minicom\a", "Press <DEL> to enter setup"]


@pytest.fixture
def read(tmp_path):
    def read(data):
        path = tmp_path / "capture"
        path.write_bytes(data if isinstance(data, bytes) else join(data))
        return [each.finish("") for each in capture.read_runs(path)]
    return read


def status(runs):
    return worst(*(run.status for run in runs))


FORMS = {
    "LF": lambda lines: join(lines, "\n"),
    "CR": lambda lines: join(lines, "\r"),
    "CR CR LF": lambda lines: join(lines, "\r\r\n"),
    "no last line end": lambda lines: join(lines).rstrip(),
    "trailing spaces": lambda lines: join(lines, "  \n\n"),
    "no-break spaces": lambda lines: join(x.replace(" ", "\xa0") for x in lines),
    "BOM": lambda lines: join(lines).decode().encode("utf-8-sig"),
    "PowerShell's UTF-16": lambda lines: join(lines).decode().encode("utf-16"),
    "minicom's timestamps": lambda lines: join(f"[2026-03-01 12:00:01.125] {x}" for x in lines),
    "grabserial's": lambda lines: join(f"[12.000301 0.000021] {x}" for x in lines),
    "ts's": lambda lines: join(f"Mar  1 12:00:01 {x}" for x in lines),
    "colours": lambda lines: join(f"\x1b[1;32m{x}\x1b[0m\x1b[K" for x in lines),
    "a shell round it": lambda lines: join(["root@lab:~# picocom", *lines, "root@lab:~# exit"]),
    "firmware's chatter": lambda lines: join(
        f"{x}\n{CHATTER[at % len(CHATTER)] * ('KTAP' not in x)}" for at, x in enumerate(lines)),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_a_capture_changes_nothing(read, form):
    for lines in (GOOD, BAD, GOOD[:-4] + BAD):
        assert document.render(Report(read(FORMS[form](lines)))) == document.render(
            Report(read(lines)))


def test_garbage_at_each_wake_changes_nothing(read):
    clean = document.render(Report(read(GOOD)))
    for rng in map(random.Random, range(100)):
        noisy = join(GOOD).replace(b"S3\r\n", b"S3\r\n" + rng.randbytes(rng.randrange(60)))
        assert document.render(Report(read(noisy))) == clean, noisy


def test_each_run_in_a_file_is_judged_by_itself(read):
    runs = read([*GOOD, "login:", *BAD, *GOOD[:9], *GOOD])
    assert [run.status for run in runs] == [0, 1, 3, 0]
    assert "starts again" in runs[2].problem and "last step: suspend.soak" in runs[2].problem


def test_a_cut_run_is_not_hidden_by_a_whole_one(read):
    last_result = max(at for at, line in enumerate(GOOD) if line.startswith("ok"))
    for at in range(1, len(GOOD)):
        for lines in (GOOD[:at] + GOOD, GOOD + GOOD[:at], GOOD[at:] + GOOD, GOOD + GOOD[at:]):
            assert status(read(lines)) == Status.ERROR, at
    # Nor are the two ends of different runs taken for one.
    other = [line.replace("00aa", "00cc") for line in GOOD]
    for at in range(3, last_result + 2):
        assert status(read(GOOD[:at] + other[at:])) == Status.ERROR, at
    assert status(read(GOOD[:last_result] + GOOD[last_result + 1:])) == Status.ERROR


def test_no_damage_to_a_result_line_passes_with_other_results(read):
    """Only the words of a SKIP have no second copy in the log to check them against."""
    expected = read(GOOD)[0].verdicts
    for rng in map(random.Random, range(600)):
        at = rng.choice([at for at, line in enumerate(GOOD) if line.startswith("ok")])
        line = GOOD[at].encode()
        start = rng.randrange(len(line))
        line = line[:start] + rng.randbytes(rng.randrange(2)) + line[start + rng.randint(1, 20):]
        runs = read(join(GOOD[:at]) + line + b"\n" + join(GOOD[at + 1:]))
        if status(runs) == Status.PASSED:
            assert list(runs[0].verdicts.values()) == list(expected.values()), line
            assert "SKIP" in GOOD[at] or runs[0].verdicts == expected, line


def test_no_lost_stretch_passes_with_other_results(read):
    """As when a console server drops its connection for a while."""
    data = join(logs.log({"suspend.a": "PASS", "suspend.b": "SKIP"}))
    expected = list(read(data)[0].verdicts.values())
    edges = [found.start() for found in re.finditer(rb"[ \r#]", data)]
    for start, stop in itertools.combinations(edges[-45:], 2):
        runs = read(data[:start] + data[stop:])
        if status(runs) == Status.PASSED:
            assert [list(run.verdicts.values()) for run in runs] == [expected], data[start:stop]


def test_a_damaged_status_does_not_turn_a_skipped_run_into_a_pass(read):
    lines = [line.replace("verdict=PASS", "verdict=SKIP") for line in GOOD]
    assert lines[-1] == "# end: status=0" and status(read(lines)) == Status.SKIPPED


def test_a_skip_cut_short_is_no_pass(read):
    run, = read(join(GOOD).partition(b" # SKIP")[0])
    assert "suspend.other" not in run.verdicts and run.status == Status.ERROR


def test_damaged_diagnostics_break_no_report(read):
    for rng in map(random.Random, range(150)):
        lines = [line.split(" ") for line in GOOD]
        for words in rng.choices(lines, k=8):
            at = rng.randrange(len(words))
            key = words[at].partition("=")[0]
            words[at] = rng.choice(["", f"{key}=", f"{key}=-1", f"{key}={'9' * 400}", f"{key}=0",
                                    f"{key}=0x{'f' * 16}", f"{key}=0x8+-0x4", "0x9-0x1", "\ufffe"])
        runs = read([" ".join(words) for words in lines])
        for made in (Report(runs), Report([*runs, replace(runs[0], header={})])):
            assert all(form.render(made) for form in (document, junit, layout, text))


def test_the_logs_of_a_folder(tmp_path):
    wanted = ["judged/other.log", "judged/results.ktap", "raw/serial.log",
              "results/0001/RESULTS.KTAP", "screen.txt", "screenlog.0"]
    for name in [*wanted, "judged/serial.log", ".Trashes/old.log",
                 "results/0001/._RESULTS.KTAP", "judged/damaged.txt", "judged/report.html"]:
        logs.write(tmp_path / name, GOOD)
    for name in ("NOTICES.txt", "judged/emulator.log"):
        logs.write(tmp_path / name, ["no log"])
    assert search.find_logs(tmp_path) == [tmp_path / name for name in wanted]
    (tmp_path / "empty").mkdir()
    with pytest.raises(UsageError, match="holds no log"):
        search.find_logs(tmp_path / "empty")


@pytest.mark.parametrize("lines", [BAD, GOOD + BAD, []])
def test_a_new_capture_is_not_hidden_by_old_results_beside_it(tmp_path, lines):
    paths = [logs.write(tmp_path / "results.ktap", GOOD),
             logs.write(tmp_path / "serial.log", lines)]
    assert search.find_logs(tmp_path) == paths


def test_no_log_of_a_folder_is_passed_over_in_silence(tmp_path):
    rack = tmp_path / "rack"
    packed = logs.write(rack / "a.log.gz", ["not text"])
    logs.write(tmp_path / "elsewhere/b.log", BAD)
    (rack / "linked").symlink_to(tmp_path / "elsewhere")
    (rack / "loop").symlink_to(rack)
    assert search.find_logs(rack) == [packed, rack / "linked/b.log"]
    (rack / "c.log").symlink_to("gone")
    with pytest.raises(UsageError, match="c.log"):
        search.find_logs(rack)
