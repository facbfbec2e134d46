"""The digest of one run. docs/reference/formats.md describes the JSON that mirrors it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ptwake_host.log.ktap import Result, Verdict, fields
from ptwake_host.log.traces import Trace
from ptwake_host.results.findings import Finding
from ptwake_host.results.scope import Scope
from ptwake_host.results.series import Series, Spread
from ptwake_host.status import Status

UNKNOWN = "unknown"
HOST_PREFIX = "host."
FIRST_PHASE_AWAKE = "early-restore"


@dataclass
class Dump:
    """Bytes of memory, under the heading that the kernel gave them."""

    title: str
    address: int
    data: bytearray


@dataclass
class Area:
    """A range of physical memory, and its part in a test: `buffer`, `stray` or a scanned zone."""

    role: str
    addresses: range


@dataclass
class Timing:
    kind: str  # phase, callback, or firmware for its own share of the suspend or resume
    name: str
    microseconds: Spread = field(default_factory=Spread)
    waits: int = 0


@dataclass
class Cycles:
    suspend_us: Series = field(default_factory=Series)
    resume_us: Series = field(default_factory=Series)
    verdicts: Counter[str] = field(default_factory=Counter)
    wakes: Counter[str] = field(default_factory=Counter)
    # By trace mode, the cycles in which the trace went on after a sleep.
    survived: Counter[str] = field(default_factory=Counter)
    # The fields of the first cycles that did not pass.
    failed: list[dict[str, str]] = field(default_factory=list)


@dataclass
class Details:
    """What the log says from one result to the next.

    Registers and areas are those of the first cycle that did not pass, or else of the last.
    """

    # By CPU ("" if the log names none), then by moment, then by register.
    registers: dict[str, dict[str, dict[str, int]]] = field(default_factory=dict)
    areas: list[Area] = field(default_factory=list)
    dumps: list[Dump] = field(default_factory=list)
    timings: dict[tuple[str, str], Timing] = field(default_factory=dict)
    cycles: Cycles = field(default_factory=Cycles)
    failed_cpus: dict[str, str] = field(default_factory=dict)  # by type of core
    has_window: bool = False
    is_control: bool = False
    summary: str = ""
    log: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Test:
    result: Result
    details: Details


@dataclass
class Wait:
    site: str
    count: int = 0
    total_ns: int = 0
    max_ns: int = 0


@dataclass(frozen=True)
class Run:
    source: str
    status: Status
    problem: str  # why the log is not whole and sound, or ""
    last_step: str
    left_unrun: bool  # whether it ended before its plan did
    platform: str  # silicon, emulation or UNKNOWN
    header: dict[str, str]
    summary: list[str]
    tests: list[Test]
    scope: Scope
    scanned: Sequence[range]  # the memory that any test watched
    findings: list[Finding]  # in the order first seen
    # By kind of finding, the subjects that the run looked at, and those that it could not.
    checked: dict[str, list[str]]
    unchecked: dict[str, list[str]]
    is_released: bool  # whether the log is of 0.1.0, which did not say what it looked at
    waits: list[Wait]  # the costliest first
    benchmarks: list[dict[str, str]]
    suspend_us: Spread
    resume_us: Spread
    # Means, by (`suspend` or `resume`, phase), and by (`firmware`, `suspend` or `resume`).
    phase_us: dict[tuple[str, str], float]
    boot_log: list[str]
    remarks: list[str]
    traces: list[Trace]
    kernels: list[Path]  # the ELF files that decode them
    fingerprint: list[str]  # the `# fingerprint:` lines

    @property
    def machine(self) -> str:
        """The best name that the header has for the machine."""
        names = (self.header.get(key, "") for key in ("label", "board", "system"))
        return next((name for name in names if name.replace(UNKNOWN, "").strip(", ")),
                    "unknown machine")

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return {test.result.name: test.result.verdict for test in self.tests}

    def locks(self, state: str) -> list[str]:
        """The subjects of the locks that were `open`, or `closed`, at boot."""
        return list(filter(None, fields(self.header.get("locks", "")).get(state, "").split(",")))

    @property
    def is_undecoded(self) -> bool:
        return any(test.result.is_undecoded for test in self.tests)

    @property
    def repeat(self) -> str:
        """The boot options that repeat the run, or "" if the log does not have them."""
        options = self.header.get("options", "").replace("(defaults)", "")
        seed = "" if "seed" in fields(options) else self.header.get("seed", "")
        return f"{options} {seed and 'seed='}{seed}".strip()

    @property
    def is_overruled(self) -> bool:
        """Whether only the host's checks found a failure."""
        failed = [name for name, verdict in self.verdicts.items() if verdict is Verdict.FAIL]
        return bool(failed) and all(name.startswith(HOST_PREFIX) for name in failed)

    @property
    def tally(self) -> str:
        counts = Counter(test.result.verdict for test in self.tests)
        return ", ".join(f"{counts[verdict]} {verdict.value}" for verdict in Verdict
                         if counts[verdict])
