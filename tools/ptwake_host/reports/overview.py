"""What every form of report tells: the runs, their regressions, and the verdict in words."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ptwake_host.log.ktap import Verdict, fields
from ptwake_host.results.digest import UNKNOWN, Run
from ptwake_host.status import Status, worst

MERGED_RUNS = "merged-runs"
WORD = {Status.PASSED: "PASS", Status.FAILED: "FAIL", Status.USAGE: "BAD OPTION",
        Status.ERROR: "ERROR", Status.SKIPPED: "SKIPPED"}
MEANING = {
    Status.PASSED: "Every test that ran held.",
    Status.FAILED: "A test saw the CPU or the driver do wrong.",
    Status.USAGE: "The kernel refused its options, and tested nothing.",
    Status.ERROR: "The run could not reach a verdict; do not take it for a pass.",
    Status.SKIPPED: "This machine lacks something that the tests need, so the question is still "
                    "open.",
}
TRACE_MODES = 3
OVERRULED = "That is the machine's own account, and a check on the host contradicts it."
PLATFORM = {
    "emulation": "This was emulation, so it says nothing about any real machine. To test one, "
                 "boot it from a USB stick that holds the same image.",
    "silicon": "This was silicon: the CPU announced no hypervisor.",
    UNKNOWN: "The log does not say whether this was silicon or emulation.",
}


@dataclass(frozen=True)
class Baseline:
    """The earlier run that one was compared with, and how the later one is worse."""

    run: Run
    regressions: list[str]


@dataclass(frozen=True)
class Report:
    runs: Sequence[Run]
    # By the run's number, which counts from 1.
    baselines: dict[int, Baseline] = field(default_factory=dict)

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
            own = self.runs[0].status
            sentences = [] if self.regressions and own == Status.PASSED else [MEANING[own]]
        else:
            passed = sum(run.status == Status.PASSED for run in self.runs)
            sentences = [f"{passed} of {len(self.runs)} runs passed."]
        if self.regressions:
            sentences.append(f"Compared with the baseline, {counted(self.regressions, 'thing')} "
                             "got worse.")
        return " ".join(sentences)


def account(run: Run) -> list[str]:
    """The tests' own summaries, and a warning if the host's checks contradict them."""
    return [*run.summary, *([OVERRULED] if run.summary and run.is_overruled else [])]


def answer(run: Run) -> str:
    """What a run that passed shows of the question whether Intel PT survives sleep."""
    passed = [test.details for test in run.tests if test.result.verdict is Verdict.PASS]
    modes = {mode for test in passed if not test.is_control for mode in test.cycles.survived}
    if run.status == Status.PASSED and not any(test.has_window for test in passed):
        return "None of these tests asks whether Intel PT survives sleep."
    if run.status != Status.PASSED or not modes:
        return ""
    return (f"Intel PT survived S3 in each trace mode tested ({len(modes)} of {TRACE_MODES}): the "
            "trace went on, and no stray write was found."
            + " The same checks caught the unfixed driver." * any(t.is_control for t in passed))


def deliberate_faults(run: Run) -> str:
    """Names the options that make ptwake fail on purpose, so that nobody blames the machine."""
    options = fields(run.header.get("options", ""))
    words = [f"{name}={options[name]}" for name in options
             if name.startswith(("without", "inject"))]
    return f"ptwake was weakened on purpose for this run: {' '.join(words)}." if words else ""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
