"""What pt.fingerprint logs of each kind of core: its CPUID leaves, and its MSRs bit by bit."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field

from ptwake_host.log.ktap import MAX_CPUS, cpu_numbers, fields

PREFIX = "# fingerprint: "
VERSION = "1"
REGISTERS = ("eax", "ebx", "ecx", "edx")
MASKS = ("reset", "kept", "ignored", "faults")
SIGNATURE = (1, 0)
LEAVES = (SIGNATURE, (0x14, 0), (0x14, 1), (0x1A, 0), (0x80000008, 0))


class Damaged(Exception):
    """The message says what is wrong with the fingerprint."""


@dataclass
class Kind:
    cpus: list[int] = field(default_factory=list)
    leaves: dict[tuple[int, int], dict[str, int]] = field(default_factory=dict)
    msrs: dict[int, dict[str, int]] = field(default_factory=dict)


@dataclass
class Fingerprint:
    kinds: list[Kind]


def parse(texts: Iterable[str]) -> Fingerprint | None:
    """The last fingerprint in lines that had PREFIX, or None if there are no lines.

    An earlier one never stands in for a damaged last one, since it may be another machine's.
    """
    block: list[str] = []
    for text in texts:
        if text.startswith("version="):
            block.clear()
        block.append(text)
    if not block:
        return None
    first, last = fields(block[0]), fields(block[-1])
    if "version" not in first or "crc" not in last:
        raise Damaged(f"its {'last' if 'version' in first else 'first'} line is missing")
    if last["crc"] != f"{zlib.crc32(''.join(block[:-1]).encode()):#010x}":
        raise Damaged("its lines do not match its checksum")
    if first["version"] != VERSION:
        raise Damaged(f"its version is {first['version']}, and this release reads {VERSION}")
    kinds = read_kinds(block[1:-1])
    if not kinds or str(len(kinds)) != first.get("kinds") or not all(kind.cpus for kind in kinds):
        raise Damaged("it does not list the kinds of core that it announces")
    return Fingerprint(kinds)


def read_kinds(texts: Iterable[str]) -> list[Kind]:
    """The lines that begin with `kind=`."""
    kinds: dict[int, Kind] = {}
    for text in texts:
        try:
            words = fields(text)
            _add(kinds.setdefault(int(words["kind"]), Kind()), words)
        except (KeyError, ValueError):
            raise Damaged(f"the line {text!r} makes no sense") from None
    if not all(leaf in kind.leaves for kind in kinds.values() for leaf in LEAVES):
        raise Damaged("a CPUID leaf is missing")
    return list(kinds.values())


def _add(kind: Kind, words: dict[str, str]) -> None:
    if "cpus" in words:
        kind.cpus = [*kind.cpus, *cpu_numbers(words["cpus"])][:MAX_CPUS]
    elif "leaf" in words:
        kind.leaves[int(words["leaf"], 0), int(words["subleaf"])] = {
            name: int(words[name], 0) for name in REGISTERS}
    elif "msr" in words:
        kind.msrs[int(words["msr"], 0)] = {name: int(words[name], 0) for name in MASKS}
