"""`ptwake report`: what each form says, the comparison, the baseline, and bad usage."""

import random
import re
import statistics
import zlib
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from ptwake_host import catalog
from ptwake_host.results.series import MAX_BUCKETS, Series
from support import logs
from support.command import prove_passes, ptwake

PASSING = {"suspend.a": "PASS", "suspend.b": "PASS"}
MARKUP = "</td><script>alert(\"x\")</script> & 'q' ]]> \\ # not ok 1 a.b"
EVIDENCE = [
    "registers: at=sleep ctl=0x2505 status=0x20 base=0x5000 mask_ptrs=0x6690000017f",
    "registers: at=wake ctl=0x0 status=0x0 base=0x0 mask_ptrs=0x7f",
    "window: test=suspend.a wake=1 from=0x1 to=0x2 buffer=0x5000+0x1000 stray=0x1+0x2 traced=0",
    "scanned: page 0: 0x0-0xfff", "page 0 before:", "  00000000: 10 11 12 13",
    "page 0 afterwards:", "  00000000: 10 aa bb 13",
    "wait: site=cheap+0x1 count=9 total_ns=10 max_ns=2",
    "wait: site=costly+0x2 count=1 total_ns=7000 max_ns=7000",
    "bench: name=bench.futex-hash threads=2 mean=12.5 unit=ops/s", "dropped: lines=7 bytes=99"]


