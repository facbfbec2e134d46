"""Runs the tables on the stand-in board twice, and prints what a lab needs to know."""

import argparse
import re
import signal
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .dump import DumpError, Table, read_tables

BOARD = Path(__file__).resolve().parents[2] / "build/acpi-board"
TIME_LIMIT_SECONDS = 120
MESSAGES_SHOWN = 10
USAGE, ERROR = 2, 3

# The lines of the kernel's log that say what it found, and the report's names for them.
_FOUND = {"alarm": "alarm", "tpm": "TPM"}
_COMPLAINT = re.compile(r"# (finding: .*|acpica: .*(?:Error|Warning|Exception).*)")
# These repeat another line, or come of the stand-in's zeros and its virtual time.
_NOISE = re.compile(r"AE_AML_LOOP_TIMEOUT|During name lookup|has zero length|finding: \w+ wake:")
_SOURCE_LINE = re.compile(r" \(\d{8}/[\w-]+\)$")


@dataclass(frozen=True)
class Run:
    lines: list[str]
    status: int
    trouble: str  # why it did not come to its end

    @property
    def facts(self) -> list[tuple[str, str]]:
        pairs = (line.partition(": ")[::2] for line in self.lines)
        return [(_FOUND.get(name[2:], name), value) for name, value in pairs
                if not name.startswith("#") or name[2:] in _FOUND]

    def fact(self, name: str) -> str:
        return dict(self.facts).get(name, "unknown")

    @property
    def complaints(self) -> list[str]:
        return [_SOURCE_LINE.sub("", match[1]).removeprefix("acpica: ") for line in self.lines
                if (match := _COMPLAINT.match(line)) and not _NOISE.search(line)]


def run_board(tables: list[Table], fill: str, options: list[str]) -> Run:
    try:
        done = subprocess.run([BOARD, fill, *options], capture_output=True,
                              input=b"".join(table.data for table in tables),
                              timeout=TIME_LIMIT_SECONDS)
    except subprocess.TimeoutExpired as late:
        return Run((late.stdout or b"").decode().splitlines(), ERROR,
                   f"the kernel's ACPI code was still running after {TIME_LIMIT_SECONDS} s")
    lines, trouble = done.stdout.decode().splitlines(), done.stderr.decode().strip()
    if done.returncode < 0:
        return Run(lines, ERROR,
                   f"the kernel's ACPI code crashed ({signal.strsignal(-done.returncode)})")
    return Run(lines, done.returncode, trouble)


def _print_once(lines: list[str]) -> None:
    for line, count in Counter(lines).items():
        print(line + (f" ({count} times)" if count > 1 else ""))


def print_report(tables: list[Table], zeros: Run, ones: Run) -> None:
    kinds = Counter(table.signature for table in tables)
    print("tables:", ", ".join(kind + (f" x{n}" if n > 1 else "") for kind, n in kinds.items()))
    lines = []
    for name, value in zeros.facts:
        if name != "result":
            lines.append(f"{name}: {value}")
        if name == "S3":
            lines.append(f"S3 with regions 0xFF: {ones.fact('S3')}")
    _print_once(lines)
    # The last ones are about the sleep, and matter most.
    messages = list(dict.fromkeys(zeros.complaints))
    if len(messages) > MESSAGES_SHOWN:
        print(f"message: V=1 or --verbose shows {len(messages) - MESSAGES_SHOWN} earlier ones")
    for message in messages[-MESSAGES_SHOWN:]:
        print("message:", message)
    print()
    if zeros.trouble:
        steps = [line[2:] for line in zeros.lines if line.startswith("# step: ")]
        print(f"result: {zeros.trouble}", *steps[-1:], sep="; last ")
        return
    print("result:", zeros.fact("result"))
    if ones.fact("S3") not in (zeros.fact("S3"), "unknown"):
        print("note: whether there is S3 depends on memory that firmware fills in at boot and that "
              "a dump lacks, most likely from a switch in its set-up")
    if re.search("stops with (?!AE_AML_LOOP_TIMEOUT)", zeros.fact("_PTS(3)")):
        print("note: if _PTS fails on the machine too, ptwake sleeps only with pts=lenient")
    if zeros.fact("polls in vain") != "unknown":
        print("note: AML that polls in vain is no failure: it waits for firmware or a device that "
              "the stand-in lacks")


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="acpi-check", description="Say what ptwake would make of a machine's ACPI tables.")
    parser.add_argument("--verbose", action="store_true", help="print the kernel's whole log first")
    parser.add_argument("tables", type=Path, help="a folder, an archive, or acpidump's output")
    parser.add_argument("options", nargs="*", metavar="option=value", help="boot options")
    request = parser.parse_args(arguments)
    try:
        if not BOARD.is_file():
            raise DumpError(f"{BOARD} is not built yet: run `make acpi-check TABLES=DIR`")
        tables = read_tables(request.tables.expanduser())
    except DumpError as error:
        print(f"acpi-check: {error}", file=sys.stderr)
        return USAGE
    with ThreadPoolExecutor() as pool:
        zeros, ones = pool.map(lambda fill: run_board(tables, fill, request.options),
                               ("zeros", "ones"))
    if zeros.status == USAGE:
        print(f"acpi-check: {zeros.trouble}", file=sys.stderr)
        return USAGE
    if request.verbose:
        print(*(line for line in zeros.lines if line.startswith("#")), sep="\n")
    print_report(tables, zeros, ones)
    return zeros.status
