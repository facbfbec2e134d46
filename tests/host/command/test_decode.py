"""host.decode and ptdecode, on traces written by hand for a kernel of a few instructions."""

import base64
import random
import shutil
import subprocess
import zlib

import pytest

from ptwake_host.checks import decode, kernels
from ptwake_host.checks.host_check import Evidence
from ptwake_host.log import traces
from ptwake_host.log.ktap import Verdict
from ptwake_host.log.transcript import Transcript
from support import logs
from support.command import ROOT, ptwake

BASE = 0x100000
START, STOP, SPIN, WAYPOINTS, SPACING = BASE, BASE + 4, BASE + 6, BASE + 0x10, 4
SOURCE = """
bits 64
global _start
_start: call rax
        jnz _start
stop:   wrmsr
spin:   jmp spin
leap:   jmp _start
align 16
waypoints:
%rep 16
        nop
        ret
        align 4
%endrep
"""

PSB, PSBEND, MODE_64, OVF = b"\x02\x82" * 8, b"\x02\x23", b"\x99\x01", b"\x02\xf3"
TIP, PGE, FUP, PGD = 0x0d, 0x11, 0x1d, b"\x01"
RETURN_AND_LOOP, RETURN_AND_LEAVE = b"\x0e", b"\x0c"


def ip(kind, address):
    return bytes([kind | 3 << 5]) + address.to_bytes(6, "little")


ENABLE = PSB + PSBEND + MODE_64 + ip(PGE, START)
PSB_RUNNING = PSB + MODE_64 + ip(FUP, START) + PSBEND


def steps(path):
    return b"".join(ip(TIP, WAYPOINTS + SPACING * int(step, 16)) + RETURN_AND_LOOP for step in path)


def last_steps(path):
    return steps(path)[:-1] + RETURN_AND_LEAVE + ip(FUP, STOP) + PGD


WHOLE = ENABLE + last_steps("3f0a")


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernel")
    (folder / "k.asm").write_text(SOURCE)
    for command in ("nasm -f elf64 k.asm", f"ld -Ttext={BASE:#x} -o k.elf k.o",
                    "objcopy -O binary -j .text k.elf k.bin"):
        subprocess.run(command.split(), cwd=folder, check=True)
    return folder / "k.elf"


@pytest.fixture
def lines(kernel):
    """The log lines of one trace, as docs/reference/formats.md describes them."""
    def make(data, path="", number=1, **fields):
        header = {"test": "pt.example", "cpu": 1, "model": "6/0x5e/3", "errata": "known",
                  "kernel": hex(zlib.crc32(kernel.with_suffix(".bin").read_bytes())),
                  "size": len(data), "start": "enable", "end": "disable", "least": 1,
                  "waypoints": f"{WAYPOINTS:#x}+{SPACING}", **fields}
        body = [" ".join(f"{key}={value}" for key, value in header.items()), f"path={path}"]
        body += [f"data={base64.b64encode(data[at:at + 24]).decode()}"
                 for at in range(0, len(data), 24)]
        body.append(f"crc=0x{zlib.crc32(''.join(body).encode()):08x}")
        return [f"# trace: id={number} {each}" for each in body]
    return make


def read(lines):
    transcript = Transcript([], [])
    for line in ("KTAP version 1", *lines):
        transcript.read(line)
    return Evidence(transcript.log, transcript.traces, None)


@pytest.fixture
def judge(kernel):
    return lambda lines: decode.DecodeCheck(kernel).judge(read(lines))


LEGAL = {
    "whole": (WHOLE, "3f0a", {"least": 16}),
    "overflow": (ENABLE + steps("3f") + OVF + ip(FUP, START) + last_steps("0a"), "3f7770a", {}),
    "smi": (ENABLE + steps("3f") + ip(FUP, START) + PGD + MODE_64 + ip(PGE, START)
            + last_steps("0a"), "3f0a", {}),
    "wrapped": (steps("12")[3:] + PSB_RUNNING + last_steps("0a"), "5120a", {"start": "mid-stream"}),
    "cut in a packet": ((ENABLE + steps("3f0"))[:-3], "3f0a", {"end": "cut"}),
    "sleep": (WHOLE + WHOLE, "", {"sleep": len(WHOLE), "least": 16}),
    "sleep with state kept": (WHOLE + WHOLE[len(PSB + PSBEND):], "",
                              {"sleep": len(WHOLE), "least": 16}),
}


