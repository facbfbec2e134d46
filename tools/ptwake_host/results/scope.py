"""A verdict's scope: how much the run that gave it looked at."""

from dataclasses import dataclass, field, replace

from ptwake_host.log import ranges
from ptwake_host.log.ktap import number

NUMBERS = ("sleeps", "cpus", "traced_cpus", "watched", "covered", "ram")
MAX_SPANS = 4096


@dataclass
class Scope:
    state: str = ""  # such as S3, or several with commas between
    sleeps: int = 0
    cpus: int = 0  # 0 if the log does not say, as for `ram`
    traced_cpus: int = 0
    watched: int = 0  # bytes that were checked for stray writes in every cycle
    covered: int = 0  # and in at least one
    ram: int = 0
    stride: int = 0  # if not 0, each cycle watched one stripe of free RAM in this many
    untested: list[str] = field(default_factory=list)
    instead: list[str] = field(default_factory=list)  # options to try after a SKIP

    @property
    def states(self) -> set[str]:
        return set(filter(None, self.state.split(",")))


class ScopeCollector:
    """Takes the `# scope:` line. For a log that has none, works it out from the other lines."""

    def __init__(self) -> None:
        self.scanned: list[range] = []  # by any test
        self._in_test: list[range] = []
        self._seen = Scope()
        self._stated: Scope | None = None

    def add_scope(self, words: dict[str, str]) -> None:
        def listed(key: str, separator: str) -> list[str]:
            items = words.get(key, "").split(separator)
            return [each for each in items if each not in ("", "none")]

        scope = Scope(",".join(listed("state", ",")), untested=listed("untested", ","),
                      instead=listed("instead", "|"))
        for key in NUMBERS:
            setattr(scope, key, number(words.get(key, "0")))
        self._stated = scope

    def add_window(self, words: dict[str, str]) -> None:
        if words.get("slept") != "0":
            self._seen.sleeps = max(self._seen.sleeps, number(words["wake"]))
            self._seen.state = words.get("state", "S3")

    def add_count(self, key: str, value: int) -> None:
        setattr(self._seen, key, max(getattr(self._seen, key), value))

    def add_scanned(self, spans: list[range]) -> None:
        if len(self._in_test) < MAX_SPANS:
            self._in_test += spans

    def close_test(self) -> None:
        """Tests may watch different amounts, and the run can claim only the least."""
        if self._in_test:
            watched = sum(map(ranges.size, ranges.merge(self._in_test)))
            self._seen.watched = min(self._seen.watched or watched, watched)
            self.scanned = ranges.merge(self.scanned + self._in_test)[:MAX_SPANS]
        self._in_test = []

    def finish(self) -> Scope:
        return replace(self._stated or self._seen, stride=self._seen.stride)
