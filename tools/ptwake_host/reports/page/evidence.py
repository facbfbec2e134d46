"""What one test saw: the PT registers across its sleep, and the memory that it watched."""

from collections.abc import Iterator
from itertools import groupby, zip_longest
from xml.etree.ElementTree import Element

from ptwake_host.log import ranges
from ptwake_host.reports import registers
from ptwake_host.reports.page.markup import numeric, row, table, tag
from ptwake_host.reports.words import byte_count
from ptwake_host.results.details import BUFFER, REGISTERS, STRAY
from ptwake_host.results.digest import Area, Details, Dump

MOMENT_TITLES = {"sleep": "Before sleep", "reset": "After reset", "wake": "At wake",
                 "restart": "After restore", "failure": "At the failure"}
REGISTER_HINT = ("Marked: not as before the sleep. Sleep resets these registers, and the driver "
                 "must restore the two output ones. After restore is read just before it writes "
                 "CTL to start the trace. Fields that stay 0 are left out.")
OUTPUT_REGISTERS = ("base", "mask_ptrs")
DUMP_ROW = 16
MAX_MAP_ROWS = 40
# The first stray bytes may equal what was there, and go unseen.
JUST_PAST = 64
# Guards and tables lie between a buffer's regions, and would take a row each.
SCAFFOLD = ("guard pages", "output tables", "ToPA tables")


def register_tables(details: Details) -> list[Element]:
    return [tag("div", tag("h3", "PT registers" + (f" of CPU {cpu}" if cpu else "")),
                table(["", *numeric(*(MOMENT_TITLES[at] for at in moments), cell_tag="th")],
                      _register_rows(moments), "registers"),
                tag("p.hint", REGISTER_HINT) if "sleep" in moments else None)
            for cpu, moments in details.registers.items()]


def _register_rows(moments: dict[str, dict[str, int]]) -> Iterator[Element]:
    for register in REGISTERS:
        values = [moment[register] for moment in moments.values()]
        compared = [at != "restart" or register in OUTPUT_REGISTERS for at in moments]
        yield _value_row(tag("th", registers.NAMES[register]), values, compared)
        decoded = [registers.decode(register, value) for value in values]
        for name in dict.fromkeys(name for fields in decoded for name in fields):
            if any(numbers := [fields.get(name, 0) for fields in decoded]):
                yield _value_row(tag("td.field", name), numbers, compared)


def _value_row(title: Element, values: list[int], compared: list[bool]) -> Element:
    def show(value: int) -> str:
        return hex(value) if value > 1 or title.tag == "th" else str(value)

    marks = [is_compared and value != values[0] for value, is_compared in zip(values, compared)]
    return row([title, *(tag("td.number.code" + ".marked" * mark, show(value))
                         for value, mark in zip(values, marks))])


def memory_map(details: Details) -> Element | None:
    if not details.areas:
        return None
    strays = [area.addresses for area in details.areas if area.role == STRAY]
    groups = _map_groups(details.areas, strays)
    # Where rows must go, those with a stray write stay.
    shown = sorted(groups, key=lambda group: not _hits(group, strays))[:MAX_MAP_ROWS]
    left_out = len(groups) - len(shown)
    buffers = [area.addresses for area in details.areas if area.role == BUFFER]
    listed = ", ".join(_span(stray) for stray in strays)
    return tag(
        "div", tag("h3", "Physical memory"),
        tag("p", tag("strong.stray", "Stray writes: "), tag("code", listed)) if strays
        else tag("p", "No stray write was reported."),
        *(tag("p", f"The write at {stray.start:#x} lies just past the end of the buffer's region ",
              tag("code", _span(region)), ".")
          for stray in strays for region in buffers if 0 <= stray.start - region.stop < JUST_PAST),
        table(["Addresses", "What", *numeric("Size", cell_tag="th"), "Map"],
              (_map_row(group, strays) for group in groups if group in shown), "map"),
        tag("p.hint", "Each bar has its own scale. Red: bytes that the trace overwrote.",
            f" {left_out} more areas are not shown." if left_out else None))


def _map_groups(areas: list[Area], strays: list[range]) -> list[list[Area]]:
    """Neighbouring areas of one role, in the order of their addresses."""
    zones = [area for area in areas if area.role != STRAY
             and (area.role not in SCAFFOLD or _hits([area], strays))]
    unlisted = ranges.merge(ranges.whole_pages(stray) for stray in strays
                            if not any(ranges.overlap(stray, zone.addresses) for zone in zones))
    zones += [Area("other RAM" if pages.start else "page 0", pages) for pages in unlisted]
    zones.sort(key=lambda area: area.addresses.start)
    return [list(group) for _, group in groupby(zones, lambda area: area.role)]


def _hits(group: list[Area], strays: list[range]) -> list[range]:
    return [stray for stray in strays
            if any(ranges.overlap(stray, area.addresses) for area in group)]


def _map_row(group: list[Area], strays: list[range]) -> Element:
    whole = range(group[0].addresses.start, max(area.addresses.stop for area in group))

    def piece(kind: str, part: range) -> Element:
        start, stop = max(part.start, whole.start), min(part.stop, whole.stop)
        left, width = (100 * each / ranges.size(whole) for each in (start - whole.start,
                                                                    stop - start))
        return tag(f"span.{kind}", style=f"left:{left:.2f}%;width:{width:.2f}%", title=_span(part))

    is_buffer = group[0].role == BUFFER
    return row([
        tag("td.code", _span(whole)), "trace buffer" if is_buffer else group[0].role,
        *numeric(byte_count(sum(ranges.size(area.addresses) for area in group))),
        tag("div.bar", *(piece("buffer" if is_buffer else "watched", area.addresses)
                         for area in group),
            *(piece("stray", stray) for stray in _hits(group, strays)))])


def _span(part: range) -> str:
    return f"{part.start:#x}–{part.stop - 1:#x}"


def hex_dumps(details: Details) -> Element | None:
    """Two dumps in a row of one address show it before and after, and the changes are marked.

    In any other dump, the bytes that lie in a stray write are marked.
    """
    strays = [area.addresses for area in details.areas if area.role == STRAY]
    dumps, figures = details.dumps, []
    before: Dump | None = None
    for dump, following in zip_longest(dumps, dumps[1:]):
        addresses = range(dump.address, dump.address + len(dump.data))
        if before:
            marked = {at for at, old, new in zip(addresses, before.data, dump.data) if old != new}
            before = None
        elif following and following.address == dump.address:
            marked, before = set(), dump
        else:
            marked = {at for at in addresses if any(at in stray for stray in strays)}
        figures.append(tag("figure", tag("figcaption", dump.title), _dump(dump, marked)))
    return tag("div.dumps", *figures) if figures else None


def _dump(dump: Dump, marked: set[int]) -> Element:
    parts: list[Element | str] = []
    for offset in range(0, len(dump.data), DUMP_ROW):
        start = dump.address + offset
        parts.append(tag("span.hint", f"{start:08x} "))
        for is_marked, run in groupby(enumerate(dump.data[offset:offset + DUMP_ROW], start),
                                      lambda pair: pair[0] in marked):
            text = bytes(byte for _, byte in run).hex(" ")
            parts += [" ", tag("mark", text) if is_marked else text]
        parts.append("\n")
    return tag("pre", *parts)
