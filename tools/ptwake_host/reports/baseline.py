"""A run against its baseline: what has got worse, what is fixed, and what cannot be compared."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ptwake_host.log import ranges, released
from ptwake_host.log.ktap import Verdict
from ptwake_host.reports.words import byte_count, cpu_list, describe, duration, spans
from ptwake_host.results.digest import HOST_PREFIX, Run
from ptwake_host.results.findings import Finding, worst_first
from ptwake_host.results.scope import Scope

# A time or an amount is much larger if it has grown by this factor.
FACTOR = 2
# A time must also have grown by this many microseconds. The smaller margin is for the resume of
# one build, which does the same work in both runs.
SAME_WORK_MARGIN_US, MARGIN_US = 1000, 100_000
# The findings whose values and CPUs are the same at every wake, so that any more is worse.
REGISTER_KINDS = ("lock", "smrr", "microcode", "cpuid", "mtrr", "power", "msr")
COMPARED_HEADER_KEYS = ("firmware", "cpu", "microcode", "options", "version")


@dataclass
class Baseline:
    """The earlier run that one was compared with, and the differences in words."""

    run: Run
    regressions: list[str] = field(default_factory=list)
    fixes: list[str] = field(default_factory=list)
    newly_checked: list[str] = field(default_factory=list)  # the baseline did not look for these
    not_rechecked: list[str] = field(default_factory=list)  # the later run did not look for these


class _Excess(NamedTuple):
    """What one run found and the other did not."""

    finding: Finding
    text: str
    is_new: bool  # rather than larger
    is_certain: bool  # whether the other run looked for it


def identity(run: Run) -> tuple[str | None, ...]:
    """Runs with the same identity are from the same machine."""
    return tuple(run.header.get(key) for key in ("uuid", "label", "system", "board"))


def compare(run: Run, earlier: Run) -> Baseline:
    result = Baseline(earlier)
    _compare_verdicts(run, earlier, result)
    for into, was, now in (result.regressions, "closed", "open"), (result.fixes, "open", "closed"):
        into += [f"the lock in {subject} is {now} at boot, and was {was}"
                 for subject in run.locks(now) if subject in earlier.locks(was)]
    for _, text, is_new, is_certain in _more_in(run, earlier):
        if is_certain:
            result.regressions.append(f"{'new' if is_new else 'larger'} finding: {text}")
        else:
            result.newly_checked.append(text)
    for finding, text, is_new, is_certain in _more_in(earlier, run):
        # A run that broke off, or slept fewer times, may not have come far enough to see it.
        if is_certain and not run.problem and (finding.cycle or 0) <= run.scope.sleeps:
            result.fixes.append(f"{'finding gone' if is_new else 'smaller finding'}: {text}")
        else:
            result.not_rechecked.append(text)
    result.regressions += _slower(run, earlier)
    return result


def _compare_verdicts(run: Run, earlier: Run, into: Baseline) -> None:
    verdicts, present = earlier.verdicts, run.verdicts
    for result in (test.result for test in run.tests):
        was = verdicts.get(result.name)
        change = (f"{result.name} is {result.verdict.value}, and was "
                  f"{was.value if was else 'not run'}")
        if result.status and was is not result.verdict:
            into.regressions.append(f"new failure: {change}: {result.reason}")
        elif result.verdict is Verdict.SKIP and was not in (None, Verdict.SKIP):
            (into.not_rechecked if result.is_undecoded else into.regressions).append(
                f"new skip: {change}: {result.reason}")
        elif result.verdict is Verdict.PASS and was in (Verdict.FAIL, Verdict.ERROR):
            into.fixes.append(change)
    # Which of the host's results there are depends on the command, not on the machine.
    for name, was in verdicts.items():
        if was is not Verdict.SKIP and name not in present and not name.startswith(HOST_PREFIX):
            (into.regressions if was is Verdict.PASS else into.not_rechecked).append(
                f"new skip: {name} did not run, and was {was.value}")
    if run.scope.states and earlier.scope.states - run.scope.states:
        into.regressions.append(f"new skip: the machine slept in {run.scope.state}, and the "
                                f"baseline in {earlier.scope.state}")


def _more_in(run: Run, other: Run) -> Iterator[_Excess]:
    for finding in worst_first(run.findings):
        same = [each for each in other.findings if _is_same(finding, each)]
        if finding.kind == "memory" and finding.changes and _examined(other, finding, run):
            yield from _more_memory(finding, run, other)
        elif not same:
            yield _Excess(finding, describe(finding), True, _examined(other, finding, run))
        elif growth := _growth(finding, same, other):
            yield _Excess(finding, f"{growth}: {describe(finding)}", False, True)


def _is_same(first: Finding, second: Finding) -> bool:
    if first.subject and second.subject:
        # An MSR's finding is of the kind `lock` only if the lock is among the bits that changed.
        return first.subject == second.subject and (
            first.kind == second.kind or {first.kind, second.kind} <= set(REGISTER_KINDS))
    return first.shape == second.shape or (
        bool(first.subject or second.subject) and first.kind == second.kind != "other")


def _examined(run: Run, finding: Finding, finder: Run) -> bool:
    """Whether `run` looked for what `finder` found."""
    if finding.test and finder.scope.states - run.scope.states:
        return False
    if 0 < run.scope.cpus <= min(finding.cpus, default=0):
        return False
    if finding.kind == "lock" and finding.subject in {*run.locks("open")} - {*finder.locks("open")}:
        return False  # Only a lock that is closed at boot can be seen to open.
    if run.is_released and not finder.is_released:
        return released.examined(finding.kind, finding.subject, run.header.get("options", ""))
    subject = finding.subject.removesuffix(":between-cpus")
    if any(subject in subjects for subjects in run.checked.values()):
        return True
    if any(subject in subjects for subjects in (*run.unchecked.values(), *finder.checked.values())):
        return False
    return finding.kind in run.checked or finding.kind not in {*run.unchecked, *finder.checked}


def _growth(finding: Finding, same: list[Finding], other: Run) -> str:
    amount = max(each.amount for each in same)
    if amount and finding.amount > FACTOR * amount:
        return f"an amount of {finding.amount} against {amount}"
    if finding.kind not in REGISTER_KINDS:
        return ""
    bits, cpus = finding.changed_bits, {cpu for cpu in finding.cpus if cpu < other.scope.cpus}
    for each in same:
        bits &= ~each.changed_bits if each.changed_bits else 0
        cpus -= each.cpus or cpus
    return f"bits {bits:#x}" if bits else cpu_list(cpus)


def _more_memory(finding: Finding, run: Run, other: Run) -> Iterator[_Excess]:
    """By page, since the bytes that firmware uses in a page vary from wake to wake."""
    known = [each for each in other.findings if each.kind == "memory"]
    holes = ranges.merge(ranges.whole_pages(change.addresses)
                         for each in known for change in each.changes)
    pages = [ranges.whole_pages(each.addresses) for each in finding.changes]
    new = ranges.subtract(pages, holes)
    unseen = ranges.subtract(new, other.scanned)
    watched_more = _may_have_watched_more(run.scope, other.scope)
    if not watched_more:  # Then only what `run` lists as watched can be new ground.
        unseen = ranges.subtract(unseen, ranges.subtract(unseen, run.scanned))
    seen = ranges.subtract(new, unseen)
    # The pages that one run did not list may be those that the other did.
    unlisted = 0 if watched_more else finding.unlisted_pages
    unlisted = max(unlisted - ranges.pages(ranges.subtract(holes, pages)), 0)
    unlisted -= sum(each.unlisted_pages for each in known)
    if ranges.pages(seen) + unlisted > 0:
        yield _Excess(finding, _memory_text(finding, seen, max(unlisted, 0)), not known, True)
    if unseen:
        yield _Excess(finding, _memory_text(finding, unseen, 0), not known, False)


def _may_have_watched_more(scope: Scope, other: Scope) -> bool:
    if other.stride:
        return other.stride != scope.stride and other.sleeps < other.stride
    return scope.watched > other.watched


def _memory_text(finding: Finding, pages: list[range], unlisted: int) -> str:
    """Tells only of the changes in `pages`, and of `unlisted` pages more."""
    changes = [each for each in finding.changes
               if any(ranges.overlap(each.addresses, part) for part in pages)]
    size = sum(map(ranges.size, pages)) + unlisted * ranges.PAGE_SIZE
    return (byte_count(size) + f" at {spans(pages)}" * bool(pages)
            + f": {changes[0].text if changes else finding.text}")


def _slower(run: Run, earlier: Run) -> Iterator[str]:
    same_build = run.header.get("build") == earlier.header.get("build")
    for way, now, before in (("suspend", run.suspend_us, earlier.suspend_us),
                             ("resume", run.resume_us, earlier.resume_us)):
        margin = SAME_WORK_MARGIN_US if same_build and way == "resume" else MARGIN_US
        # Another build may not stop the same drives, which takes seconds.
        excused = 0 if same_build else run.phase_us.get((way, "devices-suspend"), 0)
        limit = max(FACTOR * before.median, before.median + margin) + excused
        if before.count and now.median > limit:
            growth = {phase: time - earlier.phase_us.get(phase, 0)
                      for phase, time in run.phase_us.items() if phase[0] == way}
            most = growth and f"; the phase {max(growth, key=growth.__getitem__)[1]} grew most"
            yield (f"slower {way}: the median is {duration(now.median)}, and was "
                   f"{duration(before.median)}{most or ''}")
        mean, was = (each.phase_us.get(("firmware", way), 0) for each in (run, earlier))
        if was and mean > max(FACTOR * was, was + MARGIN_US):
            yield f"slower {way} in firmware: it takes {duration(mean)}, and took {duration(was)}"
