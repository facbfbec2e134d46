"""Seeded properties of the log parser: noise changes nothing, and damage never passes."""

import io
import random

import pytest

from ptwake_host.log.ktap import Result, Verdict
from ptwake_host.log.lines import MAX_LINE_BYTES, LineSplitter
from ptwake_host.log.transcript import Transcript
from ptwake_host.status import Status, worst
from support.logs import encode

ROUNDS = 300
NOISE = [b"\x1b[2J", b"\x1b[01;01H", b"\x1b[=3h", b"\x1bc", b"\r", b"\0", b"\xff\xfe",
         b"BdsDxe: starting Boot0001", b"SeaBIOS (version 1.16)\r\n", b"\r\n"]
# Text of the user's or the firmware's that looks like KTAP.
TRICKY = ["plain", "not ok 9 x.y", "KTAP version 1", "1..3", "Bail out!", "# end: status=0", "né"]


def make_log(rng, verdicts=tuple(Verdict)):
    """A sound log: its lines, its results and its status."""
    results = [Result("suite.first", Verdict.PASS)]
    for number in range(rng.randrange(6)):
        verdict = rng.choice(verdicts)
        reason = "" if verdict is Verdict.PASS else rng.choice(TRICKY)
        results.append(Result(f"suite.test-{number}", verdict, reason))
    rng.shuffle(results)
    status = worst(*(result.status for result in results))
    lines = ["KTAP version 1", f"1..{len(results)}"]
    for number, result in enumerate(results, 1):
        lines += [f"# step: {result.name}: {rng.choice(TRICKY)}", result.line(number)]
    return [*lines, f"# end: status={status.value}"], results, status


def read(*chunks):
    output = io.StringIO()
    transcript, splitter = Transcript([output], []), LineSplitter()
    for chunk in chunks:
        for line in splitter.feed(chunk):
            transcript.read(line)
    status = transcript.finish("").status
    return output.getvalue().splitlines(), transcript.results, status


def assert_failure(data):
    lines, _, status = read(data)
    assert status in (Status.FAILED, Status.ERROR), data
    assert lines[0] == "KTAP version 1" and lines[1].startswith("1..")
    assert any(line.startswith("not ok ") for line in lines), data


def test_noise_and_chunking_change_nothing():
    for rng in map(random.Random, range(ROUNDS)):
        expected = make_log(rng)
        data = b"".join(b"".join(rng.choices(NOISE, k=rng.randrange(3))) + encode([line])
                        for line in expected[0])
        cuts = sorted(rng.choices(range(len(data)), k=20))
        chunks = [data[start:stop] for start, stop in zip([0, *cuts], [*cuts, len(data)])]
        assert read(*chunks) == expected, data


def test_a_log_cut_anywhere_is_a_failure():
    for rng in map(random.Random, range(10)):
        data = encode(make_log(rng, [Verdict.PASS, Verdict.SKIP])[0])
        for length in range(len(data) - 1):
            assert_failure(data[:length])


def test_a_lost_repeated_or_moved_line_is_a_failure():
    for rng in map(random.Random, range(ROUNDS)):
        lines = [line for line in make_log(rng, [Verdict.PASS, Verdict.SKIP])[0]
                 if not line.startswith("# step")]
        at = rng.randrange(len(lines) - 1)
        assert_failure(encode(lines[:at] + lines[at + 1:]))
        assert_failure(encode(lines[:at + 1] + lines[at:]))
        assert_failure(encode([*lines[:at], lines[at + 1], lines[at], *lines[at + 2:]]))


def test_no_damaged_byte_makes_a_failing_log_pass():
    for rng in map(random.Random, range(ROUNDS * 10)):
        lines, _, status = make_log(rng)
        if status != Status.PASSED:
            data = encode(lines)
            at = rng.randrange(len(data))
            assert_failure(data[:at] + rng.randbytes(rng.randrange(2)) + data[at + 1:])


def test_random_bytes_are_a_failure():
    for rng in map(random.Random, range(ROUNDS)):
        assert_failure(b"KTAP version 1\n1..1\n" + rng.randbytes(2000))


@pytest.mark.parametrize("result, end, status", [
    ("not ok 1 a.b # FAIL x", 0, Status.FAILED),
    ("not ok 1 a.b # ERROR x", 0, Status.ERROR),
    ("ok 1 a.b # SKIP x", 0, Status.SKIPPED),
    ("ok 1 a.b", 77, Status.SKIPPED),
    ("ok 1 a.b", 1, Status.FAILED),
    ("ok 1 a.b", 5, Status.ERROR),
    ("nXt ok 1 a.b # FAIL x", 0, Status.ERROR),
])
def test_the_status_is_the_worst_of_the_lines_and_the_kernels_own(result, end, status):
    assert read(encode(["KTAP version 1", "1..1", result, f"# end: status={end}"]))[2] == status


def test_an_endless_line_is_not_kept():
    splitter = LineSplitter()
    for _ in range(4):
        splitter.feed(b"x" * MAX_LINE_BYTES)
    assert splitter.feed(b"\n") == ["x" * MAX_LINE_BYTES]
