"""Follows a running machine until its log ends or something goes wrong."""

import select
import signal
import sys
import time
from dataclasses import dataclass
from typing import BinaryIO

from . import summary
from .ktap import LineSplitter
from .machine import Machine
from .transcript import Transcript

EMULATOR_PREFIX = "ptemu: "
MESSAGE_LINES = 3


@dataclass(frozen=True)
class Limits:
    """In seconds. `silence` applies only if there is no `total`."""

    total: float | None
    silence: float


def watch(machine: Machine, serial: BinaryIO, transcript: Transcript, limits: Limits,
          wake_now: bool) -> str:
    """Feed `transcript`. Return what cut the run short, or "" if the kernel ended its log."""
    splitter = LineSplitter()
    started = heard = time.monotonic()
    while True:
        # Events come before the log: then all that the guest printed ahead of one has been
        # read, and a reset or power-off just after the last line is not taken for a crash.
        exit_status = machine.exit_status()
        events = machine.events()
        for line in splitter.feed(serial.read()):
            if item := transcript.read(line):
                summary.progress(item, transcript)
                heard = time.monotonic()
        if transcript.log.end is not None:
            return ""
        # A wake from S3 resets the devices too, but QEMU reports that as WAKEUP.
        if "RESET" in events:
            return "the machine reset unannounced, as after a triple fault or with nothing to boot"
        if exit_status is not None:
            return _describe_exit(exit_status, machine.messages())
        if wake_now and "SUSPEND" in events:
            machine.send("system_wakeup")
        _check_reader()
        now = time.monotonic()
        if limits.total is not None and now - started > limits.total:
            return f"the run hung or is too slow: --timeout of {limits.total:g} s is over"
        if limits.total is None and now - heard > limits.silence:
            return f"the machine hung: its log was silent for {limits.silence:g} s"


def _describe_exit(status: int, messages: list[str]) -> str:
    if status == 0:
        what = "the machine was switched off before its log ended"
    elif status < 0:
        what = f"QEMU died ({signal.strsignal(-status)})"
    else:
        what = f"QEMU failed with status {status}"
    emulator = [line for line in messages if line.startswith(EMULATOR_PREFIX)]
    others = [line for line in messages if line.strip() and "warning:" not in line]
    return ": ".join([what, *(emulator or others)[-MESSAGE_LINES:]])


def _check_reader() -> None:
    """Raise BrokenPipeError if our reader has gone, without waiting for a line to print."""
    poll = select.poll()
    poll.register(sys.stdout, select.POLLERR)
    if any(events & select.POLLERR for _, events in poll.poll(0)):
        raise BrokenPipeError
