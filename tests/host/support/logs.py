"""Logs in the kernel's form, for the tests that need no machine, or more cycles than one has."""

import json
import random
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from support.command import PTWAKE, ptwake

SAMPLE = Path(__file__).parents[1] / "format-1"
HEADER = {
    "ptwake": "version=0.1.0 run=00000000000000aa platform=silicon build=0x1",
    "firmware": "Example, version 1.0 of 01/02/2020",
    "board": "Example, Board A",
    "options": "(defaults)",
}
PHASES = ("freeze", "devices-suspend", "firmware-prepare", "cpus-offline", "syscore-suspend",
          "early-restore", "syscore-resume", "cpus-online", "firmware-finish", "devices-resume",
          "thaw")
CALLBACKS = [f"{name}.{way}" for name in ("console", "clock", "lapic", "irq-work", "intel_pt")
             for way in ("suspend", "resume")]
SPIKE_US = 98_765


def log(verdicts: dict[str, str], notes: Iterable[str] = (), **header: str) -> Iterator[str]:
    """A run with these verdicts by test. `notes` are the first test's diagnostics."""
    yield from ("KTAP version 1", f"1..{len(verdicts)}")
    header = {**HEADER, **header}
    yield from (f"# {key}: {value}" for key, value in header.items())
    for number, (name, verdict) in enumerate(verdicts.items(), 1):
        if verdict != "SKIP":
            yield from (f"# test: name={name}", f"# step: {name}: starting")
        if number == 1:
            yield from (f"# {note}" for note in notes)
        outcome = "ok" if verdict in ("PASS", "SKIP") else "not ok"
        yield f"{outcome} {number} {name}" + ("" if verdict == "PASS" else f" # {verdict} because")
    passed, failed, errors, skipped = map(list(verdicts.values()).count,
                                          ("PASS", "FAIL", "ERROR", "SKIP"))
    word, status = (("FAIL", 1) if failed else ("ERROR", 3) if errors else ("PASS", 0) if passed
                    else ("SKIP", 77))
    yield f"# ptwake: {header['ptwake']}"
    yield (f"# counts: verdict={word} passed={passed} failed={failed} errors={errors} "
           f"skipped={skipped}")
    yield f"# end: status={status}"


def cycles(count: int, resume_us: int = 3000, spike_at: int = 0) -> Iterator[str]:
    """The diagnostics of a soak. Cycle `spike_at` takes SPIKE_US to resume."""
    rng = random.Random(count)
    for n in range(1, count + 1):
        yield f"step: suspend.soak: cycle {n}: entering S3"
        yield f"finding: firmware changed memory at {n % 40:#x}"
        yield f"found: kind=memory subject=asleep cycle={n} range={n % 40:#x}+0x8"
        yield (f"window: test=suspend.soak wake={n} from={n:#x} to={n:#x} "
               f"buffer={n << 12:#x}+0x1000 stray=none traced=1")
        yield f"registers: at=sleep ctl=0x2505 status=0x0 base={n << 12:#x} mask_ptrs=0x7f"
        yield "registers: at=wake ctl=0x0 status=0x0 base=0x0 mask_ptrs=0x7f"
        for name in PHASES:
            yield f"timing: n={n} phase={name} us={400 + rng.getrandbits(9)} waits={n % 2}"
        for name in CALLBACKS:
            yield f"timing: n={n} callback={name} us={rng.getrandbits(6)}"
        resume = SPIKE_US if n == spike_at else resume_us + rng.randrange(resume_us // 10)
        yield (f"cycle: n={n} mode=snapshot-topa cpus=4 tracers=1 asleep_s=2 wake=rtc "
               f"suspend_us={rng.randrange(900, 1400)} resume_us={resume} verdict=pass")


def encode(lines: Iterable[str], end: str = "\r\n") -> bytes:
    return "".join(line + end for line in lines).encode()


def write(path: Path, *logs: Iterable[str]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        for lines in logs:
            file.writelines(line + "\r\n" for line in lines)
    return path


def report(out: Path, *words: str | Path) -> Any:
    """Run `ptwake report`, and return its JSON."""
    outcome = ptwake("report", *words, "--out", out)
    document = json.loads((out / "results.json").read_text())
    assert document["status"] == outcome.status
    return document


def measure(*words: str | Path) -> int:
    """Run `ptwake report`, which must pass. Return its peak memory in KiB."""
    # GNU time, since a child of this process would count this one's memory as its own.
    done = subprocess.run(["time", "--format=%M KiB, %U s", *PTWAKE, "report", *words],
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=True)
    print(done.stderr.strip())
    return int(done.stderr.split()[0])


def check_rack(folder: Path, count: int) -> int:
    """Report on `count` copies of a real run in one file. Return the peak memory in KiB."""
    lines = SAMPLE.joinpath("results.ktap").read_text().splitlines()
    peak = measure(write(folder / "rack.log", *[lines] * count), "--out", folder / "out")
    with (folder / "out/results.json").open() as file:
        assert sum(line.count('"last_step"') for line in file) == count
    assert (folder / "out/report.html").stat().st_size < 5_000_000
    return peak


def check_soak(folder: Path, count: int) -> int:
    """Report on a soak of `count` cycles, and check the result. Return the peak memory in KiB."""
    spike_at = count * 2 // 3
    path = write(folder / "soak.log", log({"suspend.soak": "PASS"}, cycles(count, 3000, spike_at)))
    peak = measure(path, "--out", folder)
    size = (folder / "report.html").stat().st_size
    print(f"{count} cycles, {path.stat().st_size} bytes, page {size} bytes")
    for name in ("soak.log", "results.ktap"):
        (folder / name).unlink()
    resume = json.loads((folder / "results.json").read_text())["runs"][0]["tests"][0]["cycles"][
        "resume_us"]
    assert resume["count"] == sum(part["count"] for part in resume["course"]) == count
    spike, = (part for part in resume["course"] if part["max"] == SPIKE_US)
    assert spike["first"] <= spike_at < spike["first"] + spike["count"]
    assert size < 5_000_000
    return peak
