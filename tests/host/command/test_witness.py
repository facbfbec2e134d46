"""host.emulator-log: each way in which the emulator's log and the kernel can disagree."""

import itertools
import random
import tracemalloc

import pytest

from ptwake_host.checks.host_check import Evidence
from ptwake_host.checks.witness import EmulatorLogCheck
from ptwake_host.checks.writelog import Moment, WriteLog
from ptwake_host.log import ranges
from ptwake_host.log.ktap import Log, Note, Result, Verdict
from ptwake_host.log.traces import Collector

HEADER = "ptemu-log version=1 cpu=skylake"
ENABLE = "enable cpu=0 tsc=0x50"


def write(start, size=0x80, cpu=0):
    return f"write cpu={cpu} start={start:#x} size={size:#x}"


def window(**changes):
    """The TSC restarts at the wake, so `to` is below `from`."""
    values = {"test": "suspend.a", "wake": 1, "from": 0x900, "to": 0x100,
              "buffer": "0x5000+0x1000,0x6000+0x1000", "stray": "none", "traced": 1, **changes}
    return " ".join(f"{key}={value}" for key, value in values.items())


WOKEN = ["sleep", "wake", ENABLE, write(0x5f00, 0x200)]
CPU_1 = ["enable cpu=1 tsc=0x60", write(0x9000, cpu=1)]
WINDOW_1 = window(cpu=1, buffer="0x9000+0x1000")
BOTH = window(cpus="0-1", buffer="0x5000+0x1000*2/0x1000,0x9000+0x1000*2/0x4000")
AWAKE = {"wake": 0, "slept": 0, "from": 0x10}
REBOOTED = ["enable cpu=0 tsc=0x910", write(0x5000), "reset", "reset", ENABLE, write(0x5080)]
ACROSS_RESET = [window(wake=0, slept=0, from_resets=0, resets=1)]


@pytest.fixture
def judge(tmp_path):
    def judge(lines, windows, verdict=Verdict.PASS, header=HEADER):
        path = tmp_path / "emulator.log"
        with path.open("w") as file:
            file.writelines(line + "\n" for line in itertools.chain([header], lines))
        check, log = EmulatorLogCheck(), Log()
        for text in windows:
            check.observe(Note("", "window", text))
            log.results[:1] = [Result("suspend.a", verdict)]
        return check.judge(Evidence(log, Collector(), path))
    return judge


@pytest.mark.parametrize("lines, windows, verdict", [
    (WOKEN, [window()], Verdict.PASS),
    (["sleep", "wake"], [window(buffer="none", traced=0)], Verdict.PASS),
    ([*WOKEN, write(0)], [window(stray="0x2+0x70")], Verdict.FAIL),
    ([*WOKEN, write(0), write(0x100, 1)], [window(control=1, stray="0x2+0x70")], Verdict.PASS),
    ([*WOKEN, write(0, 0x9000)], [window(control=1, stray="0x0+0x1000,more")], Verdict.PASS),
    ([*WOKEN, ENABLE + " by=firmware", write(0), "scribble start=0 size=8"], [window()],
     Verdict.PASS),
    (["enable cpu=0 tsc=0x8ff", write(0), *WOKEN, "enable cpu=0 tsc=0x101", write(0)], [window()],
     Verdict.PASS),
    (["enable cpu=0 tsc=0x10", "sleep", "wake", write(0x5000)], [window()], Verdict.PASS),
    ([*WOKEN, "enable cpu=0 tsc=0x200", write(0)],
     [window(), window(test="suspend.b", slept=0, traced=0, stray="0x0+0x80",
                       **{"from": 0x180, "to": 0x280})], Verdict.FAIL),
    ([*WOKEN, *CPU_1], [window(cpu=0), WINDOW_1], Verdict.PASS),
    ([*WOKEN, *CPU_1], [BOTH], Verdict.PASS),
    ([ENABLE, write(0x5000)], [window(**AWAKE)], Verdict.PASS),
    ([*REBOOTED, "enable cpu=0 tsc=0x200", write(0), *WOKEN],
     [*ACROSS_RESET, window(resets=1)], Verdict.PASS),
], ids=["clean", "PT off", "both saw a stray write", "control", "more ranges than fit a line",
        "firmware's writes", "writes outside the window", "trace on through the sleep",
        "a cycle that never slept", "a window for each CPU", "one for both",
        "no S3", "across a reset"])
def test_agreement(judge, lines, windows, verdict):
    assert judge(lines, windows, verdict) == Result("host.emulator-log", Verdict.PASS)


