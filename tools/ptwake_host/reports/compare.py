"""Runs side by side, and a run against its baseline."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ptwake_host.log.ktap import Verdict
from ptwake_host.reports.overview import WORD, Baseline
from ptwake_host.results.digest import HOST_PREFIX, Run

# A resume is much slower if its median grew by both of these.
SLOWER_FACTOR = 2
SLOWER_MICROSECONDS = 1000

ABSENT = "-"
COMPARED_HEADER_KEYS = ("firmware", "cpu", "microcode", "options", "version")


@dataclass(frozen=True)
class Row:
    """One fact, with a cell for each run."""

    kind: str  # machine, verdict, test or finding
    name: str
    cells: list[str]

    @property
    def differs(self) -> bool:
        return len(set(self.cells)) > 1

    @property
    def marks(self) -> list[bool]:
        """Which cells depart from the usual: a pass, no finding, or else the commonest value."""
        expected = {"verdict": "PASS", "test": "PASS", "finding": ABSENT}.get(self.kind)
        usual = expected if expected in self.cells else Counter(self.cells).most_common(1)[0][0]
        return [cell != usual for cell in self.cells]


def table(runs: Sequence[Run]) -> list[Row]:
    verdicts = [{name: verdict.value for name, verdict in run.verdicts.items()} for run in runs]
    tests = dict.fromkeys(name for each in verdicts for name in each)
    findings = {kind: finding.text for run in runs for kind, finding in run.findings.items()}
    # A label takes the board's place as the machine's name.
    keys = ("board",) * any("label" in run.header for run in runs) + COMPARED_HEADER_KEYS
    return [
        Row("machine", "machine", [run.machine for run in runs]),
        Row("machine", "platform", [run.platform for run in runs]),
        *(Row("machine", key, [run.header.get(key, ABSENT) for run in runs])
          for key in keys),
        Row("verdict", "verdict", [WORD[run.status] for run in runs]),
        *(Row("test", name, [each.get(name, ABSENT) for each in verdicts]) for name in tests),
        *(Row("finding", text, ["seen" if kind in run.findings else ABSENT for run in runs])
          for kind, text in findings.items()),
    ]


def against(run: Run, candidates: Sequence[Run]) -> Baseline | None:
    """Compare with the only candidate, or else with the same machine's last, if possible whole."""
    same = [each for each in candidates
            if len(candidates) == 1 or _identity(each) == _identity(run)]
    if not same:
        return None
    chosen = ([each for each in same if not each.problem] or same)[-1]
    return Baseline(chosen, list(_regressions(run, chosen)))


def _identity(run: Run) -> list[str | None]:
    return [run.header.get(key) for key in ("uuid", "label", "system", "board")]


def _regressions(run: Run, baseline: Run) -> Iterator[str]:
    yield from _worse_verdicts(run, baseline)
    for kind, finding in run.findings.items():
        if kind not in baseline.findings:
            yield f"new finding: {finding.text}"
    before, now = baseline.resume_us.median, run.resume_us.median
    if baseline.resume_us.count and now > max(SLOWER_FACTOR * before, before + SLOWER_MICROSECONDS):
        yield f"slower resume: the median is {now} us, and was {before} us"


def _worse_verdicts(run: Run, baseline: Run) -> Iterator[str]:
    earlier, present = baseline.verdicts, run.verdicts
    for result in (test.result for test in run.tests):
        was = earlier.get(result.name)
        change = (f"{result.name} is {result.verdict.value}, and was "
                  f"{was.value if was else 'not run'}: {result.reason}")
        if result.verdict in (Verdict.FAIL, Verdict.ERROR) and was is not result.verdict:
            yield f"new failure: {change}"
        elif result.verdict is Verdict.SKIP and was not in (None, Verdict.SKIP):
            yield f"new skip: {change}"
    # Which of the host's results there are depends on the command, not on the machine.
    for name, was in earlier.items():
        if was is Verdict.PASS and name not in present and not name.startswith(HOST_PREFIX):
            yield f"new skip: {name} did not run, and was PASS"
