"""What a command tells a person while it works."""

import sys

from ptwake_host.log.ktap import Item, Log, Note, Result


def say(text: str) -> None:
    print(f"ptwake: {text}", file=sys.stderr, flush=True)


def brief_line(result: Result) -> str:
    """The reason is left to the summary."""
    return f"{result.verdict.value:5} {result.name}"


def progress(item: Item, log: Log, brief: bool) -> None:
    """Report a result or an estimate, unless the log itself goes to the terminal."""
    if sys.stdout.isatty() and not brief:
        return
    if isinstance(item, Result) and brief:
        print(brief_line(item), flush=True)
    elif isinstance(item, Result):
        say(f"[{len(log.results)}/{log.plan}] {item.name}: {item.verdict.value}")
    elif isinstance(item, Note) and item.key in ("estimate", "progress"):
        say(item.value)
