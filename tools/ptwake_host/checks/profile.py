"""Where a CPU's fingerprint differs from the emulator's profile for its model."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ptwake_host import catalog
from ptwake_host.log import fingerprint
from ptwake_host.log.fingerprint import SIGNATURE, Fingerprint, Kind

FAMILY_BITS, FAMILY_6 = 0x0FF00F00, 0x600
HYBRID, CORE_TYPE_SHIFT = (0x1A, 0), 24


class Difference(NamedTuple):
    kind: int
    where: str  # such as "msr=0x561" or "leaf=0x14 subleaf=0"
    word: str
    expected: int | None  # None if the MSR is absent
    seen: int | None


def compare(seen: Fingerprint) -> tuple[str | None, list[Difference]]:
    """The profile's name, or None if no profile stands for this model; and the differences."""
    signature = seen.kinds[0].leaves[SIGNATURE]["eax"]
    model = signature >> 12 & 0xF0 | signature >> 4 & 0xF
    name = _profiles_by_model().get(model) if signature & FAMILY_BITS == FAMILY_6 else None
    if name is None:
        return None, []
    by_type = {_core_type(kind): kind for kind in _kinds_of(name)}
    return name, [difference for number, kind in enumerate(seen.kinds) for difference in
                  _differences(number, by_type.get(_core_type(kind), _kinds_of(name)[0]), kind)]


def _core_type(kind: Kind) -> int:
    return kind.leaves[HYBRID]["eax"] >> CORE_TYPE_SHIFT


def _differences(number: int, expected: Kind, seen: Kind) -> Iterator[Difference]:
    """The signature is left out, since a profile stands for several models and steppings."""
    places = [(f"leaf={leaf[0]:#x} subleaf={leaf[1]}", expected.leaves[leaf], seen.leaves[leaf])
              for leaf in fingerprint.LEAVES if leaf != SIGNATURE]
    places += [(f"msr={msr:#x}", expected.msrs.get(msr, {}), seen.msrs.get(msr, {}))
               for msr in sorted(expected.msrs | seen.msrs)]
    for where, profile, cpu in places:
        for word in profile | cpu:
            if profile.get(word) != cpu.get(word):
                yield Difference(number, where, word, profile.get(word), cpu.get(word))


@cache
def _profiles_by_model() -> dict[int, str]:
    rows = map(str.split, catalog.ask(catalog.EMULATOR, "models").splitlines())
    return {int(model, 0): name for model, name in rows}


@cache
def _kinds_of(profile: str) -> list[Kind]:
    answer = catalog.ask(catalog.EMULATOR, "fingerprint", profile)
    return fingerprint.read_kinds(answer.splitlines())
