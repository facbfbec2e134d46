"""How long a kernel that has not hung may print nothing."""

import math
import re

# The kernel's options that let it be silent, in seconds, with its defaults.
WAITS = {"sleep": 15, "awake": 5, "deadline": 120}
# Lets the kernel's own watchdog bite first, since that one can say where it hung.
GRACE_SECONDS = 10.0


def limit(options: str) -> float:
    """In seconds, given what the `# options:` line says."""
    given = dict(re.findall(r"(?:^| )(\w+)=(\d{1,9})\b", options))
    waits = {name: int(given.get(name, default)) for name, default in WAITS.items()}
    return sum(waits.values()) + GRACE_SECONDS if waits["deadline"] else math.inf
