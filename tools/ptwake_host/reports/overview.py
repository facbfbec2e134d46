"""What every form of report tells: the runs, their regressions, and the verdict in words."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ptwake_host.log.ktap import Verdict, option_values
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
# The tests whose pass means that a trace went on after a real S3.
MAIN_TESTS = ("suspend.snapshot-single", "suspend.snapshot-topa", "suspend.normal-topa")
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
    """What the tests say of themselves."""
    return [*run.summary, *([OVERRULED] if run.summary and run.is_overruled else [])]


def answer(run: Run) -> str:
    """What a pass says of the main question. A run need not have asked it."""
    passed = [name for name, verdict in run.verdicts.items() if verdict is Verdict.PASS]
    if run.status != Status.PASSED:
        return ""
    if not any(name.startswith("suspend.") for name in passed):
        return "None of these tests asks whether Intel PT survives sleep."
    modes = sum(name in passed for name in MAIN_TESTS)
    if not modes:
        return ""
    return (f"Intel PT survived S3 in each trace mode tested ({modes} of {len(MAIN_TESTS)}): the "
            "trace went on, and no stray write was found. The same checks caught the unfixed "
            "driver.")


def handicaps(run: Run) -> str:
    """The options that make ptwake fail on purpose, lest the machine take the blame."""
    options = option_values(run.header.get("options", ""))
    words = [f"{name}={options[name]}" for name in options
             if name.startswith(("without", "inject"))]
    return f"ptwake was weakened on purpose for this run: {' '.join(words)}." if words else ""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
