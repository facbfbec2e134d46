"""Figures, scopes and findings in words, the same in every form of report."""

from itertools import groupby

from ptwake_host.log.ktap import fields
from ptwake_host.results.digest import Run
from ptwake_host.results.findings import Finding

SPANS_NAMED = 4
# A scope also names states that are no sleep, such as soft-reset.
COUNTED_STATES = ("S3", "S4")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(microseconds: float) -> str:
    for unit, size in (("s", 1e6), ("ms", 1e3)):
        if microseconds >= size:
            return f"{microseconds / size:,.{2 if microseconds < 100 * size else 0}f} {unit}"
    return f"{microseconds:.{1 if 0 < microseconds < 10 and microseconds % 1 else 0}f} µs"


def byte_count(count: int) -> str:
    for unit, size in (("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)):
        if count >= size:
            return f"{count / size:.4g} {unit}"
    return f"{count} B"


def span(part: range) -> str:
    return f"{part.start:#x}-{part.stop - 1:#x}"


def spans(parts: list[range]) -> str:
    """The first few, and how many follow."""
    more = len(parts) - SPANS_NAMED
    return ", ".join(map(span, parts[:SPANS_NAMED])) + f" and {more} more" * (more > 0)


def cpu_ranges(numbers: set[int]) -> str:
    """Such as `0-3,8`."""
    groups = ([cpu for _, cpu in group] for _, group in
              groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]))
    return ",".join(f"{each[0]}-{each[-1]}" if each[1:] else str(each[0]) for each in groups)


def cpu_list(numbers: set[int]) -> str:
    return f"CPU{'s' * (len(numbers) > 1)} {cpu_ranges(numbers)}" if numbers else ""


def cpus(run: Run) -> str:
    """Such as `16 (8 P, 8 E)`, or "" if the log does not say."""
    said = fields(run.header.get("cpus", ""))
    types = ", ".join(" ".join(reversed(each.split(":")))
                      for each in said.get("types", "").split(",")
                      if ":" in each and not each.startswith("any:"))
    return said.get("count", "") + f" ({types})" * bool(types)


def first_seen(finding: Finding) -> str:
    return ", ".join(filter(None, (finding.test, f"cycle {finding.cycle}" * bool(finding.cycle))))


def describe(finding: Finding) -> str:
    """Its sentence, and what that alone does not tell."""
    others = [each.addresses for each in finding.changes if each.text != finding.text]
    where = cpu_list(finding.cpus)
    facts = (f"also {spans(others)}" * bool(others),
             where * (not finding.text.startswith(f"{where.lower()}:")),
             f"{finding.count:,} times" * (finding.count > 1),
             first_seen(finding) and f"first in {first_seen(finding)}")
    return finding.text + f" [{'; '.join(filter(None, facts))}]" * any(facts)


def scope(run: Run) -> str:
    """One line on what the verdict rests on, and what it leaves out."""
    seen = run.scope
    none = "the log shows no wake" if run.problem else "no sleep"
    states = seen.state.split(",")
    slept_in = [state for state in states if state in COUNTED_STATES] or states
    parts = [f"{counted(seen.sleeps, 'sleep')} in {' and '.join(slept_in)}"
             if seen.sleeps else none]
    if others := [state for state in states if state not in slept_in]:
        parts.append(f"also {', '.join(others)}")
    if seen.cpus:
        parts.append(f"traced on {seen.traced_cpus} of {counted(seen.cpus, 'CPU')}"
                     if seen.traced_cpus else counted(seen.cpus, "CPU"))
    if seen.watched:
        only = "only " * (2 * seen.watched < seen.ram)
        parts.append(f"watched {only}{byte_count(seen.watched)} of "
                     + f"{byte_count(seen.ram)} of " * bool(seen.ram) + "RAM"
                     + f" in each sleep, {byte_count(seen.covered)} in all" * bool(seen.stride))
    if seen.untested:
        parts.append(f"not tested: {', '.join(seen.untested).replace('-', ' ')}")
    return f"Scope: {'; '.join(parts)}."
