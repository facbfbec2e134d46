"""`ptwake listen`: follow a real machine's serial port until its log ends."""

import os
import select
import stat
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from ptwake_host.checks.decode import DecodeCheck
from ptwake_host.commands import summary
from ptwake_host.commands.live import Output, Session, check_reader
from ptwake_host.log.lines import READ_SIZE, printable
from ptwake_host.status import Status, UsageError
from ptwake_host.vm import silence

# A server takes minutes from power-on to its boot loader.
LEAST_SILENCE_SECONDS = 600.0
POLL_SECONDS = 0.2


def listen(device: Path, baud: int, timeout: float | None, output: Output) -> Status:
    name = printable(str(device))
    with _open_port(device, baud) as port:
        session = Session(name, [DecodeCheck(output.kernel)], output)
        summary.say(f"listening on {name}; boot the machine now")
        return session.judge(partial(_follow, port, timeout))


def _follow(port: int, timeout: float | None, session: Session) -> str:
    while not session.log.is_over:
        data = _read(port)
        if data is None:
            return "the port was closed or unplugged"
        if data:
            session.feed(data)
        check_reader()
        limit = timeout or max(LEAST_SILENCE_SECONDS, silence.limit(session.log.options))
        if session.silent_seconds > limit:
            what = "the machine hung: its log was silent" if session.log.started else "no log came"
            return f"{what} for {limit:g} s"
    return ""


def _read(port: int) -> bytes | None:
    """What arrives within a short wait; None if nothing ever will."""
    if not select.select([port], [], [], POLL_SECONDS)[0]:
        return b""
    try:
        return os.read(port, READ_SIZE) or None
    except BlockingIOError:
        return b""
    except OSError:
        return None


@contextmanager
def _open_port(device: Path, baud: int) -> Iterator[int]:
    """For reading only. A named pipe will do as well, as from a console server's client."""
    speed = getattr(termios, f"B{baud}", None)
    if not speed:
        raise UsageError(f"--baud {baud} is not a rate that a serial port has")
    try:
        mode = device.stat().st_mode
        if not (stat.S_ISCHR(mode) or stat.S_ISFIFO(mode)):
            raise UsageError(f"{device} is not a serial port; `ptwake report` reads saved logs")
        port = os.open(device, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
    except OSError as error:
        raise UsageError(f"cannot open {device}: {error.strerror}") from None
    settings = termios.tcgetattr(port) if os.isatty(port) else None
    try:
        if settings:
            _set_raw(port, speed)
        elif stat.S_ISCHR(mode):
            raise UsageError(f"{device} is not a serial port")
        yield port
    finally:
        if settings:
            with suppress(termios.error):
                termios.tcsetattr(port, termios.TCSANOW, settings)
        os.close(port)


def _set_raw(port: int, speed: int) -> None:
    """8N1 with no flow control, and no echo, which would type into the machine's boot menu.

    What the port has received already is dropped: it may be an earlier run's log.
    """
    *_, characters = termios.tcgetattr(port)
    characters[termios.VMIN], characters[termios.VTIME] = 1, 0
    control = termios.CS8 | termios.CREAD | termios.CLOCAL
    termios.tcsetattr(port, termios.TCSANOW,
                      [termios.IGNBRK, 0, control, 0, speed, speed, characters])
    termios.tcflush(port, termios.TCIFLUSH)
