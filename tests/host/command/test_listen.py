"""`ptwake listen`, on a pseudo-terminal that stands for the serial port."""

import json
import os
import select
import signal
import stat
import subprocess
import termios
from contextlib import ExitStack

import pytest

from support import logs
from support.command import PTWAKE, ptwake

GOOD = list(logs.log({"suspend.a": "PASS"}))
BAD = list(logs.log({"suspend.a": "FAIL"}))


class Listener:
    def __init__(self, stack, out, *words, waiting=()):
        master, self.port = os.openpty()
        stack.callback(os.close, self.port)
        self.machine = stack.enter_context(open(master, "wb", 0))
        self.settings = termios.tcgetattr(self.port)
        self.send(waiting)
        self.process = stack.enter_context(subprocess.Popen(
            ["env", "--default-signal", *PTWAKE, "listen", os.ttyname(self.port), "--out", out,
             *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        stack.callback(self.process.kill)
        assert "listening on" in self.process.stderr.readline()

    def send(self, lines):
        self.machine.write("".join(line + "\r\n" for line in lines).encode())

    def await_line(self, wanted):
        assert wanted + "\n" in self.process.stdout


@pytest.fixture
def listen(tmp_path):
    with ExitStack() as stack:
        yield lambda *words, **more: Listener(stack, tmp_path, *words, **more)


@pytest.mark.parametrize("lines, status", [(GOOD, 0), (BAD, 1), (GOOD[5:], 3),
                                           (GOOD[:8] + GOOD, 3)])
def test_it_ends_with_the_log_and_gives_its_status(listen, tmp_path, lines, status):
    listener = listen()
    listener.send(["\x1b[2JBIOS \x03\x04\x13", *lines])
    assert listener.process.wait(60) == status
    assert listener.process.stdout.read() == (tmp_path / "results.ktap").read_text()
    assert json.loads((tmp_path / "results.json").read_text())["status"] == status
    assert (tmp_path / "serial.log").read_bytes().startswith(b"\x1b[2JBIOS \x03\x04\x13\r\n")


def test_it_streams_sends_nothing_and_puts_the_port_back(listen):
    listener = listen("--baud", "9600")
    listener.send(GOOD[:8])
    listener.await_line(GOOD[7])
    assert termios.tcgetattr(listener.port)[4] == termios.B9600
    listener.send(GOOD[8:])
    assert listener.process.wait(60) == 0
    assert not select.select([listener.machine], [], [], 0)[0]
    assert termios.tcgetattr(listener.port) == listener.settings


def test_a_log_left_in_the_port_is_not_taken_for_this_run(listen):
    listener = listen(waiting=GOOD)
    listener.send(BAD)
    assert listener.process.wait(60) == 1


def test_silence_is_a_hang_at_the_last_step(tmp_path):
    """Through a named pipe, where the lines can wait, however late the command starts."""
    os.mkfifo(tmp_path / "pipe")
    with (tmp_path / "pipe").open("r+b", 0) as pipe:
        pipe.write("".join(line + "\n" for line in GOOD[:8]).encode())
        outcome = ptwake("listen", tmp_path / "pipe", "--timeout", "0.5")
    assert outcome.status == 3
    assert "silent for 0.5 s; last step: suspend.a: starting" in outcome.stderr


@pytest.mark.parametrize("how, status, words", [
    (lambda listener: listener.machine.close(), 3, "unplugged"),
    (lambda listener: listener.process.send_signal(signal.SIGINT), -signal.SIGINT, "interrupted")])
def test_an_early_end_still_leaves_a_report(listen, tmp_path, how, status, words):
    listener = listen()
    listener.send(GOOD[:8])
    listener.await_line(GOOD[7])
    how(listener)
    assert listener.process.wait(60) == status
    assert words in (tmp_path / "report.html").read_text()


def test_only_a_port_is_opened(tmp_path):
    saved = logs.write(tmp_path / "saved.log", GOOD)
    for words, named in (([saved], "ptwake report"), ([tmp_path / "ttyX"], "No such file"),
                         (["/dev/null"], "not a serial port"), ([saved, "--baud", "7"], "--baud")):
        outcome = ptwake("listen", *words)
        assert outcome.status == 2 and named in outcome.stderr


@pytest.mark.usefixtures("mocks")
def test_no_command_writes_to_a_block_device(tmp_path):
    try:
        # Major number 0 belongs to no driver, so no disk is behind this node.
        os.mknod(tmp_path / "report.html", stat.S_IFBLK | 0o600, os.makedev(0, 1))
    except PermissionError:
        pytest.skip("making a device node needs root")
    node, log = tmp_path / "link", logs.write(tmp_path / "saved.log", GOOD)
    node.symlink_to("report.html")
    for words in (["report", log, "--out", tmp_path], ["qemu-args", "--write-log", node],
                  ["image", "-o", node], ["run", "--out", tmp_path]):
        outcome = ptwake(*words)
        assert outcome.status == 2 and "block device" in outcome.stderr
    assert ptwake("listen", node).status == ptwake("run", "--image", node).status == 2
    assert node.is_block_device()
