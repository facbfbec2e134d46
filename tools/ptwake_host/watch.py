"""Follows a running machine until its log ends or something goes wrong."""

import select
import signal
import sys
import time
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO

from . import summary
from .ktap import LineSplitter, Note
from .machine import READ_SIZE, Machine
from .transcript import Transcript

EMULATOR_PREFIX = "ptemu: "
MESSAGE_LINES = 3


@dataclass(frozen=True)
class Limits:
    """Times are in seconds. `silence` applies only if there is no `total`."""

    total: float | None
    silence: float
    # How many resets the firmware makes of one reboot.
    resets_per_reboot: int


def watch(machine: Machine, serial: BinaryIO, transcript: Transcript, limits: Limits,
          wake_now: bool) -> str:
    """Feed `transcript`. Return what cut the run short, or "" if the kernel ended its log."""
    splitter = LineSplitter()
    started = heard = time.monotonic()
    resets_allowed = 0
    while True:
        # Events come before the log: then all that the guest printed ahead of one has been
        # read, and a reset or power-off just after the last line is not taken for a crash.
        exit_status = machine.exit_status()
        events = machine.events()
        if wake_now and "SUSPEND" in events:
            machine.send("system_wakeup")
        for data in iter(partial(serial.read, READ_SIZE), b""):
            for line in splitter.feed(data):
                if (item := transcript.read(line)) is None:
                    continue
                summary.progress(item, transcript)
                heard = time.monotonic()
                if isinstance(item, Note) and item.announces_reset:
                    resets_allowed += limits.resets_per_reboot
        if transcript.log.end is not None:
            return ""
        # A wake from S3 resets the devices too, but QEMU reports that as WAKEUP.
        resets_allowed -= events.count("RESET")
        if resets_allowed < 0:
            return "the machine reset unannounced, as after a triple fault or with nothing to boot"
        if exit_status is not None:
            return _describe_exit(exit_status, machine.messages())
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
