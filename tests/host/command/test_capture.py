"""Captures as labs make them: what must change nothing, and what must never pass."""

import bz2
import gzip
import io
import itertools
import lzma
import random
import re
import shutil
import struct
import tarfile
import zipfile
from dataclasses import replace

import pytest

from ptwake_host.log import archives, capture, search
from ptwake_host.log.archives import Unpacker
from ptwake_host.reports import document, junit, text
from ptwake_host.reports.overview import Report
from ptwake_host.reports.page import layout
from ptwake_host.status import Status, UsageError, worst
from support import logs
from support.command import ptwake
from support.logs import encode as join
from support.usb import marked_file

TESTS = {"suspend.soak": "PASS", "suspend.other": "SKIP", "pt.last": "PASS"}
GOOD = list(logs.log(TESTS, [*logs.cycles(2), "wait: site=a+0x1 count=1 total_ns=5 max_ns=5",
                             "scanned: page 0: 0x0-0xfff", "page 0:", "  00000000: 01 02",
                             "bench: name=bench.a mean=1.5", "cpus: count=2 types=core:2",
                             "found: kind=lock subject=a cpus=0-1 before=0x1 after=0x0 amount=1",
                             "memory: role=stray span=0x1+0x2", "checked: kind=lock subject=a",
                             "scope: state=S3 sleeps=2 cpus=2 watched=1 ram=2 untested=none"]))
BAD = list(logs.log({**TESTS, "pt.last": "FAIL"}, ptwake="version=0.1.0 run=bb"))
CHATTER = ["Memory test ok 4096 MB", "PCI bus 0..3", "Scanning slots 1..4", "####", "\x1b[2J",
           "\x1b]0;minicom\a", "Press <DEL> to enter setup"]


@pytest.fixture
def read(tmp_path):
    def read(data):
        path = tmp_path / "capture"
        path.write_bytes(data if isinstance(data, bytes) else join(data))
        with Unpacker() as unpacker:
            return [each.finish("") for log in search.find_logs(path, unpacker)
                    for each in capture.read_runs(log)]
    return read


def as_json(runs):
    """Without what firmware said last, which is the one thing that noise may change."""
    return "".join(document.pieces(Report([replace(run, remarks=[]) for run in runs])))


def zipped(data):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("logs/report.html", "# end: status=1\n")
        archive.writestr("logs/putty.txt", data)
    return file.getvalue()


def tarred(data):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo("a.log.xz")
        member.size = len(packed := lzma.compress(data))
        archive.addfile(member, io.BytesIO(packed))
    return file.getvalue()


def started_file(text):
    return struct.pack("<QQII800sQ", 1, 2, 0, 0, text, 3)


def status(runs):
    return worst(*(run.status for run in runs))


