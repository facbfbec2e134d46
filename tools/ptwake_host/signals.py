"""Turns the signals that end a command into an exception, so that clean-up code runs."""

import signal
from types import FrameType
from typing import NoReturn

ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interrupted(BaseException):
    def __init__(self, number: int) -> None:
        super().__init__(f"the run was interrupted by {signal.Signals(number).name}")
        self.number = number


def catch() -> None:
    for number in ENDING:
        # One that we inherited as ignored, as under nohup, stays so.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)


def die_of(number: int) -> NoReturn:
    """End as if the signal had not been caught, which is what stops a shell's loop."""
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    raise SystemExit(128 + number)


def _interrupt(number: int, _frame: FrameType | None) -> None:
    raise Interrupted(number)
