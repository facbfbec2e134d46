"""How long a kernel that has not hung may print nothing."""

import math

from ptwake_host.log.ktap import fields

# The kernel's options that let it be silent, in seconds, with its defaults.
WAITS = {"sleep": 15, "awake": 5, "deadline": 120}
# The kernel's own watchdog must expire first, since it can say where the kernel hung.
GRACE_SECONDS = 10.0


def waits(options: str) -> dict[str, int]:
    """Those options' values, given what the `# options:` line says."""
    given = {name: int(value) for name, value in fields(options).items()
             if value.isdecimal() and len(value) < 10}
    return {name: given.get(name, default) for name, default in WAITS.items()}


def limit(options: str) -> float:
    """In seconds."""
    sleep, awake, deadline = waits(options).values()
    # The briefing takes twice `awake`, and a soak stays awake for up to that long.
    return sleep + 2 * awake + deadline + GRACE_SECONDS if deadline else math.inf
