"""Runs tools/ptwake as a user would, and asks outside parsers about what it prints."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[3]
PTWAKE = [sys.executable, str(ROOT / "tools/ptwake")]
DEADLINE_SECONDS = 300
# The quickest boot, wake and check of memory. A later scan= overrides this one.
QUICK = ("run", "--firmware", "bios", "--wake", "now", "scan=low")

# Not the command's own parser, so that a mistake there cannot hide itself.
_RESULT = re.compile(r"^(ok|not ok) \d+ (\S+)(?: # (SKIP|FAIL|ERROR) ?(.*))?$", re.MULTILINE)


class Result(NamedTuple):
    verdict: str  # PASS, FAIL, ERROR or SKIP
    reason: str


@dataclass(frozen=True, repr=False)
class Outcome:
    status: int
    stdout: str
    stderr: str

    @property
    def results(self) -> dict[str, Result]:
        return {name: Result(directive or ("PASS" if outcome == "ok" else "FAIL"), reason)
                for outcome, name, directive, reason in _RESULT.findall(self.stdout)}

    @property
    def verdicts(self) -> dict[str, str]:
        return {name: result.verdict for name, result in self.results.items()}

    def __repr__(self) -> str:
        return f"<ptwake, exit status {self.status}>"


def ptwake(*words: str | Path, deadline: float = DEADLINE_SECONDS) -> Outcome:
    """Run the command to its end. Its output is printed too, for pytest to show on a failure."""
    done = subprocess.run([*PTWAKE, *words], capture_output=True, timeout=deadline)
    outcome = Outcome(done.returncode, done.stdout.decode(), done.stderr.decode())
    print("$ ptwake", *words)
    print(outcome.stdout, outcome.stderr, sep="")
    return outcome


def prove_passes(log: Path) -> bool:
    return subprocess.run(["prove", "-e", "cat", log], capture_output=True).returncode == 0


def kunit_passes(kunit_py: Path, log: Path) -> bool:
    done = subprocess.run([sys.executable, kunit_py, "parse", log], capture_output=True, text=True)
    assert "Testing complete" in done.stdout, done.stdout + done.stderr
    return done.returncode == 0


def children(parent: int) -> list[int]:
    return [int(entry) for entry in os.listdir("/proc")
            if entry.isdigit() and _stat(int(entry))[1:2] == [str(parent)]]


def is_running(pid: int) -> bool:
    return _stat(pid)[:1] not in ([], ["Z"])


def _stat(pid: int) -> list[str]:
    """The fields of /proc/PID/stat from the state on; none if the process is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return []