@pytest.mark.parametrize("name", LEGAL)
def test_legal_trace_passes(name, lines, judge):
    data, path, fields = LEGAL[name]
    result = judge(lines(data, path, **fields))
    assert (result.name, result.verdict, result.reason) == ("host.decode", Verdict.PASS, "")


WRONG = {
    "other step": (WHOLE, "3e0a", {}, "from step 1 the code ran e0a, and the trace says f0a"),
    "lost step": (WHOLE, "3f50a", {}, "from step 2"),
    "lost start": (WHOLE, "13f0a", {}, "from step 0"),
    "lost end": (ENABLE + steps("3f"), "3f0a", {}, "the trace says no more"),
    "lost end of a ring": (WHOLE, "3f0a1", {"start": "mid-stream"}, "ends before the path"),
    "other step after overflow": (ENABLE + steps("3") + OVF + ip(FUP, START) + last_steps("0b"),
                                  "3f0a", {}, "after a gap"),
    "no packet": (ENABLE + steps("3") + b"\x02\xff" + last_steps("a"), "", {}, "libipt stops"),
    "lost TIP": (ENABLE + RETURN_AND_LOOP + last_steps("a"), "", {}, "libipt stops"),
    "outside the code": (ENABLE + ip(TIP, 0x5000) + last_steps("a"), "", {}, "no memory mapped"),
    "endless loop": (ENABLE + ip(TIP, SPIN) + last_steps("a"), "", {}, "after spin+0x0"),
    "sleep with no stop": (ENABLE + steps("3") + WHOLE, "", {"sleep": len(ENABLE) + 8},
                           "libipt stops"),
}


@pytest.mark.parametrize("name", WRONG)
def test_wrong_trace_fails(name, lines, judge):
    data, path, fields, reason = WRONG[name]
    result = judge(lines(data, path, **fields))
    assert result.verdict is Verdict.FAIL
    assert result.reason.startswith("trace 1 (pt.example, CPU 1): ") and reason in result.reason


UNJUDGED = {
    "empty": (b"", "", {}, "only 0 instructions"),
    "no PSB": (last_steps("3f"), "3f", {"start": "mid-stream"}, "only 0 instructions"),
    "short": (WHOLE, "", {"least": 17}, "only 16 instructions"),
    "no PSB before the sleep": (last_steps("3") + WHOLE, "", {"sleep": 16}, "before the sleep"),
    "nothing after the wake": (WHOLE + bytes(9), "", {"sleep": len(WHOLE)}, "after the wake"),
    "no step": (ENABLE, "3f", {"end": "cut"}, ""),
    "another kernel": (WHOLE, "", {"kernel": "0x1"}, "is not the kernel that ran"),
    "bad field": (WHOLE, "", {"model": "skylake"}, "cannot read the number"),
    "bad name": (WHOLE, "", {"test": "../x"}, "no test's name"),
    "bad size": (WHOLE, "", {"size": 999}, "of 999 bytes"),
}


@pytest.mark.parametrize("name", UNJUDGED)
def test_trace_that_cannot_be_judged_is_an_error(name, lines, judge):
    data, path, fields, reason = UNJUDGED[name]
    result = judge(lines(data, path, **fields))
    assert result.verdict is Verdict.ERROR and reason in result.reason


@pytest.mark.parametrize("model, errata, verdict", [
    ("6/0x5e/3", "known", Verdict.PASS),
    ("6/0xcc/0", "known", Verdict.PASS),  # newer than libipt's list
    ("6/0x5c/9", "known", Verdict.FAIL),
    ("6/0x5e/3", "none", Verdict.PASS),  # as real Skylakes were measured
    ("6/0x97/2", "none", Verdict.FAIL),
])
def test_bdm70_is_tolerated_by_model(model, errata, verdict, lines, judge):
    data = PSB_RUNNING + ip(PGE, START) + last_steps("3f")
    assert judge(lines(data, "3f", model=model, errata=errata)).verdict is verdict


