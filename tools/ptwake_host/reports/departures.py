"""Where a CPU that pt.fingerprint measured departs from the emulator's profile for its model."""

from typing import NamedTuple

from ptwake_host.checks import profile
from ptwake_host.log import fingerprint
from ptwake_host.reports import words
from ptwake_host.results.digest import Run
from ptwake_host.status import CommandError

ABSENT = "absent"


class Departure(NamedTuple):
    cpus: str
    register: str  # such as "msr=0x561 ignored"
    profile: str
    cpu: str


class Departures(NamedTuple):
    text: str
    profile: str | None
    differences: list[Departure]


def of(run: Run) -> Departures | None:
    """None if the run took no fingerprint."""
    try:
        seen = fingerprint.parse(run.fingerprint)
        if seen is None:
            return None
        name, differences = profile.compare(seen)
    except (fingerprint.Damaged, CommandError) as error:
        return Departures(f"The CPU's fingerprint cannot be compared: {error}.", None, [])
    if name is None:
        return Departures("The emulator has no profile for this model of CPU.", None, [])
    rows = [Departure(words.cpu_ranges(set(seen.kinds[each.kind].cpus)),
                      f"{each.where} {each.word}", _show(each.expected), _show(each.seen))
            for each in differences]
    how = (f"differs from the profile {name} in {words.counted(len(rows), 'value')}" if rows
           else f"matches the profile {name}")
    return Departures(f"The CPU's fingerprint {how}.", name, rows)


def _show(value: int | None) -> str:
    return ABSENT if value is None else hex(value)