@pytest.mark.parametrize("lines, windows, words", [
    ([*WOKEN, "sleep", "wake"], [window()], "counted 1 wakes, the emulator 2"),
    ([], [window(traced=0)], "counted 1 wakes, the emulator 0"),
    (WOKEN, [], "counted 0 wakes, the emulator 1"),
    ([*WOKEN, *WOKEN], [window(), window()], "calls wake 2 wake 1"),
    (WOKEN, [window(stray="0x0+0x10")], "blames the trace for 0x0+0x10"),
    ([*WOKEN, ENABLE + " by=firmware", write(0)], [window(stray="0x0+0x10")], "blames the trace"),
    ([*WOKEN, write(0x6ff0, 0x11)], [window()], "wrote 0x7000+0x1, outside the buffer"),
    (["enable cpu=0 tsc=0x900", write(0x40), *WOKEN], [window()], "wrote 0x40+0x80"),
    ([*WOKEN, "enable cpu=1 tsc=0x60", write(0, cpu=1)], [window()], "wrote 0x0+0x80"),
    ([*WOKEN, write(0)], [window(stray="0x0+0x80")], "passed in spite of a stray write at 0x0"),
    ([*WOKEN, write(0, 0x1010)], [window(control=1, stray="0x0+0x1000")],
     "did not report the stray write at 0x1000+0x10"),
    (WOKEN, [window(control=1)], "no stray write for it to catch"),
    (["enable cpu=0 tsc=0x910", write(0x5000), "sleep", "wake"], [window()],
     "wrote nothing to its buffer (0x5000+0x1000,"),
    ([*WOKEN, *CPU_1, write(0x5000, cpu=1)], [window(cpu=0), WINDOW_1], "CPU 1, wake 1: the emu"),
    ([*WOKEN, *CPU_1, write(0xa000, cpu=1)], [BOTH], "CPU 1, wake 1: the emulator wrote 0xa000"),
    (WOKEN, [window(cpu=0), WINDOW_1], "wrote nothing to its buffer (0x9000"),
    (WOKEN, [window(cpu=0), window(cpu=0)], "calls wake 2 wake 1"),
    ([], [window(**AWAKE)], "wrote nothing"),
    ([*REBOOTED, write(0)], ACROSS_RESET, "wrote 0x0+0x80"),
    ([*REBOOTED[:2], write(0), *REBOOTED[2:]], ACROSS_RESET, "wrote 0x0+0x80"),
])
def test_disagreement(judge, lines, windows, words):
    result = judge(lines, windows)
    assert result.verdict is Verdict.FAIL and words in result.reason


def test_a_long_soak_is_compared_in_constant_memory(judge):
    cycles = 3000
    windows = (window(wake=wake + 1) for wake in range(cycles))
    lines = (line for _ in range(cycles) for line in WOKEN)
    tracemalloc.start()
    result = judge(lines, windows)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    # Python's own free lists fill to about half of this; a kept window or write would not fit.
    assert result.verdict is Verdict.PASS and peak < 300_000


def test_nothing_to_compare_is_a_skip(judge):
    assert judge([ENABLE, write(0)], []).verdict is Verdict.SKIP


@pytest.mark.parametrize("header, lines, windows", [
    ("", [], [window()]),
    ("ptemu-log version=2", WOKEN, [window()]),
    (HEADER, [write(0)], [window()]),
    (HEADER, [ENABLE, "write cpu=0 start=0x"], [window()]),
    (HEADER, WOKEN, [window(stray="0x10")]),
    (HEADER, WOKEN, [window(traced="")]),
    (HEADER, WOKEN, [window(cpus="0-2")]),
])
def test_what_cannot_be_read_is_an_error(judge, header, lines, windows):
    assert judge(lines, windows, header=header).verdict is Verdict.ERROR


def test_a_log_cut_inside_a_number_is_refused():
    with pytest.raises(ValueError, match="line 3"):
        WriteLog([HEADER + "\n", ENABLE + "\n", "write cpu=0 start=0x0 size=0x1"]).count_wakes()


def test_the_write_log_gives_back_what_the_guest_wrote():
    for rng in map(random.Random, range(200)):
        lines, expected, wakes = [HEADER], [], 0
        for _ in range(rng.randrange(30)):
            if rng.random() < 0.2:
                lines += ["sleep", "wake"]
                wakes += 1
            cpu, tsc, start = rng.randrange(3), rng.getrandbits(64), rng.getrandbits(40)
            by_firmware = rng.random() < 0.3
            lines += [f"enable cpu={cpu} tsc={tsc:#x} new=key" + " by=firmware" * by_firmware,
                      rng.choice(["", "new-word cpu=x", "enable cpu=9 tsc=0 by=firmware"]),
                      f"write size=64 start={rng.choice([hex, str])(start)} cpu={cpu}"]
            if not by_firmware:
                expected.append((cpu, Moment(wakes, 0, tsc), range(start, start + 64)))
        log = WriteLog(line + "\n" for line in lines)
        first, last = sorted(Moment(rng.randint(0, wakes), 0, rng.getrandbits(64)) for _ in "ab")
        assert log.between(first, last) == [each for each in expected if first <= each[1] <= last]
        assert log.count_wakes() == wakes


def test_range_arithmetic_agrees_with_sets():
    for rng in map(random.Random, range(1000)):
        whole, *holes = (range(*sorted(rng.choices(range(40), k=2))) for _ in range(4))
        left = [address for part in ranges.outside(whole, holes) for address in part]
        assert left == sorted(set(whole).difference(*holes))
        assert ranges.overlap(whole, holes[0]) == bool(set(whole) & set(holes[0]))