@pytest.mark.parametrize("model, errata, verdict", [
    ("6/0x5e/3", "known", Verdict.PASS),
    ("6/0xa7/1", "known", Verdict.PASS),
    ("6/0x97/2", "known", Verdict.FAIL),
    ("6/0xcc/0", "known", Verdict.FAIL),
    ("6/0x5c/9", "known", Verdict.FAIL),
    ("6/0x5e/3", "none", Verdict.FAIL),
])
def test_skl014_is_tolerated_by_model(model, errata, verdict, lines, judge):
    leap = SPIN + 2
    data = PSB + PSBEND + MODE_64 + ip(PGE, leap) + PGD + ip(PGE, leap) + ip(PGD[0], START)
    result = judge(lines(data, model=model, errata=errata, filters=f"{leap}-{leap + 1}"))
    assert result.verdict is verdict


def test_no_trace_is_a_skip(judge):
    assert judge([]).verdict is Verdict.SKIP


def test_a_failure_outranks_an_earlier_error(lines, judge):
    result = judge(lines(b"") + lines(WHOLE, "1", number=2))
    assert result.verdict is Verdict.FAIL and result.reason.endswith("(and 1 more)")


def test_every_lost_line_and_lost_trace_is_an_error(lines, judge):
    each = [lines(WHOLE, "3f0a", number) for number in (1, 2, 3)]
    verdict = ["# counts: traces=3"]
    log = sum(each, [])
    assert judge(log + verdict).verdict is Verdict.PASS
    for at in range(len(log)):
        assert judge(log[:at] + log[at + 1:] + verdict).verdict is Verdict.ERROR
    for at in range(len(each)):
        result = judge(sum(each[:at] + each[at + 1:], []) + verdict)
        assert (result.verdict, result.reason) == (Verdict.ERROR, f"trace {at + 1} is missing")


def test_every_changed_character_is_noticed(lines):
    log = lines(WHOLE, "3f0a")
    for row, line in enumerate(log):
        for at in range(len("# "), len(line)):
            changed = line[:at] + ("8" if line[at] == "7" else "7") + line[at + 1:]
            assert read(log[:row] + [changed] + log[row + 1:]).traces.problems()


def test_random_gaps_in_a_true_path_are_accepted():
    chance = random.Random(1)
    for _ in range(500):
        path = "".join(chance.choices("01", k=30))
        cuts = [0, *sorted(chance.choices(range(31), k=2 * chance.randrange(4))), 30]
        stretches = [path[a:b] for a, b in zip(cuts[::2], cuts[1::2])]
        assert decode.path_difference(path, stretches) == ""
        stretches[chance.randrange(len(stretches))] += "2"
        assert decode.path_difference(path, stretches)


def test_listings_and_saved_files(lines, kernel, tmp_path):
    trace, = read(lines(ENABLE + last_steps("3"))).traces.traces
    assert decode.listing(trace, "packets").splitlines() == [
        "000000 PSB", "000010 PSBEND", "000012 MODE.Exec 64-bit", "000014 TIP.PGE 0000000000100000",
        "00001b TIP 000000000010001c", "000022 TNT TN", "000023 FUP 0000000000100004",
        "00002a TIP.PGD"]
    assert decode.listing(trace, "path", kernel).splitlines() == [
        "enable at=_start+0x0", "run at=_start+0x0 instructions=1",
        "run at=waypoints+0xc instructions=2", "run at=_start+0x2 instructions=1",
        "disable at=stop+0x0", "total instructions=4"]
    traces.save([trace], tmp_path)
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {
        "trace-0001-pt.example-cpu1.pt": trace.data}


def saved_log(path, trace_lines):
    return logs.write(path, logs.log({"pt.example": "PASS"}, [line[2:] for line in trace_lines]))


def decode_result(document):
    return document["runs"][0]["tests"][-1]


@pytest.mark.parametrize("data, verdict, reason", [
    (WHOLE, Verdict.SKIP, "traces not decoded"),
    (ENABLE + b"\x02\xff" + last_steps("a"), Verdict.FAIL, "libipt stops at byte 0x1b"),
    (last_steps("a"), Verdict.ERROR, "no PSB"),
])
def test_without_its_kernel_the_packets_are_still_checked(lines, data, verdict, reason):
    result = decode.DecodeCheck().judge(read(lines(data)))
    assert result.verdict is verdict and reason in result.reason


