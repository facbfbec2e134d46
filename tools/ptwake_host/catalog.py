"""What the kernel and the emulator offer, asked of programs built from their own tables."""

import subprocess
from collections.abc import Sequence

from ptwake_host.products import product
from ptwake_host.status import CommandError, Status, UsageError

KERNEL = "ptwake-catalog"
EMULATOR = "ptemu-catalog"
TOPICS = {"tests": KERNEL, "options": KERNEL, "cpus": EMULATOR, "faults": EMULATOR,
          "safeguards": KERNEL}

NO_PT = "none"
NO_PT_QEMU_CPU = "qemu64,vendor=GenuineIntel,family=6,model=94"


def entries(topic: str) -> dict[str, str]:
    """The names under one of TOPICS, each with its description."""
    rows = (line.partition("\t") for line in ask(TOPICS[topic], topic).splitlines())
    found = {name: description for name, _, description in rows}
    if topic == "cpus":
        found[NO_PT] = "An Intel CPU without Intel PT; the emulator is not loaded"
    return found


def check_name(topic: str, flag: str, name: str) -> None:
    known = entries(topic)
    if name not in known:
        raise UsageError(f"{flag} {name!r} is unknown; choose from {', '.join(known)}")


def check_options(options: Sequence[str]) -> None:
    """Raise UsageError unless the kernel would accept these boot options."""
    for option in options:
        # In ptwake.cfg, a line break would make two options of the one that was checked.
        if not option.isprintable():
            raise UsageError(f"option {option!r} holds a character that cannot be printed")
    ask(KERNEL, "check", *options)


def ask(catalog: str, *words: str) -> str:
    answer = subprocess.run([product(catalog), *words], capture_output=True, errors="replace")
    message = answer.stderr.strip()
    if answer.returncode == Status.USAGE:
        raise UsageError(message)
    if answer.returncode != 0:
        raise CommandError(f"{catalog} failed with status {answer.returncode}: {message}")
    return answer.stdout
