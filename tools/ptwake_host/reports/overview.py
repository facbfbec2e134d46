"""What every form of report tells: the runs, their regressions, and the verdict in words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ptwake_host.log.ktap import NOT_DECODED, Verdict, fields
from ptwake_host.reports.baseline import Baseline
from ptwake_host.reports.words import counted
from ptwake_host.results.digest import UNKNOWN, Run
from ptwake_host.results.findings import KINDS
from ptwake_host.status import Status, worst

MERGED_RUNS = "merged-runs"
WORD = {Status.PASSED: "PASS", Status.FAILED: "FAIL", Status.USAGE: "BAD OPTION",
        Status.ERROR: "ERROR", Status.SKIPPED: "SKIPPED"}
MEANING = {
    Status.PASSED: "Every test that ran held.",
    Status.FAILED: "A test saw the CPU, the driver or firmware do wrong.",
    Status.USAGE: "The kernel refused its options, and tested nothing.",
    Status.ERROR: "The run could not reach a verdict; do not take it for a pass.",
    Status.SKIPPED: "This machine lacks something that the tests need, so the question is still "
                    "open.",
}
TRACE_MODES = 3
# A page or a table shows at most this many runs.
RUNS_SHOWN = 100
OVERRULED = "That is the machine's own account, and a check on the host contradicts it."
PLATFORM = {
    "emulation": "This was emulation, so it says nothing about any real machine. To test one, "
                 "boot ptwake on it from a USB stick.",
    "silicon": "This was silicon: the CPU announced no hypervisor.",
    UNKNOWN: "The log does not say whether this was silicon or emulation.",
}


@dataclass(frozen=True)
class Report:
    runs: Sequence[Run]
    # By the run's number, which counts from 1.
    baselines: dict[int, Baseline] = field(default_factory=dict)
    # Gives a run with its evidence, by its index, if `runs` holds only outlines.
    load: Callable[[int], Run] | None = None

    def whole(self, number: int) -> Run:
        return self.load(number - 1) if self.load else self.runs[number - 1]

    @cached_property
    def shown(self) -> list[int]:
        """The numbers of all runs or, if they are too many, of the worst."""
        def rank(number: int) -> tuple[bool, int, int]:
            run, baseline = self.runs[number - 1], self.baselines.get(number)
            return (not (baseline and baseline.regressions), list(Status).index(run.status),
                    min((finding.severity for finding in run.findings), default=len(KINDS)))

        return sorted(sorted(range(1, len(self.runs) + 1), key=rank)[:RUNS_SHOWN])

    @property
    def numbered(self) -> list[tuple[int, Run]]:
        return list(enumerate(self.runs, 1))

    def place(self, number: int) -> Path:
        """Where in the folder of results that run's own log and traces go."""
        return Path(MERGED_RUNS, f"{number:04}") if len(self.runs) > 1 else Path()

    @property
    def regressions(self) -> int:
        return sum(len(baseline.regressions) for baseline in self.baselines.values())

    @property
    def status(self) -> Status:
        return worst(Status.FAILED if self.regressions else Status.PASSED,
                     *(run.status for run in self.runs))

    @property
    def meaning(self) -> str:
        """The verdict on the whole, in plain words."""
        if len(self.runs) == 1:
            own = self.runs[0]
            sentences = [] if self.regressions and own.status == Status.PASSED else [meaning(own)]
        else:
            passed = sum(run.status == Status.PASSED for run in self.runs)
            sentences = [f"{passed} of {len(self.runs)} runs passed."]
            if having := sum(bool(run.findings) for run in self.runs):
                sentences.append(f"{having} had findings.")
            if undecoded := sum(run.is_undecoded for run in self.runs):
                sentences.append(f"{undecoded} had {NOT_DECODED}.")
        if self.regressions:
            sentences.append(f"Compared with the baseline, {counted(self.regressions, 'thing')} "
                             "got worse.")
        return " ".join(sentences)


def meaning(run: Run) -> str:
    """The verdict on one run in plain words, with whatever qualifies it."""
    caveats = [counted(len(run.findings), "finding")] * bool(run.findings)
    caveats += [NOT_DECODED] * run.is_undecoded
    return MEANING[run.status] + f" Note: {'; '.join(caveats)}." * bool(caveats)


def not_passed(run: Run) -> list[tuple[Verdict, list[str], str]]:
    """Verdicts with their tests and reason. Tests that were skipped for one reason share one."""
    groups: dict[tuple[Verdict, str, str], list[str]] = {}
    for result in (test.result for test in run.tests if test.result.verdict is not Verdict.PASS):
        key = (result.verdict, result.reason, result.name if result.status else "")
        groups.setdefault(key, []).append(result.name)
    return [(verdict, names, reason) for (verdict, reason, _), names in groups.items()]


def alternatives(run: Run) -> str:
    options = ", or ".join(run.scope.instead) if run.status == Status.SKIPPED else ""
    return options and f"This machine can run instead: {options}"


def account(run: Run) -> list[str]:
    """The tests' own summaries, and a warning if the host's checks contradict them."""
    return [*run.summary, *([OVERRULED] if run.summary and run.is_overruled else [])]


def answer(run: Run) -> str:
    """What a run that passed shows of the question whether Intel PT survives sleep."""
    passed = [test.details for test in run.tests if test.result.verdict is Verdict.PASS]
    modes = {mode for test in passed if not test.is_control for mode in test.cycles.survived}
    of_linux = any(name.startswith("linux.") for name in run.verdicts)
    if run.status == Status.PASSED and not (of_linux or any(test.has_window for test in passed)):
        return "None of these tests asks whether Intel PT survives sleep."
    if run.status != Status.PASSED or not modes:
        return ""
    # Idle loses no register, and its cycles are not among those counted.
    states = " and ".join(sorted(run.scope.states - {"deep-idle"}))
    return (f"Intel PT survived {states} in each trace mode tested ({len(modes)} of "
            f"{TRACE_MODES}): the trace went on, and the memory watched had no stray write."
            + " The same checks caught the unfixed driver." * any(t.is_control for t in passed))


def deliberate_faults(run: Run) -> str:
    """Names the options that tamper with ptwake or the CPU, so that nobody blames the machine."""
    options = fields(run.header.get("options", ""))
    words = [f"{name}={options[name]}" for name in options
             if name.startswith(("without", "inject"))]
    writes = fields(run.header.get("wrmsr", "")).get("writes")
    weakened = f"ptwake was weakened on purpose for this run: {' '.join(words)}. " * bool(words)
    return (weakened + f"At boot and at each wake, wrmsr= wrote {writes}." * bool(writes)).strip()
