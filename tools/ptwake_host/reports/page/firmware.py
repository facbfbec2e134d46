"""What firmware did, as data, and how a run differs from its baseline and its CPU's profile."""

from xml.etree.ElementTree import Element

from ptwake_host.log import ranges
from ptwake_host.reports import departures, words
from ptwake_host.reports.baseline import COMPARED_HEADER_KEYS, REGISTER_KINDS, Baseline
from ptwake_host.reports.page.markup import Content, folded, numeric, row, table, tag, title
from ptwake_host.results.digest import UNKNOWN, Run
from ptwake_host.results.findings import Finding, worst_first

CHANGES_SHOWN = 16
REGISTER_COUNTS = ("A register counts once for each new value, however many wakes it has that "
                   "value at. Before is its value at boot or, between CPUs, that of the other CPU.")


def findings(run: Run) -> list[Content]:
    listed = table(["Kind", "What happened", "CPUs", *numeric("Before", "After", "Times",
                                                              cell_tag="th"), "First seen"],
                   map(_finding, worst_first(run.findings)), "findings") if run.findings else None
    open_locks = ", ".join(run.locks("open"))
    return [listed, tag("p.hint", REGISTER_COUNTS)
            if any(finding.kind in REGISTER_KINDS for finding in run.findings) else None,
            tag("p", f"Locks that were open already at boot: {open_locks}.")
            if open_locks else None,
            *(tag("p.hint", f"Not checked: {kind}: {', '.join(subjects)}.")
              for kind, subjects in run.unchecked.items()),
            folded("What was checked", *(tag("p.hint", f"{kind}: {', '.join(subjects)}")
                                         for kind, subjects in run.checked.items()))
            if run.checked else None]


def _finding(finding: Finding) -> Element:
    changes = [f"{words.span(each.addresses)}, {words.byte_count(ranges.size(each.addresses))}"
               + f", of type {each.type} in firmware's memory map" * bool(each.type)
               + f"\n  {each.bytes}" * bool(each.bytes) for each in finding.changes[:CHANGES_SHOWN]]
    if len(finding.changes) > CHANGES_SHOWN:
        changes.append(f"and {len(finding.changes) - CHANGES_SHOWN} more, in results.json")
    return row([tag("th", finding.kind),
                tag("td", finding.text, tag("pre", "\n".join(changes)) if changes else None),
                words.cpu_ranges(finding.cpus),
                *(tag("td.number.code", None if value is None else hex(value))
                  for value in (finding.before, finding.after)),
                *numeric(f"{finding.count:,}"), words.first_seen(finding)])


def fingerprint(run: Run) -> list[Content]:
    found = departures.of(run)
    if found is None:
        return []
    rows = [row([each.cpus, tag("td.code", each.register), tag("td.number.code", each.profile),
                 tag("td.number.code.marked", each.cpu)]) for each in found.differences]
    headings: list[Content] = ["CPUs", "Register", *numeric("Profile", "This CPU", cell_tag="th")]
    return [tag("p", found.text), table(headings, rows) if rows else None]


def difference(run: Run, baseline: Baseline) -> list[Content]:
    """Firmware is named even if it is the same, since a vendor will ask."""
    earlier = baseline.run
    keys = [key for key in (*COMPARED_HEADER_KEYS, "date")
            if key == "firmware" or run.header.get(key) != earlier.header.get(key)]
    lists = {"Worse": baseline.regressions, "Fixed": baseline.fixes,
             "Newly checked, so no regression": baseline.newly_checked,
             "Not checked this time": baseline.not_rechecked}
    return [*(part for heading, texts in lists.items() if texts
              for part in (tag("h3", heading), tag("ul", *(tag("li", text) for text in texts)))),
            None if baseline.regressions else tag("p", "Nothing got worse."),
            table(["", "Baseline", "This run"],
                  [*(row([tag("th", title(key)), *(each.header.get(key, UNKNOWN)
                                                   for each in (earlier, run))]) for key in keys),
                   row([tag("th", "Source"), earlier.source, run.source])])]