FORMS = {
    **{pack.__module__ + pack.__name__: lambda lines, pack=pack: pack(join(lines))
       for pack in (gzip.compress, bz2.compress, lzma.compress, zipped, tarred)},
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
        assert as_json(read(FORMS[form](lines))) == as_json(read(lines))


@pytest.mark.parametrize("width", [72, 80, 100, 132])
def test_lines_that_a_terminal_wrapped_are_joined(read, width):
    lines = (logs.SAMPLE / "results.ktap").read_text().splitlines()
    wrapped = [line[at:at + width] for line in lines for at in range(0, len(line), width)]
    assert as_json(read(wrapped)) == as_json(read(lines))


@pytest.mark.parametrize("data, words", [
    (gzip.compress(join(GOOD))[:-4], "cannot be unpacked"),
    (gzip.compress(join(GOOD)) + gzip.compress(join(BAD))[:40], "cannot be unpacked"),
    (zipped(join(GOOD))[:-30], "cannot be unpacked"),
    (gzip.decompress(tarred(join(GOOD))).rstrip(b"\0") + bytes(511), "cannot be unpacked"),
    (tarred(join(GOOD))[:-4], "cannot be unpacked"),
    (b"\x28\xb5\x2f\xfd" + bytes(9), "packed with zstd: unpack it"),
], ids=["cut", "second part cut", "zip", "tar", "tar.gz", "zstd"])
def test_a_file_that_cannot_be_unpacked_is_an_error(read, data, words):
    runs = read(data)
    assert status(runs) == Status.ERROR and any(words in run.problem for run in runs)


def test_a_panic_before_the_header_gives_its_reason(read):
    run, = read(["BdsDxe: starting", "# panic: out of memory", "Bail out! out of memory",
                 "# end: status=3"])
    assert (run.status, run.problem) == (3, "the kernel gave up: out of memory")
    assert status(read(["Bail out! another program's", *GOOD])) == Status.PASSED


def test_what_firmware_said_as_the_run_died_is_kept(tmp_path):
    said = ["[ERROR] training is not valid", *(f"booting {n}" for n in range(500))]
    path = logs.write(tmp_path / "log", [*GOOD[:3], "earlier", *GOOD[3:9], *said])
    for source, out in ((path, "first"), (tmp_path / "first", "second")):
        remarks = logs.report(tmp_path / out, source)["runs"][0]["remarks"]
        assert remarks == [f"firmware-said: {line}" for line in said[:10] + said[-10:]]
        assert said[0] in (tmp_path / out / "report.html").read_text()


def test_long_lines_take_no_longer_than_their_length(tmp_path):
    """At 28 s a line, as for the digits in release 0.1.0, this would overrun its deadline."""
    keys = ("verdict", "counts", "finding", "found", "scanned", "summary", "step", "window", "cpus")
    lines = [f"# {key}: {filler * (60_000 // len(filler))}" for key in keys
             for filler in ("7", "0x7", 'a="', "a.", "ok 1 ", "N (", " 1")]
    lines += lines[:1] * 3
    path = logs.write(tmp_path / "log", [*GOOD[:9], *lines, *(line[2:] for line in lines)])
    assert ptwake("report", path, deadline=60).status == Status.ERROR


def test_garbage_at_each_wake_changes_nothing(read):
    clean = as_json(read(GOOD))
    for rng in map(random.Random, range(100)):
        noisy = join(GOOD).replace(b"S3\r\n", b"S3\r\n" + rng.randbytes(rng.randrange(60)))
        assert as_json(read(noisy)) == clean, noisy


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
    for rng in map(random.Random, range(100)):
        lines = [line.split(" ") for line in GOOD]
        for words in rng.choices(lines, k=8):
            at = rng.randrange(len(words))
            key = words[at].partition("=")[0]
            words[at] = rng.choice(["", f"{key}=", f"{key}=-1", f"{key}={'9' * 400}", f"{key}=0",
                                    f"{key}=0x{'f' * 16}", f"{key}=0x8+-0x4", "0x9-0x1", "\ufffe"])
        runs = read([" ".join(words) for words in lines])
        for made in (Report(runs), Report([*runs, replace(runs[0], header={})])):
            assert all(list(form.pieces(made)) for form in (document, junit, layout, text))


def test_the_logs_of_a_folder(tmp_path):
    wanted = [".old/a.log", "capture.dat", "judged/other.log", "judged/results.ktap",
              "raw/serial.log", "results/0001/RESULTS.KTAP", "screen.txt", "screenlog.0"]
    for name in [*wanted, "judged/serial.log", ".Trashes/old.log",
                 "results/0001/._RESULTS.KTAP", "judged/damaged.txt", "judged/report.html",
                 "S4.IMG", "$RECYCLE.BIN/a.log"]:
        logs.write(tmp_path / name, GOOD)
    logs.write(tmp_path / "notes.md", GOOD[:9])
    (tmp_path / "kernel.bak").write_bytes(b"\x7fELF\n" + join(GOOD))
    for name in ("NOTICES.txt", "judged/emulator.log"):
        logs.write(tmp_path / name, ["no log"])
    assert search.find_logs(tmp_path) == [tmp_path / name for name in wanted]
    (tmp_path / "empty").mkdir()
    with pytest.raises(UsageError, match="holds no log"):
        search.find_logs(tmp_path / "empty")


@pytest.mark.parametrize("form", ["zip", "gztar"])
def test_a_packed_stick_is_read_as_the_stick(tmp_path, form):
    logs.write(tmp_path / "stick/results/0001/results.ktap", GOOD)
    (tmp_path / "stick/log.bin").write_bytes(marked_file(0xaa, join(GOOD[:9])))
    (tmp_path / "stick/started.bin").write_bytes(started_file(join(GOOD[2:3])))
    packed = shutil.make_archive(tmp_path / "rack/stick", form, tmp_path / "stick")
    run, = logs.report(tmp_path / "out", tmp_path / "rack")["runs"]
    assert (run["status"], run["source"]) == (0, f"{packed}/results/0001/results.ktap")


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_no_member_of_an_archive_is_lost_or_leaves_its_folder(read, tmp_path, monkeypatch):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in ("a.log", "a.log", "../../../a.log", f"{tmp_path}/b.log", "windows\\c.log"):
            archive.writestr(name, join(GOOD))
        archive.writestr("inner.zip", zipped(join(BAD)))
    assert sorted(run.status for run in read(file.getvalue())) == [0, 0, 0, 0, 0, 1]
    assert not (tmp_path / "b.log").exists()
    monkeypatch.setattr(archives, "MAX_BYTES", 1000)
    with pytest.raises(UsageError, match="unpack them first"):
        read(file.getvalue())


def test_a_report_stands_for_its_log_and_an_image_is_refused(tmp_path):
    report = logs.write(tmp_path / "results.json", ["{}"])
    with pytest.raises(UsageError, match="is a report"):
        search.find_logs(report)
    log = logs.write(tmp_path / "results.ktap", GOOD)
    assert search.find_logs(report) == [log]
    (tmp_path / "stick.img").write_bytes(bytes(510) + b"\x55\xaa" + join(GOOD))
    with pytest.raises(UsageError, match="mcopy"):
        search.find_logs(tmp_path / "stick.img")


@pytest.mark.parametrize("lines", [BAD, GOOD + BAD, []])
def test_a_new_capture_is_not_hidden_by_old_results_beside_it(tmp_path, lines):
    paths = [logs.write(tmp_path / "results.ktap", GOOD),
             logs.write(tmp_path / "serial.log", lines)]
    assert search.find_logs(tmp_path) == paths


@pytest.mark.parametrize("name, data", [
    ("b.txt", join(BAD[3:-3])), ("b.txt.gz", gzip.compress(join(BAD))), (".b", join(BAD[3:-3])),
    ("b", zipped(join(BAD))), ("b.7z", b"7z\xbc\xaf'\x1c"), ("lava.yaml", join(BAD)),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_file_that_may_be_a_log_is_read(tmp_path, name, data):
    good = logs.write(tmp_path / "a.log", GOOD)
    (tmp_path / name).write_bytes(data)
    assert search.find_logs(tmp_path) == [good, tmp_path / name]


@pytest.mark.parametrize("run, statuses", [("00000000000000aa", [0]), ("bb", [0, 3]), ("", [0, 3])])
def test_a_stick_tells_of_a_run_that_never_ended(tmp_path, run, statuses):
    logs.write(tmp_path / "stick/results/0001/results.ktap", GOOD)
    text = f"# ptwake: version=0.1.0 run={run}\n# label: rack 7\n".encode() * bool(run)
    (tmp_path / "stick/started.bin").write_bytes(started_file(text))
    runs = logs.report(tmp_path / "out", tmp_path / "stick")["runs"]
    assert [each["status"] for each in runs] == statuses
    if run == "bb":
        assert "run bb was started" in runs[1]["problem"] and runs[1]["header"]["label"] == "rack 7"


@pytest.mark.parametrize("saved, results, status, words", [
    (GOOD, [], 0, None), (GOOD, GOOD, 0, None), ([], [], 3, "was started"),
    ([*GOOD[:9], "# save: test=suspend.soak cycle=12"], [], 3, "in suspend.soak, at cycle 12"),
    ([*GOOD[:9], "# s4: wake=1", "# step: off", "# save: cycle=0"], [], 3, "switched off for S4"),
    ([*GOOD[:9], "# s4: wake=1", "# wake 1: after 9 s"], [], 3, "stops early"),
])
def test_a_stick_that_was_never_booted_again_is_read(tmp_path, saved, results, status, words):
    (tmp_path / "log.bin").write_bytes(marked_file(0xaa, join(saved)))
    (tmp_path / "started.bin").write_bytes(started_file(join(GOOD[2:3])))
    if results:
        logs.write(tmp_path / "results/0001/results.ktap", results)
    log, = search.find_logs(tmp_path)
    run, = (each.finish("") for each in capture.read_runs(log))
    assert run.status == status and (words in run.problem if words else not run.problem)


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