class Page(HTMLParser):
    """A page as a browser takes it: its tags, and each piece of text with the tag before it."""

    def __init__(self, folder):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed((folder / "report.html").read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        if self.tags and self.tags[-1][0] != "style":
            self.texts.append((self.tags[-1], data))

    @property
    def text(self):
        return "".join(text for _, text in self.texts)


@pytest.fixture(scope="module")
def failure(tmp_path_factory):
    folder = tmp_path_factory.mktemp("failure")
    verdicts = {"suspend.a": "FAIL", "suspend.b": "ERROR", "pt.c": "SKIP", "pt.d": "PASS"}
    notes = [*EVIDENCE, f"finding: {MARKUP}", f"summary: {MARKUP}", f"bench: {MARKUP}"]
    path = logs.write(folder / "a <b>\n\x01\udcff.log",
                      logs.log(verdicts, notes, board=MARKUP, options=MARKUP))
    return folder, logs.report(folder, path)


def test_the_json_has_the_evidence(failure):
    _, document = failure
    assert (document["format"], document["version"], document["status"]) == ("ptwake-results", 1, 1)
    run, = document["runs"]
    assert run["platform"] == "silicon" and run["remarks"] == ["dropped: lines=7 bytes=99"]
    assert [wait["site"] for wait in run["waits"]] == ["costly+0x2", "cheap+0x1"]
    assert run["benchmarks"][0] == {"name": "bench.futex-hash", "threads": 2, "mean": 12.5,
                                    "unit": "ops/s"}
    test = run["tests"][0]
    before = test["registers"][0]
    assert [name for name, value in before["ctl"]["fields"].items() if value] == [
        "TraceEn", "OS", "ToPA", "TSCEn", "BranchEn"]
    assert before["status"]["fields"]["Stopped"] == 1
    assert before["mask_ptrs"]["fields"] == {"LowerMask": 0x7f, "MaskOrTableOffset": 2,
                                             "OutputOffset": 0x669}
    assert {"role": "stray", "start": "0x1", "size": 2} in test["memory"]


def test_junit_tells_the_four_verdicts_apart(failure):
    root = ElementTree.parse(failure[0] / "junit.xml").getroot()
    assert {case.get("name"): [child.tag for child in case] for case in root.iter("testcase")} == {
        "suspend.a": ["failure"], "suspend.b": ["error"], "pt.c": ["skipped"], "pt.d": [],
        "host.decode": ["skipped"]}
    assert [root.get(key) for key in ("tests", "failures", "errors", "skipped")] == list("5112")


def test_the_page_gives_the_verdict_first_and_marks_what_changed(failure):
    page = Page(failure[0])
    order = ["FAIL A test saw", "Machine", "IA32_RTIT_CTL", "TraceEn", "Stray writes: 0x1–0x2",
             "page 0 afterwards", "Findings about", "suspend.b", "costliest waits"]
    body = page.text[page.text.index("Machine"):]
    assert page.text.index(order[0]) < 200 and sorted(order[1:], key=body.index) == order[1:]
    assert [text for (tag, _), text in page.texts if tag == "mark"][0] == "aa bb"
    targets = {f"#{attributes.get('id')}" for _, attributes in page.tags}
    assert {attributes[key] for _, attributes in page.tags for key in ("src", "href")
            if key in attributes} < targets


@pytest.mark.parametrize("verdict, cycles, options, words", [
    ("PASS", 1, "", "tested (1 of 3)"),
    ("FAIL", 1, "without=syscore", "on purpose"),
    ("PASS", 0, 'label="a without=b"', "None of these tests asks"),
])
def test_the_page_claims_only_what_the_run_showed(tmp_path, verdict, cycles, options, words):
    lines = logs.log({"a.b": verdict}, logs.cycles(cycles), options=options)
    logs.report(tmp_path, logs.write(tmp_path / "log", lines))
    assert [claim for claim in ("tested (1 of 3)", "on purpose", "None of these tests asks")
            if claim in Page(tmp_path).text] == [words]


def test_the_page_opens_at_the_first_failure_and_places_an_overrun(tmp_path):
    notes = ["failed: core=E cpus=2-3", "memory: cpu=2 role=buffer span=0x5000+0x1000",
             "registers: at=failure cpu=2 ctl=0x2105 status=0x10 base=0x5000 mask_ptrs=0x7f",
             "memory: cpu=2 role=stray span=0x6000+0x8", "memory: role=stray span=0x6040+0x8"]
    lines = list(logs.log({"pt.a": "PASS", "pt.b": "FAIL", "pt.c": "FAIL"}))
    at = lines.index("not ok 2 pt.b # FAIL because")
    logs.report(tmp_path, logs.write(tmp_path / "log", lines[:at], (f"# {x}" for x in notes),
                                     lines[at:]))
    page = Page(tmp_path)
    assert [each["id"] for _, each in page.tags if each.get("class") == "test"][0] == "run-1-pt.b"
    assert page.text.count("0x6000–0x6fff") == 1
    assert all(part in page.text for part in (
        "Failed on CPUs 2-3, of core type E", "At the failure", "Error1",
        "0x6000 lies just past the end of the buffer's region 0x5000–0x5fff"))


SCOPE = ("scope: state=S4 sleeps=6 cpus=8 traced_cpus=1 watched=0x100000 ram=0x400000000 "
         'untested=single-range,other-cpus instead="state=s4|tests=pt.*"')


@pytest.mark.parametrize("log, scope", [
    (list(logs.log(PASSING, [SCOPE])), "6 sleeps in S4; traced on 1 of 8 CPUs; watched only 1 MiB "
                                       "of 16 GiB of RAM; not tested: single range, other cpus."),
    ((logs.SAMPLE / "results.ktap").read_text().splitlines(),
     "2 sleeps in S3; traced on 1 of 2 CPUs; watched only 660 KiB of 219 MiB of RAM."),
    (list(logs.log(PASSING, ["scope: state=S3,soft-reset,idle sleeps=3"])),
     "3 sleeps in S3; also soft-reset, idle."),
], ids=["stated", "worked out for 0.1.0", "with states that are no sleep"])
def test_every_form_gives_the_scope(tmp_path, log, scope):
    outcome = ptwake("report", logs.write(tmp_path / "log", log), "--out", tmp_path)
    assert re.search(rf"^Verdict: PASS.*\nScope: {scope}$", outcome.stdout, re.MULTILINE)
    assert "instead" not in outcome.stdout
    for name in ("results.json", "junit.xml", "report.html"):
        assert f"Scope: {scope}" in (tmp_path / name).read_text()


def test_a_skip_says_once_why_and_what_to_run_instead(tmp_path):
    lines = logs.log(dict.fromkeys(PASSING, "SKIP"), [SCOPE])
    outcome = ptwake("report", logs.write(tmp_path / "log", lines))
    assert outcome.status == 77 and outcome.stdout.count("because") == 1
    assert "can run instead: state=s4, or tests=pt.*\n" in outcome.stdout


def test_a_drive_that_every_boot_names_is_reported_once(tmp_path):
    lines = logs.log(PASSING, ["drives: at=00:01.1 reason=unknown-kind"] * 2)
    assert ptwake("report", logs.write(tmp_path / "log", lines)).stdout.count("00:01.1") == 1


def test_a_report_has_what_a_vendor_will_ask_for(tmp_path):
    lines = logs.log(PASSING, ["cpus: 16 of 16 online", "warning: cycles= has no effect",
                               "stopped: by=power-button", "drives: at=00:17.0 reason=not-running"],
                     date="2026-03-01 12:00:01", cpus="count=16 types=P:8,E:8", seed="7",
                     options="scan=all", wrmsr="writes=0x1a4:0xf")
    outcome = ptwake("report", logs.write(tmp_path / "log", lines), "--out", tmp_path)
    for fact in ("2026-03-01 12:00:01", "16 (8 P, 8 E)", "scan=all seed=7",
                 "wrmsr= wrote 0x1a4:0xf", "cycles= has no effect", "by=power-button", "00:17.0",
                 "drives=stop"):
        assert fact in outcome.stdout and fact in Page(tmp_path).text


@pytest.mark.parametrize("old, new, words", [
    ("", "", "matches the profile skylake."),
    ("msr=0x572 reset=0x0", "msr=0x572 reset=0x20", "differs from the profile skylake in 1 value."),
    ("eax=0x506e3", "eax=0x50ff3", "no profile for this model"),
    ("kinds=1", "kinds=2", "cannot be compared"),
])
def test_a_fingerprint_is_held_against_its_profile(tmp_path, old, new, words):
    measured = catalog.ask(catalog.EMULATOR, "fingerprint", "skylake")
    block = f"version=1 kinds=1\nkind=0 cpus=0-1\n{measured}".replace(old, new).splitlines()
    block.append(f"crc={zlib.crc32(''.join(block).encode()):#010x}")
    log = logs.write(tmp_path / "log", logs.log(PASSING, [f"fingerprint: {x}" for x in block]))
    found = logs.report(tmp_path, log)["runs"][0]["fingerprint"]
    assert words in found["text"] and words in Page(tmp_path).text
    assert found["differences"] == [{"cpus": "0-1", "register": "msr=0x572 reset", "profile": "0x0",
                                     "cpu": "0x20"}] * ("differs" in words)


def test_the_timeline_has_each_callback_in_its_phase_and_order(tmp_path):
    notes = ["fpdt: suspend_us=0 resume_us=420000", *logs.cycles(1)]
    logs.report(tmp_path, logs.write(tmp_path / "log", logs.log(PASSING, notes)))
    order = ["syscore-suspend", "intel_pt.suspend", "console.suspend", "firmware: 420 ms to resume",
             "early-restore", "syscore-resume", "console.resume", "intel_pt.resume", "cpus-online"]
    assert sorted(order, key=Page(tmp_path).text.index) == order


def test_timings_in_summary_give_the_same_totals(tmp_path):
    cycle = "cycle: n={} mode=off tracers=0 suspend_us=5 resume_us=9".format
    every = [line for n, us in enumerate((40, 10, 30), 1) for line in (
        f"timing: n={n} phase=thaw us={us} waits=1", cycle(n) + " wake=rtc verdict=pass")]
    summary = [*every[:2], cycle(2), cycle(3),
               "timings: phase=thaw count=2 us=40 least_us=10 most_us=30 waits=2"]
    first, second = (logs.report(tmp_path, logs.write(tmp_path / "log", logs.log(PASSING, notes))
                                 )["runs"][0]["tests"][0] for notes in (every, summary))
    del first["timings"][0]["us"]["median"], second["timings"][0]["us"]["median"]
    assert first == second and first["cycles"]["wakes"] == {"rtc": 3}


def test_markup_stays_text_in_every_form(failure):
    folder, document = failure
    page = Page(folder)
    assert document["runs"][0]["header"]["board"] == MARKUP
    assert "script" not in dict(page.tags) and "b" not in dict(page.tags)
    assert page.text.count(MARKUP) >= 4
    properties = {each.get("name"): each.get("value")
                  for each in ElementTree.parse(folder / "junit.xml").iter("property")}
    assert properties["options"] == MARKUP and properties["source"].endswith("a <b>???.log")
    assert f"# board: {MARKUP}\n" in (folder / "results.ktap").read_text()


def test_a_name_that_the_locale_lacks_is_still_reported(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    outcome = ptwake("report", logs.write(tmp_path / "log", logs.log(PASSING, label="Zoë")))
    assert outcome.status == 0 and r"Zo\xeb" in outcome.stdout


@pytest.mark.parametrize("keep, status", [(None, 0), (-3, 3), (0, 3)])
def test_a_report_of_a_report_is_the_same(tmp_path, keep, status):
    path = logs.write(tmp_path / "log", list(logs.log(PASSING))[:keep])
    assert logs.report(tmp_path / "first", path)["status"] == status
    body = (tmp_path / "first/results.ktap").read_text().splitlines()[2:]
    for out in ("second", "first"):
        assert logs.report(tmp_path / out, tmp_path / "first")["status"] == status
        assert (tmp_path / out / "results.ktap").read_text().splitlines()[2:] == body
        assert prove_passes(tmp_path / out / "results.ktap") == (status == 0)


def test_several_runs_are_compared_and_the_worst_counts(tmp_path):
    logs.write(tmp_path / "in/a.log", logs.log(PASSING), logs.log(PASSING))
    other = logs.write(tmp_path / "b", logs.log({**PASSING, "suspend.b": "FAIL"}, firmware="2.0"))
    document = logs.report(tmp_path / "out", tmp_path / "in", other)
    assert [run["status"] for run in document["runs"]] == [0, 0, 1] and document["status"] == 1
    assert [row["name"] for row in document["comparison"] if row["differs"]] == [
        "firmware", "verdict", "suspend.b"]
    marked = [attributes for _, attributes in Page(tmp_path / "out").tags
              if attributes.get("class") == "marked"]
    assert len(marked) == 3
    assert not prove_passes(tmp_path / "out/results.ktap")
    assert ptwake("report", tmp_path / "out").status == 1


def test_the_report_of_a_rack_serves_as_its_next_baseline(tmp_path):
    skipping = {**PASSING, "suspend.b": "SKIP"}
    old = logs.write(tmp_path / "old", logs.log(PASSING, label="1"), logs.log(PASSING, label="2"))
    new = logs.write(tmp_path / "new", logs.log(PASSING, label="1"), logs.log(skipping, label="2"),
                     logs.log(skipping, label="added since"))
    assert logs.report(tmp_path / "monday", old)["status"] == 0
    for baseline in ("monday", "monday/results.ktap"):
        runs = logs.report(tmp_path / "tuesday", new, "--baseline", tmp_path / baseline)["runs"]
        assert [run["baseline"] and len(run["baseline"]["regressions"]) for run in runs] == [
            0, 1, None]
    # A later report in the same folder leaves none of the earlier runs behind.
    logs.report(tmp_path / "tuesday", logs.write(tmp_path / "one", logs.log(PASSING)))
    assert len(logs.report(tmp_path / "again", tmp_path / "tuesday")["runs"]) == 1


@pytest.mark.parametrize("verdicts, words", [
    ({**PASSING, "suspend.new": "SKIP"}, None),
    ({"suspend.a": "PASS"}, "new skip: suspend.b did not run"),
])
def test_a_regression_exits_1(tmp_path, verdicts, words):
    old = logs.write(tmp_path / "old", logs.log(PASSING, firmware="Example 1.0"))
    new = logs.write(tmp_path / "new", logs.log(verdicts, firmware="Example 2.0"))
    document = logs.report(tmp_path / "out", new, "--baseline", old)
    regressions = document["runs"][0]["baseline"]["regressions"]
    assert document["status"] == len(regressions) == bool(words)
    order = [words or "Nothing got worse", "Example 1.0", "Example 2.0", "Scope", "Machine"]
    assert sorted(order, key=Page(tmp_path / "out").text.index) == order
    if words:
        assert words in ElementTree.parse(tmp_path / "out/junit.xml").find(
            ".//testcase[@name='host.baseline']/failure").get("message")


def test_a_racks_baseline_is_matched_by_machine(tmp_path):
    skipping = {**PASSING, "suspend.b": "SKIP"}
    old = logs.write(tmp_path / "old", logs.log(skipping, label="1"), logs.log(PASSING, label="2"))
    for label, status in (("1", 0), ("2", 1), ("3", 2)):
        new = logs.write(tmp_path / "new", logs.log(skipping, label=label))
        assert ptwake("report", new, "--baseline", old).status == status


@pytest.mark.parametrize("words, named", [
    (["missing"], "missing"),
    (["/dev/null"], "ptwake listen"),
    (["good", "--baseline", "empty"], "no result to compare"),
    (["good", "--kernel", "missing"], "--kernel"),
    (["good", "--out", "good/x"], "--out"),
    (["good", "--out", "old", "old"], "would replace"),
    (["good", "--baseline", "old", "--out", "old"], "would replace"),
])
def test_bad_usage_is_named_and_loses_nothing(tmp_path, monkeypatch, words, named):
    monkeypatch.chdir(tmp_path)
    for name in ("good", "old/results.ktap"):
        logs.write(tmp_path / name, logs.log(PASSING))
    (tmp_path / "empty").touch()
    outcome = ptwake("report", *words)
    assert outcome.status == 2 and named in outcome.stderr
    assert (tmp_path / "old/results.ktap").read_bytes() == (tmp_path / "good").read_bytes()


def test_a_soak_is_reported_in_constant_memory(tmp_path):
    assert logs.check_soak(tmp_path, 4000) < logs.check_soak(tmp_path, 1500) + 1024
    assert "1,500 cycles" in Page(tmp_path).text and "polyline" in dict(Page(tmp_path).tags)


def test_a_run_of_a_rack_takes_little_memory(tmp_path):
    """At 25 KiB each, 10,000 runs stay under 300 MB."""
    few, many = (logs.check_rack(tmp_path / str(count), count) for count in (101, 201))
    assert many - few < 100 * 25
    assert "the worst 100 runs" in Page(tmp_path / "201/out").text


def test_a_series_agrees_with_its_values():
    for rng in map(random.Random, range(30)):
        values = [int(rng.lognormvariate(8, 2)) for _ in range(rng.randint(1, 3000))]
        series = Series()
        for number, value in enumerate(values):
            series.add_cycle(number, value)
        assert series.median == pytest.approx(statistics.median_low(values), rel=0.004)
        assert len(series.buckets) <= MAX_BUCKETS
        for bucket in series.buckets:
            own = values[bucket.first:bucket.first + bucket.count]
            assert (bucket.least, bucket.most, bucket.total) == (min(own), max(own), sum(own))


def test_a_sticks_image_in_a_folder_is_named_as_not_read(tmp_path):
    logs.write(tmp_path / "one.log", logs.log(PASSING))
    (tmp_path / "s4.img").write_bytes(bytes(512))
    (tmp_path / "Stick.IMG").write_bytes(bytes(510) + b"\x55\xaa")
    outcome = ptwake("report", tmp_path)
    assert outcome.status == 0 and "Stick.IMG was not read" in outcome.stderr
    assert "s4.img" not in outcome.stderr
