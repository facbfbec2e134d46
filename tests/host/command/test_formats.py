"""A log and its results.json, as format 1 has them. Labs keep such files, and scripts read them.

The sample is a real run in QEMU. Never make it again: a new format gets a folder of its own.
"""

import json

import pytest

from ptwake_host.log.ktap import Note
from ptwake_host.log.released import Upgrader
from support import logs
from support.logs import SAMPLE


def losses(old, new, place=""):
    """Where `new` lacks or changes what `old` has. It may have more members."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            yield from losses(old[key], new.get(key, ...), f"{place}/{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for at, pair in enumerate(zip(old, new)):
            yield from losses(*pair, f"{place}/{at}")
    elif old != new:
        yield place


@pytest.fixture
def saved(monkeypatch):
    monkeypatch.chdir(SAMPLE)
    document = json.loads((SAMPLE / "results.json").read_text())
    del document["ptwake"]
    return document


def test_the_log_still_gives_its_json(saved, tmp_path):
    run, = saved["runs"]
    assert all(run[part] for part in ("header", "findings", "traces", "waits", "benchmarks"))
    assert list(losses(saved, logs.report(tmp_path, "results.ktap"))) == []


def test_a_log_that_lost_a_kind_of_line_would_not(saved, tmp_path):
    changed = tmp_path / "changed"
    changed.write_text((SAMPLE / "results.ktap").read_text().replace("# wait: ", "# waited: "))
    assert list(losses(saved, logs.report(tmp_path, changed))) == ["/runs/0/source",
                                                                   "/runs/0/waits"]


def test_its_serial_capture_opens_without_its_kernel(tmp_path):
    lines = (SAMPLE / "results.ktap").read_text().replace("1..6", "1..4").splitlines()
    capture = logs.write(tmp_path / "capture", (line for line in lines if " host." not in line))
    run, = logs.report(tmp_path, capture)["runs"]
    assert (run["verdict"], run["traces_not_decoded"]) == ("PASS", True)
    assert "ptwake.elf of build 0xdf44b288 with --kernel" in run["tests"][-1]["reason"]


def test_its_english_is_read_as_words():
    upgrader = Upgrader()
    words = {note.key: note.words for key, value in (
        ("reset", "announced"), ("window", "test=suspend.control-topa resets=3"),
        ("verdict", "SKIP on silicon, or a pass if the whole log bears that out; the counts were "
                    "lost with the hibernation image"), ("erratum", "pt.a: cpu 0: tolerated A (b)"))
        for note in upgrader.upgrade(Note("", key, value))}
    assert (words["window"]["control"], words["window"]["from_resets"]) == ("1", "2")
    assert words["counts"] == {"verdict": "PASS", "lost": "1"}
    assert words["erratum"] == {"tolerated": "A (b)"}


def test_a_name_makes_no_control_of_a_test_in_todays_logs():
    upgrader, window = Upgrader(), Note("", "window", "test=suspend.control-counter")
    assert list(upgrader.upgrade(Note("", "test", "name=suspend.control-counter")))
    assert list(upgrader.upgrade(window)) == [window]


def test_it_still_serves_as_a_baseline(tmp_path):
    later = logs.write(tmp_path / "later", logs.log({"suspend.snapshot-single": "FAIL"}))
    run, = logs.report(tmp_path, later, "--baseline", SAMPLE)["runs"]
    assert "snapshot-single is FAIL, and was PASS" in run["baseline"]["regressions"][0]
