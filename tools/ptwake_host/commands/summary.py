"""What a command tells a person while it works, on standard error."""

import sys

from ptwake_host.log.ktap import Item, Log, Note, Result


def say(text: str) -> None:
    print(f"ptwake: {text}", file=sys.stderr, flush=True)


def progress(item: Item, log: Log) -> None:
    """Report a result or an estimate, unless the log itself goes to the terminal."""
    if isinstance(item, Result):
        text = f"[{len(log.results)}/{log.plan}] {item.name}: {item.verdict.value}"
    elif isinstance(item, Note) and item.key in ("estimate", "progress"):
        text = item.value
    else:
        return
    if not sys.stdout.isatty():
        say(text)
