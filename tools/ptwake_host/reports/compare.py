"""Runs side by side."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ptwake_host.reports.baseline import COMPARED_HEADER_KEYS
from ptwake_host.reports.overview import WORD
from ptwake_host.results.digest import Run
from ptwake_host.results.findings import worst_first

ABSENT = "-"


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
    findings = {each.key: each.text
                for each in worst_first(each for run in runs for each in run.findings)}
    found = [{finding.key for finding in run.findings} for run in runs]
    # A label takes the board's place as the machine's name.
    header_keys = ("board",) * any("label" in run.header for run in runs) + COMPARED_HEADER_KEYS
    return [
        Row("machine", "machine", [run.machine for run in runs]),
        Row("machine", "platform", [run.platform for run in runs]),
        *(Row("machine", key, [run.header.get(key, ABSENT) for run in runs])
          for key in header_keys),
        Row("verdict", "verdict", [WORD[run.status] for run in runs]),
        *(Row("test", name, [each.get(name, ABSENT) for each in verdicts]) for name in tests),
        *(Row("finding", text, ["seen" if key in keys else ABSENT for keys in found])
          for key, text in findings.items()),
    ]
