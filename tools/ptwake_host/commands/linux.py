"""`ptwake linux`: whether a Linux kernel lets Intel PT overwrite memory after S3."""

import argparse
import secrets
import sys
from collections import Counter
from pathlib import Path
from typing import IO

from ptwake_host import products
from ptwake_host.commands import summary
from ptwake_host.commands.live import Output, Session
from ptwake_host.linux import boot_files, probe
from ptwake_host.linux.judge import CASES, Case, Witness, judge
from ptwake_host.log.ktap import END, HEADER, IDENTITY, Result, Verdict
from ptwake_host.log.lines import printable
from ptwake_host.status import Status, UsageError, worst
from ptwake_host.vm import cpu, qemu
from ptwake_host.vm.scratch import Scratch

BISECT_SKIP = 125
DEFAULT_TIMEOUT = 300.0
CONSOLE_LINES, DUMP_BYTES, ROW_BYTES = 30, 128, 16
STATUS_HELP = ("exit status: 0 fixed, 1 affected, 2 bad usage, 3 could not judge; "
               f"with --bisect, {BISECT_SKIP} in place of 3 and for a missing bzImage")


def add_flags(command: argparse.ArgumentParser) -> None:
    """The caller adds --timeout."""
    command.epilog = STATUS_HELP
    flag = command.add_argument
    flag("bzimage", nargs="?", type=Path, metavar="BZIMAGE", help="default: Debian's kernel")
    flag("--bisect", action="store_true", help="suit the exit status to `git bisect run`")
    flag("--append", default="", metavar="WORDS", help="more for the kernel's command line")
    flag("--out", type=Path, metavar="DIR",
         help="save results.ktap, results.json, junit.xml and report.html here")
    flag("--brief", action="store_true", help="print a line for each test in place of KTAP")
    flag("--qemu", default=qemu.PROGRAM, metavar="PROGRAM", help="default: %(default)s")
    cpu.add_flags(command)


def main(flags: argparse.Namespace) -> int:
    """To `git bisect run`, any status from 1 to 124 would mean that the kernel is affected."""
    try:
        status = _test(flags)
    except Exception as error:
        if not flags.bisect:
            raise
        summary.say(str(error))
        return BISECT_SKIP
    return BISECT_SKIP if flags.bisect and status not in (Status.PASSED, Status.FAILED) else status


def _test(flags: argparse.Namespace) -> Status:
    chosen = cpu.from_flags(flags)
    if not chosen.has_pt:
        raise UsageError("`ptwake linux` needs a CPU with Intel PT, not --cpu none")
    kernel = flags.bzimage or boot_files.debian_kernel()
    boot_files.check_kernel(kernel)
    setup = probe.Setup(kernel, chosen, flags.append, flags.qemu, flags.timeout or DEFAULT_TIMEOUT)
    with Scratch() as scratch:
        write_log = scratch.file()
        with probe.boot(setup, write_log, scratch) as linux, write_log.open() as records:
            session = Session(printable(str(kernel)), [], Output(flags.out, None, flags.brief))
            run = _Run(session, linux, records)
            status = session.judge(lambda _: run.follow(setup))
            for line in linux.warnings():
                summary.say(line)
    print(f"\n{run.verdict}", file=sys.stdout if flags.brief else sys.stderr)
    return status


class _Run:
    """Runs the cases, and writes the log that a ptwake kernel would have written of them."""

    def __init__(self, session: Session, linux: probe.Guest, records: IO[str]) -> None:
        self._session, self._linux, self._records = session, linux, records
        self._results: list[Result] = []
        self.verdict = ""
        self._wakes = 0
        self._obstacle = ""  # why no more cases can run

    def follow(self, setup: probe.Setup) -> str:
        self._print(HEADER, f"1..{len(CASES) + 1}",
                    f"{IDENTITY}{products.version()} run={secrets.token_hex(8)} "
                    "platform=emulation",
                    f"# board: QEMU's {probe.BOARD.machine} machine", "# firmware: SeaBIOS",
                    f"# cpu: {setup.cpu.profile}", "# test: name=linux.boot")
        name = setup.kernel.name
        try:
            name = f"Linux {self._linux.greeting()['release']}"
            self._print(f"# label: {name}")
            self._add(Result("linux.boot", Verdict.PASS))
        except probe.Lost as lost:
            self._lose("the kernel did not get ready")
            self._add(Result("linux.boot", Verdict.ERROR, str(lost)))
        for case in CASES:
            self._print(f"# test: name={case.name}")
            self._add(Result(case.name, Verdict.SKIP, self._obstacle) if self._obstacle
                      else self._run(case))
        self._conclude(name)
        return ""

    def _run(self, case: Case) -> Result:
        self._linux.clear_page_0()
        answer: dict[str, str] | str
        try:
            answer = self._linux.ask(case.request)
        except probe.Lost as lost:
            answer = str(lost)
            self._lose(f"{lost} in {case.name}")
        page_0, seen = self._linux.page_0(), Witness.read(self._records.readlines())
        self._wakes += seen.wakes
        if any(page_0):
            self._print("# page 0, which held only zeros:", *(
                f"#   {at:08x}: {page_0[at:at + ROW_BYTES].hex(' ')}"
                for at in range(0, DUMP_BYTES, ROW_BYTES)))
        result = judge(case, page_0, seen, answer)
        if case.is_control and result.verdict is not Verdict.PASS:
            self._obstacle = self._obstacle or f"the control {case.name} did not pass"
        return result

    def _lose(self, obstacle: str) -> None:
        self._obstacle = obstacle
        self._print(*(f"# console: {line}" for line in self._linux.console()[-CONSOLE_LINES:]))

    def _conclude(self, name: str) -> None:
        status = worst(*(result.status for result in self._results))
        first = next(result for result in self._results if result.status == status)
        self.verdict = {
            Status.PASSED: f"{name} is FIXED: after S3 no trace wrote outside its buffer, and each "
                           "went on where it had stopped and decodes.",
            Status.FAILED: f"{name} is AFFECTED: {first.reason}.",
            Status.ERROR: f"{name} could not be judged: in {first.name}, {first.reason}."}[status]
        counts = Counter(result.verdict for result in self._results)
        self._print(
            f"# summary: {self.verdict}",
            f"# scope: state=S3 sleeps={self._wakes} cpus=1 "
            "untested=other-CPUs,hibernation,kexec,NMIs,throttling,address-filters,kernel-code",
            f"# counts: verdict={first.verdict.value} passed={counts[Verdict.PASS]} "
            f"failed={counts[Verdict.FAIL]} errors={counts[Verdict.ERROR]} "
            f"skipped={counts[Verdict.SKIP]}", f"{END}status={status.value}")

    def _add(self, result: Result) -> None:
        self._results.append(result)
        self._print(result.line(len(self._results)))

    def _print(self, *lines: str) -> None:
        self._session.feed("".join(f"{printable(line)}\n" for line in lines).encode())
