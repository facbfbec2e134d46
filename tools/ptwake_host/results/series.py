"""Statistics of any number of whole numbers, in bounded memory."""

from collections import Counter
from dataclasses import dataclass

# Values are counted by this many leading bits, which puts the median within 0.4%.
SIGNIFICANT_BITS = 8
MAX_BUCKETS = 512


class Spread:
    def __init__(self) -> None:
        self.count = self.total = self.least = self.most = 0
        self._histogram: Counter[int] = Counter()

    def add(self, value: int) -> None:
        self.add_totals(1, value, value, value)

    def add_totals(self, count: int, total: int, least: int, most: int) -> None:
        """Values that are known only by their sum count as their mean for the median."""
        if least < self.least or not self.count:
            self.least = least
        if most > self.most:
            self.most = most
        self.count += count
        self.total += total
        value = total // count
        dropped = value.bit_length() - SIGNIFICANT_BITS
        if dropped > 0:
            value = (value >> dropped << dropped) + (1 << dropped - 1)
        self._histogram[value] += count

    @property
    def mean(self) -> float:
        return self.total / self.count if self.count else 0.0

    @property
    def median(self) -> int:
        """The lower of the two middle values; 0 if there are none."""
        seen = 0
        for value in sorted(self._histogram):
            seen += self._histogram[value]
            if 2 * seen >= self.count:
                return min(max(value, self.least), self.most)
        return 0


@dataclass
class Bucket:
    """Consecutive cycles, from the one numbered `first`."""

    first: int
    count: int
    least: int
    most: int
    total: int

    def absorb(self, other: "Bucket") -> "Bucket":
        self.count += other.count
        self.least = min(self.least, other.least)
        self.most = max(self.most, other.most)
        self.total += other.total
        return self


class Series(Spread):
    """Also keeps the values' course. Buckets widen as it grows, but never lose an extreme."""

    def __init__(self) -> None:
        super().__init__()
        self.buckets: list[Bucket] = []
        self._width = 1

    def add_cycle(self, number: int, value: int) -> None:
        self.add(value)
        new = Bucket(number, 1, value, value, value)
        if self.buckets and self.buckets[-1].count < self._width:
            self.buckets[-1].absorb(new)
            return
        if len(self.buckets) == MAX_BUCKETS:
            self.buckets = list(map(Bucket.absorb, self.buckets[::2], self.buckets[1::2]))
            self._width *= 2
        self.buckets.append(new)