@pytest.mark.parametrize("place", ["boot/ptwake.elf", "results/kernels/0123456789abcdef.elf"])
def test_a_sticks_kernel_is_found_among_others(lines, kernel, tmp_path, place):
    log = saved_log(tmp_path / "results/0001/results.ktap", lines(WHOLE, "3f0a"))
    logs.write(tmp_path / "results/kernels/00.elf", ["no ELF file"])
    (tmp_path / "boot").mkdir()
    shutil.copy(kernel, tmp_path / place)
    assert kernels.find(kernels.build_of(kernel), kernels.near(log)) == tmp_path / place


def test_results_stand_alone_once_they_have_met_their_kernel(lines, kernel, tmp_path):
    log = saved_log(tmp_path / "a/b/c/log", lines(WHOLE, "3f0a"))
    first = logs.report(tmp_path / "first", log)
    assert first["status"] == 0 and first["runs"][0]["traces_not_decoded"]
    assert "held. Note: traces not decoded" in (tmp_path / "first/report.html").read_text()
    second = logs.report(tmp_path / "second", tmp_path / "first", "--kernel", kernel)
    assert decode_result(second)["verdict"] == "PASS" and len(second["runs"][0]["tests"]) == 2
    assert "at=waypoints" in ptwake("decode", "--path", tmp_path / "second").stdout
    # Not to decode them is no regression, and a wrong kernel is no pass.
    assert ptwake("report", log, "--baseline", tmp_path / "second").status == 0
    assert ptwake("report", log, "--kernel", ROOT / "build/ptwake.elf").status == 3


def test_a_full_disk_leaves_the_kept_kernel_whole(lines, kernel, tmp_path):
    log = saved_log(tmp_path / "log", lines(WHOLE, "3f0a"))
    words = ("report", log, "--kernel", kernel, "--out", tmp_path / "out")
    assert ptwake(*words).status == 0
    (kept,) = (tmp_path / "out/kernels").iterdir()
    kept.with_suffix(".part").symlink_to("/dev/full")
    outcome = ptwake(*words)
    assert outcome.status == 3 and "No space left on device" in outcome.stderr
    assert list(kept.parent.iterdir()) == [kept] and kept.read_bytes() == kernel.read_bytes()


def test_a_trace_with_no_psb_is_listed_up_to_its_end(lines, kernel, tmp_path):
    log = saved_log(tmp_path / "log", lines(b"\x02\xff" + last_steps("3f"), start="mid-stream"))
    packets, path = ptwake("decode", log), ptwake("decode", log, "--path", "--kernel", kernel)
    assert packets.status == 0 and packets.stdout.endswith("0100004\n000019 TIP.PGD\n")
    assert path.status == 3 and "no PSB" in path.stderr


@pytest.mark.parametrize("words, message", [
    ([], "usage:"), (["path"], "usage:"), (["packets", "--colour"], "usage:"),
    (["path", "--kernel", "absent"], "absent: No such file"),
    (["path", "--kernel", "Makefile"], "Makefile is not an ELF file"),
    (["packets", *["--filter=1-2"] * 5], "at most 4 ranges"),
])
def test_ptdecode_refuses_bad_arguments(words, message):
    done = subprocess.run([ROOT / "build/ptdecode", *words], input="", cwd=ROOT, text=True,
                          capture_output=True)
    assert done.returncode == 2 and message in done.stderr


@pytest.mark.parametrize("model, errata, lead, verdict", [
    ("6/0x5c/9", "none", 2, Verdict.PASS), ("6/0x5f/1", "known", 2, Verdict.PASS),
    ("6/0x5f/1", "none", 2, Verdict.FAIL), ("6/0x5e/3", "known", 2, Verdict.FAIL),
    ("6/0x5c/9", "known", 3, Verdict.FAIL)])
def test_only_goldmont_may_put_the_next_address_in_a_fup(lines, judge, model, errata, lead,
                                                         verdict):
    smi = ip(FUP, START + lead) + PGD + MODE_64 + ip(PGE, START)  # before `call rax`, of 2 bytes
    data = ENABLE + smi + steps("3f") + smi + last_steps("0a")
    assert judge(lines(data, "3f0a", model=model, errata=errata)).verdict is verdict
