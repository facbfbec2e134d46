"""What a command tells a person while it works, on standard error."""

import sys

from ptwake_host.log.ktap import Item, Log, Note, Result


def say(text: str) -> None:
    print(f"ptwake: {text}", file=sys.stderr, flush=True)


def progress(item: Item, log: Log) -> None:
    """Tell of an item of the log, unless the reader is already watching the log itself."""
    if isinstance(item, Result):
        text = f"[{len(log.results)}/{log.plan}] {item.name}: {item.verdict.value}"
    elif isinstance(item, Note) and item.key in ("estimate", "progress"):
        text = item.value
    else:
        return
    if not sys.stdout.isatty():
        say(text)
