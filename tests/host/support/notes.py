"""The key=value words of a log's notes."""

import re

from .command import Outcome


def lines(outcome: Outcome, key: str) -> list[dict[str, str]]:
    """One dictionary for each line that starts `# KEY: `."""
    return [dict(word.split("=", 1) for word in line.split())
            for line in re.findall(rf"^# {key}: (.*)$", outcome.stdout, re.MULTILINE)]
