"""Where the time went: a sleep's timeline, the course of a soak, waits and benchmarks."""

import math
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from ptwake_host.reports.page.markup import numeric, row, table, tag
from ptwake_host.reports.words import counted, duration
from ptwake_host.results.digest import FIRST_PHASE_AWAKE, Cycles, Details, Run, Timing
from ptwake_host.results.series import MAX_BUCKETS, Series

WAITS_SHOWN = 20
CHART_WIDTH, CHART_HEIGHT = 520, 190
PLOT_LEFT, PLOT_TOP, PLOT_RIGHT, PLOT_BOTTOM = 64, 10, 510, 165


def timeline(details: Details) -> Element | None:
    timings = list(details.timings.values())
    placed = list(_place(timings))
    if not placed:
        return None
    total = max(start + timing.microseconds.mean for timing, start in placed) or 1
    sleeps = max(timing.microseconds.count for timing in timings)
    firmware = ", ".join(f"{duration(each.microseconds.mean)} to {each.name} by its own count"
                         for each in timings if each.kind == "firmware") or "not timed"
    rows = []
    for timing, start in placed:
        is_phase, spread = timing.kind == "phase", timing.microseconds
        if timing.name == FIRST_PHASE_AWAKE:
            rows.append(row([tag("td.asleep", f"asleep, and in firmware: {firmware}", colspan=5)]))
        rows.append(row([tag("th" if is_phase else "td.field", timing.name),
                         *numeric(duration(spread.mean), duration(spread.most),
                                  f"{timing.waits:,}" if is_phase else ""),
                         _bar(timing.kind, start / total, spread.mean / total)]))
    headings = numeric("Mean", "Longest", "Waits", cell_tag="th")
    return tag("div", tag("h3", f"Phases and callbacks, over {counted(sleeps, 'sleep')}"),
               table(["", *headings, "Timeline"], rows, "timeline"))


def _place(timings: list[Timing]) -> Iterator[tuple[Timing, float]]:
    """Each with its start. Phases follow one another, and two of them hold the callbacks.

    The log has those in the order of the chain, which a suspend walks backwards.
    """
    callbacks = [timing for timing in timings if timing.kind == "callback"]
    down = [timing for timing in reversed(callbacks) if timing.name.endswith(".suspend")]
    inside = {"syscore-suspend": down,
              "syscore-resume": [timing for timing in callbacks if timing not in down]}
    start = 0.0
    for phase in (timing for timing in timings if timing.kind == "phase"):
        yield phase, start
        within = start
        for callback in inside.get(phase.name, []):
            yield callback, within
            within += callback.microseconds.mean
        start += phase.microseconds.mean


def _bar(kind: str, start: float, length: float) -> Element:
    return tag("div.bar", tag(f"span.{kind}", style=f"left:{start:.2%};width:{length:.2%}"))


def cycle_times(cycles: Cycles) -> Element | None:
    if cycles.verdicts.total() < 2:
        return None
    verdicts, wakes = (", ".join(f"{count:,} {word}" for word, count in counter.most_common())
                       for counter in (cycles.verdicts, cycles.wakes))
    charts = (_chart(title, series) for title, series in
              (("Suspend", cycles.suspend_us), ("Resume", cycles.resume_us)) if series.count)
    return tag("div", tag("h3", counted(cycles.verdicts.total(), "cycle")),
               tag("p", f"Verdicts: {verdicts}. Wakes: {wakes}."), tag("div.columns", *charts),
               tag("p.hint", "The line is the mean; the band reaches from the fastest cycle to "
                             "the slowest.") if cycles.resume_us.count > MAX_BUCKETS else None,
               tag("h3", "Cycles that did not pass") if cycles.failed else None,
               _field_table(cycles.failed))


def _chart(title: str, series: Series) -> Element:
    top, buckets = _round_up(series.most), series.buckets

    def height(value: float) -> float:
        return round(PLOT_BOTTOM - (PLOT_BOTTOM - PLOT_TOP) * value / top, 1)

    def points(values: list[float]) -> list[str]:
        step = (PLOT_RIGHT - PLOT_LEFT) / max(len(values) - 1, 1)
        return [f"{PLOT_LEFT + step * at:.1f},{height(value)}" for at, value in enumerate(values)]

    band = [*points([bucket.most for bucket in buckets]),
            *reversed(points([bucket.least for bucket in buckets]))]
    means = points([bucket.total / bucket.count for bucket in buckets])
    grid = [part for level in (0, top / 2, top) for part in (
        tag("line", x1=PLOT_LEFT, x2=PLOT_RIGHT, y1=height(level), y2=height(level)),
        tag("text", duration(level), x=PLOT_LEFT - 6, y=height(level) + 4, text_anchor="end"))]
    caption = f"{title}: median {duration(series.median)}, slowest {duration(series.most)}"
    return tag("figure", tag("figcaption", caption), tag(
        "svg", *grid, tag("polygon", points=" ".join(band)),
        tag("polyline", points=" ".join(means)),
        tag("text", f"cycle {buckets[0].first:,}", x=PLOT_LEFT, y=CHART_HEIGHT - 6),
        tag("text", f"{buckets[-1].first + buckets[-1].count - 1:,}", x=PLOT_RIGHT,
            y=CHART_HEIGHT - 6, text_anchor="end"),
        viewBox=f"0 0 {CHART_WIDTH} {CHART_HEIGHT}", role="img", aria_label=caption))


def _round_up(value: int) -> int:
    """The next number that halves to a round one."""
    power = int(10 ** math.floor(math.log10(max(value, 1))))
    return next(step * power for step in (1, 2, 4, 6, 8, 10) if step * power >= value)


def waits(run: Run) -> Element | None:
    if not run.waits:
        return None
    costliest = run.waits[0].total_ns or 1
    rows = (row([tag("td.code", wait.site),
                 *numeric(f"{wait.count:,}", duration(wait.total_ns / 1000),
                          duration(wait.max_ns / 1000)),
                 _bar("phase", 0, wait.total_ns / costliest)]) for wait in run.waits[:WAITS_SHOWN])
    return table(["Site", *numeric("Count", "Total", "Longest", cell_tag="th"), ""], rows)


def benchmarks(run: Run) -> Element | None:
    if not run.benchmarks:
        return None
    headings = numeric("Mean", "Deviation", "Faults in set-up", "Faults timed", cell_tag="th")
    return table(["Name", *headings, "Settings"], map(_benchmark, run.benchmarks))


def _benchmark(line: dict[str, str]) -> Element:
    settings = dict(line)
    name, mean, unit, deviation, in_setup, timed = (settings.pop(key, "?") for key in (
        "name", "mean", "unit", "deviation_percent", "setup_faults", "timed_faults"))
    return row([tag("td.code", name), *numeric(f"{mean} {unit}", f"±{deviation}%", in_setup, timed),
                " ".join(f"{key}={value}" for key, value in settings.items())])


def _field_table(lines: list[dict[str, str]]) -> Element | None:
    """Lines of `key=value` words, with a column for each key."""
    keys = list(dict.fromkeys(key for line in lines for key in line))
    if not keys:
        return None
    return table((key.replace("_", " ") for key in keys),
                 (row(line.get(key, "") for key in keys) for line in lines))
