"""How long a kernel that has not hung may print nothing."""

import math

from ptwake_host.log.ktap import option_values

# The kernel's options that let it be silent, in seconds, with its defaults.
WAITS = {"sleep": 15, "awake": 5, "deadline": 120}
# Lets the kernel's own watchdog bite first, since that one can say where it hung.
GRACE_SECONDS = 10.0


def limit(options: str) -> float:
    """In seconds, given what the `# options:` line says."""
    given = {name: int(value) for name, value in option_values(options).items()
             if value.isdecimal() and len(value) < 10}
    sleep, awake, deadline = (given.get(name, default) for name, default in WAITS.items())
    # It lingers for twice `awake` before the first sleep, and up to that in a soak.
    return sleep + 2 * awake + deadline + GRACE_SECONDS if deadline else math.inf
