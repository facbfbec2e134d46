"""The verdict gets out: with no console, after a hang or a power cut, and from a bad stick."""

import re

import pytest

from support.pc import COM1, END, ONE_SLEEP, RED, VERDICT_PAGE, Ram, Stick, switched_on, uefi


@pytest.fixture(scope="module")
def bad_day(tmp_path_factory):
    """One stick and one machine: a reset in a sleep, a power cut, and a run that RAM loses."""
    folder = tmp_path_factory.mktemp("bad-day")
    stick = Stick(folder, ONE_SLEEP, "cycles=3", "sleep=600", "label=Rack-7")
    machine = [*uefi(folder), *stick.plugged(), *COM1]
    pages = []
    with switched_on(folder, *machine) as pc:
        pc.until_asleep(after="cycle 2: entering S3")
        pc.reset()
        pages.append(pc.hear(VERDICT_PAGE))
        first_log = stick.log(1)
        pc.press("ret")
        pages.append(pc.hear("A used stick waits"))
        pc.press("1")
        pc.until_asleep(after="entering S3")

    stick.configure(ONE_SLEEP, "again=yes", "end=halt")
    with Ram(folder, 256) as ram, switched_on(folder, *machine, *ram.fitted) as pc:
        pages.append(pc.hear("A new run follows"))
        address = re.findall(r"# record: \d+ KiB at (\w+)", pc.hear(END))[0]
        pc.until(pc.is_halted)
        ram.write(int(address, 16) + 8192, b"X")
        pc.reset()
        pages.append(pc.hear("A new run follows"))
    return stick, pages, first_log


def test_a_reset_in_a_sleep_is_reported_with_test_cycle_and_phase(bad_day):
    stick, pages, _ = bad_day
    hang = "hang: test=suspend.pt-off cycle=2 phase=asleep"
    assert "ptwake: ERROR" in pages[0] and hang in pages[0]
    assert f"\n# {hang}\nnot ok 1 suspend.pt-off # ERROR the machine hung or reset" in stick.log(1)
    assert stick.log(1).endswith("cycle 2: entering S3\n# end: status=3\n")


def test_the_boot_that_reports_starts_no_run(bad_day):
    _, pages, _ = bad_day
    assert "KTAP" not in pages[0] + pages[1] and "5  Safe mode" in pages[1]


def test_a_power_cut_is_reported_as_started_and_never_finished(bad_day):
    stick, pages, _ = bad_day
    assert "ptwake: ERROR" in pages[2] and "started, never finished" in pages[2]
    assert "# ERROR started, never finished" in stick.log(2) and "# label: Rack-7" in stick.log(2)
    assert re.search(r"^# date: 20\d\d-.*^# system: QEMU, ", stick.log(2), re.M | re.S)


def test_the_verdict_outlives_a_damaged_log_but_that_log_is_no_pass(bad_day):
    stick, pages, _ = bad_day
    assert "ptwake: PASS" in pages[3] and "did not survive in RAM" in pages[3]
    assert "# ERROR the run ended with PASS" in stick.log(3)
    assert stick.tool("mtype", "::/results/0003/damaged.txt").startswith("XTAP version 1\n")


def test_report_passes_none_of_them(bad_day, tmp_path, ptwake):
    stick, _, _ = bad_day
    stick.tool("mcopy", "-s", "::/results", tmp_path)
    outcomes = [ptwake("report", tmp_path / "results" / name) for name in ("0001", "0002", "0003")]
    assert [outcome.status for outcome in outcomes] == [3, 3, 3]
    assert "phase asleep" in " ".join(outcomes[0].stdout.split())


def test_later_runs_leave_earlier_results_alone(bad_day):
    stick, _, first_log = bad_day
    assert stick.log(1) == first_log
    assert [name for name in stick.results() if name.endswith("/")] == ["0001/", "0002/", "0003/"]
    assert stick.tool("mdir", "-b", "::/results/kernels").count(".elf") == 1


def test_a_full_or_read_only_stick_shows_the_verdict_and_keeps_it_for_later(tmp_path):
    stick = Stick(tmp_path, "tests=suspend.snapshot-topa", "without=syscore", "again=yes")
    stick.tool("mmd", "::/results", "::/results/0041")
    stick.put("results/0041/results.ktap", b"an earlier run\n")
    earlier = stick.results()
    stick.fill(bytes_left=2048)  # Room for the folder, and for the start of the log.
    machine = [*uefi(tmp_path), *COM1]
    panel_4k = ["-device", "VGA,vgamem_mb=64,xres=3840,yres=2160,refresh_rate=30000"]

    with switched_on(tmp_path, *machine, *stick.plugged(), *panel_4k) as pc:
        page = pc.hear(VERDICT_PAGE)
        assert "ptwake: FAIL" in page and "NOT SAVED: the stick is full" in page
        # It is read at four times the font's size.
        assert "verdict: FAIL on emulation" in pc.until_shown(VERDICT_PAGE)
        assert len(pc.screen()) == 2160
        stem_of_the_f = sum(row.startswith(b"\xff" * 64) for row in pc.screen(RED))
        assert stem_of_the_f >= 2160 / 4
    assert stick.results() == earlier

    stick.tool("mdel", "::/filler")
    with switched_on(tmp_path, *machine, *stick.plugged(read_only=True)) as pc:
        page = pc.hear(VERDICT_PAGE)
        assert "ptwake: FAIL" in page and "NOT SAVED: the stick is read-only" in page

    with switched_on(tmp_path, *machine, *stick.plugged()) as pc:
        assert "results/0042/results.ktap" in pc.hear(VERDICT_PAGE)
    assert "# FAIL the run ended with FAIL" in stick.log(42)
    assert stick.log(41) == "an earlier run\n"
