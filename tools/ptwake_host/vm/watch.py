"""Follows a machine in QEMU until its log ends or something goes wrong."""

import signal
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO

from ptwake_host.commands.live import Session, check_reader
from ptwake_host.log.ktap import Item, Note
from ptwake_host.log.lines import READ_SIZE
from ptwake_host.vm import silence
from ptwake_host.vm.machine import Machine

EMULATOR_PREFIX = "ptemu: "
NO_PLUGINS = ("plugin interface not enabled", "-plugin: invalid option")
MESSAGE_LINES = 3
IN_S4 = "the machine is in S4"


@dataclass(frozen=True)
class Limits:
    """With no `total`, in seconds, the limit on silence applies."""

    total: float | None
    # The most resets that the firmware makes of one reboot.
    resets_per_reboot: float


class Reboots:
    """Tells the resets of an announced reboot from those of a crash.

    A reboot lasts from the kernel's announcement to its next line.
    """

    def __init__(self, resets_per_reboot: float) -> None:
        self._resets_per_reboot = resets_per_reboot
        self._allowed = 0.0
        self._rebooting = False

    def were_announced(self, resets: int, items: list[Item]) -> bool:
        """Take QEMU's new resets, and the log's items that were read after them."""
        announced = [isinstance(item, Note) and item.announces_reset for item in items]
        self._allowed += sum(self._resets_per_reboot for yes in announced if yes)
        self._allowed -= resets
        within_limit = self._allowed >= 0
        # A reboot's last reset may be read one call after the line that ended it, but no later.
        if not self._rebooting and not any(announced):
            self._allowed = 0
        if announced:
            self._rebooting = announced[-1]
        return within_limit


def watch(machine: Machine, serial: BinaryIO, session: Session, limits: Limits,
          wake_now: bool) -> str:
    """Feed `session`. Return what cut the run short, IN_S4, or "" if the log has ended."""
    reboots = Reboots(limits.resets_per_reboot)
    while True:
        # Events come before the log: then all that the guest printed ahead of one has been
        # read, and a reset or power-off just after the last line is not taken for a crash.
        exit_status = machine.exit_status()
        events = machine.events()
        if wake_now and "SUSPEND" in events:
            machine.send("system_wakeup")
        items = [item for data in iter(partial(serial.read, READ_SIZE), b"")
                 for item in session.feed(data)]
        if session.log.is_over:
            return ""
        # A wake from S3 resets the devices too, but QEMU reports that as WAKEUP.
        if not reboots.were_announced(events.count("RESET"), items):
            return "the machine reset unannounced, as after a triple fault or with nothing to boot"
        if "SUSPEND_DISK" in events:
            return IN_S4
        if exit_status is not None:
            return _describe_exit(exit_status, machine.messages())
        check_reader()
        if limits.total is not None:
            if session.seconds > limits.total:
                return f"the run hung or is too slow: --timeout of {limits.total:g} s is over"
        elif session.silent_seconds > (limit := silence.limit(session.log.options)):
            return f"the machine hung: its log was silent for {limit:g} s"


def _describe_exit(status: int, messages: list[str]) -> str:
    if status == 0:
        what = "the machine was switched off before its log ended"
    elif status < 0:
        what = f"QEMU died ({signal.strsignal(-status)})"
    else:
        what = f"QEMU failed with status {status}"
    others = [line for line in messages if line.strip() and "warning:" not in line]
    emulator = [line for line in others if line.startswith(EMULATOR_PREFIX)]
    if any(words in line for line in others for words in NO_PLUGINS):
        emulator = ["it cannot load plugins; use a QEMU 7.2, 10.0 or 11.1 that was built with them"]
    return ": ".join([what, *(emulator or others)[-MESSAGE_LINES:]])
