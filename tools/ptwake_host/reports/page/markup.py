"""HTML as a tree, so that text from a log can only ever be text."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element

Content = Element | str | None
TITLES = {"uuid": "UUID", "cpu": "CPU", "cpus": "CPUs", "pt": "Intel PT", "version": "ptwake",
          "run": "Run ID", "wrmsr": "MSRs written", "repeat": "To repeat"}


def tag(name: str, *content: Content, **attributes: object) -> Element:
    """`tag("td.number.odd", "7", colspan=2)`. None is left out; `_` in an attribute is `-`."""
    name, *classes = name.split(".")
    element = Element(name, {key.replace("_", "-"): str(value)
                             for key, value in attributes.items() if value is not None})
    if any(classes):
        element.set("class", " ".join(filter(None, classes)))
    for part in content:
        if isinstance(part, Element):
            element.append(part)
        elif part and len(element):
            element[-1].tail = (element[-1].tail or "") + part
        elif part:
            element.text = (element.text or "") + part
    return element


def table(headings: Iterable[Content], rows: Iterable[Element], kind: str = "") -> Element:
    return tag("div.scroll", tag(f"table.{kind}", tag("thead", row(headings, "th")),
                                 tag("tbody", *rows)))


def row(cells: Iterable[Content], cell_tag: str = "td") -> Element:
    """Content that is not yet a cell is put into one."""
    return tag("tr", *(cell if isinstance(cell, Element) and cell.tag in ("td", "th")
                       else tag(cell_tag, cell) for cell in cells))


def numeric(*texts: str, cell_tag: str = "td") -> list[Element]:
    return [tag(f"{cell_tag}.number", text) for text in texts]


def folded(summary: Content, *content: Content, is_open: bool = False) -> Element:
    return tag("details", tag("summary", summary), *content, open="" if is_open else None)


def section(heading: str, *content: Content) -> Element | None:
    """Nothing, if there is nothing to put in it."""
    if all(part is None for part in content):
        return None
    return tag("section", tag("h2", heading), *content)


def verdict_class(word: str) -> str:
    return {"PASS": "pass", "FAIL": "fail", "SKIP": "skip", "SKIPPED": "skip"}.get(word, "error")


def badge(word: str) -> Element:
    return tag(f"span.badge.{verdict_class(word)}", word)


def title(key: str) -> str:
    """The heading for a line of the log's header."""
    return TITLES.get(key, key.capitalize())
