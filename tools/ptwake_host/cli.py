"""The command line: its grammar, and a function for each command."""

import argparse
import io
import math
import re
import shlex
import signal
import sys
import traceback
from pathlib import Path

from ptwake_host import catalog, products, signals
from ptwake_host.checks import kernels
from ptwake_host.commands import image, linux, listen, listing, report, run, summary
from ptwake_host.commands.live import Output
from ptwake_host.status import CommandError, Status, UsageError
from ptwake_host.vm import cpu, qemu

OPTIONS_HELP = "boot options; see `ptwake list options`"
STATUS_HELP = ("exit status: 0 pass, 1 a test failed, 2 bad usage or option, "
               "3 error, crash or hang, 77 skipped")


def main(words: list[str]) -> int:
    signals.catch()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A log's text may not fit the locale.
    try:
        arguments = _parse(words)
        return int(arguments.action(arguments))
    except CommandError as error:
        summary.say(str(error))
        return error.status
    except signals.Interrupted as interruption:
        signals.die_of(interruption.number)
    except BrokenPipeError:
        signals.die_of(signal.SIGPIPE)
    except OSError as error:
        summary.say(f"{error.filename or 'cannot go on'}: {error.strerror or error}")
    except Exception:  # Python would exit with 1, which means that a test failed.
        traceback.print_exc()
        summary.say("this is a fault in the command, and says nothing about the machine")
    return Status.ERROR


def _run(arguments: argparse.Namespace) -> Status:
    machine = arguments.machine or qemu.DEFAULT_MACHINE[arguments.firmware]
    return run.run(run.Request(
        cpu=cpu.from_flags(arguments),
        board=qemu.Board(arguments.firmware, machine, arguments.smp, arguments.mem),
        options=tuple(arguments.options), image=arguments.image,
        program=arguments.qemu, qemu_arguments=tuple(arguments.qemu_arguments),
        wake_now=arguments.wake == "now", timeout=arguments.timeout), _output(arguments))


def _report(arguments: argparse.Namespace) -> Status:
    return report.report(list(map(Path, arguments.logs)), arguments.baseline, arguments.kernel,
                         arguments.out)


def _listen(arguments: argparse.Namespace) -> Status:
    return listen.listen(arguments.device, arguments.baud, arguments.timeout, _output(arguments))


def _decode(arguments: argparse.Namespace) -> Status:
    return listing.list_traces(arguments.source, arguments.view, arguments.trace, arguments.kernel)


def _list(arguments: argparse.Namespace) -> Status:
    entries = catalog.entries(arguments.topic)
    width = max(map(len, entries), default=0)
    for name, description in entries.items():
        print(f"{name:{width}}  {description}", flush=True)
    return Status.PASSED


def _image(arguments: argparse.Namespace) -> Status:
    catalog.check_options(arguments.options)
    source = "ptwake.iso" if arguments.output.suffix.lower() == ".iso" else "ptwake.img"
    image.write(products.product(source), arguments.output, arguments.options)
    return Status.PASSED


def _qemu_args(arguments: argparse.Namespace) -> Status:
    chosen = cpu.from_flags(arguments)
    if arguments.write_log and not chosen.has_pt:
        raise UsageError("--write-log needs a CPU with Intel PT, not --cpu none")
    write_log = arguments.write_log and arguments.write_log.absolute()
    if write_log and write_log.is_block_device():
        raise UsageError(f"--write-log {write_log} is a block device: name a file")
    print(shlex.join(chosen.arguments(write_log)), flush=True)
    return Status.PASSED


def _output(arguments: argparse.Namespace) -> Output:
    return Output(arguments.out, arguments.kernel, arguments.brief)


def _with_quotes(word: str) -> str:
    """Put back the quotes that the shell took off a label with spaces."""
    name, _, value = word.partition("=")
    needs_them = name.lower() == "label" and " " in value.strip() and '"' not in value
    return f'{name}="{value}"' if needs_them else word


def _parse(words: list[str]) -> argparse.Namespace:
    split = words.index("--") if "--" in words else len(words)
    parser = _parser()
    # argparse takes only the first run of options or logs; those after a flag come back as extras.
    arguments, extras = parser.parse_known_args(words[:split])
    listed = getattr(arguments, "options", getattr(arguments, "logs", None))
    for word in extras:
        if word.startswith("-") or listed is None:
            parser.error(f"unrecognized argument: {word}")
        listed.append(word)
    if hasattr(arguments, "options"):
        arguments.options = [_with_quotes(word) for word in arguments.options]
    arguments.qemu_arguments = words[split + 1:]
    if arguments.qemu_arguments and arguments.action is not _run:
        parser.error("only `ptwake run` takes QEMU arguments after --")
    return arguments


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        try:
            build = f"build={kernels.build_of(products.product('ptwake.elf')):#010x}"
        except CommandError as error:
            summary.say(str(error))
            build = "build=unknown"
        print(f"ptwake {products.version()} {build}", flush=True)
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ptwake", description="Test whether Intel Processor Trace survives S3 sleep.",
        epilog=STATUS_HELP, allow_abbrev=False)
    parser.add_argument("--version", action=_Version, nargs=0,
                        help="print the version and the kernel's build")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, action: object, purpose: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        command.set_defaults(action=action)
        return command

    command = add("run", _run, "boot the image in QEMU and print its results as KTAP")
    command.usage = "%(prog)s [flags] [option=value ...] [-- QEMU arguments]"
    command.add_argument("options", nargs="*", metavar="option=value", help=OPTIONS_HELP)
    cpu.add_flags(command)
    _add_run_flags(command)

    _add_report_flags(add("report", _report, "judge saved logs, compare them and write reports"))
    _add_listen_flags(add("listen", _listen, "follow a machine's serial port and judge its run"))
    _add_decode_flags(add("decode", _decode, "list a saved trace's packets, or its path"))

    command = add("linux", linux.main, "test whether a Linux kernel has the suspend bug")
    linux.add_flags(command)
    command.add_argument("--timeout", type=_seconds, metavar="SECONDS",
                         help="wait this long for the boot and for each test "
                              f"(default: {linux.DEFAULT_TIMEOUT:g})")

    command = add("list", _list, "list names, each with its description")
    command.add_argument("topic", choices=catalog.TOPICS)

    command = add("image", _image, "write a stick's or a CD's image with the given options")
    command.add_argument("options", nargs="*", metavar="option=value", help=OPTIONS_HELP)
    command.add_argument("-o", "--output", required=True, type=Path, metavar="FILE",
                         help="the file to write, never a device; a name in .iso gives a CD")

    command = add("qemu-args", _qemu_args, "print the QEMU arguments that give any guest Intel PT")
    cpu.add_flags(command)
    command.add_argument("--write-log", type=Path, metavar="FILE",
                         help="have the emulator log where the trace writes")
    return parser


def _add_run_flags(command: argparse.ArgumentParser) -> None:
    flag = command.add_argument
    flag("--firmware", choices=qemu.DEFAULT_MACHINE, default="uefi", help="default: %(default)s")
    flag("--machine", choices=qemu.POWER_DEVICE, help="default: q35 for UEFI, pc for BIOS")
    flag("--smp", type=_count, default=1, metavar="N", help="CPUs (default: %(default)s)")
    flag("--mem", type=_size, default="256M", metavar="SIZE", help="RAM (default: %(default)s)")
    flag("--wake", choices=("rtc", "now"), default="rtc",
         help="leave S3 by the RTC alarm, or as soon as it is entered (default: %(default)s)")
    flag("--timeout", type=_seconds, metavar="SECONDS",
         help="limit the whole run (default: stop only when the log falls silent)")
    _add_live_flags(command)
    flag("--image", type=Path, metavar="FILE",
         help="boot this stick's or CD's image, with any options appended to its ptwake.cfg")
    flag("--qemu", default=qemu.PROGRAM, metavar="PROGRAM", help="default: %(default)s")


def _add_report_flags(command: argparse.ArgumentParser) -> None:
    flag = command.add_argument
    flag("logs", nargs="+", metavar="LOG|DIR", help="a serial capture, or a folder of results")
    flag("--baseline", type=Path, metavar="RUN",
         help="an earlier log or folder; exit 1 if anything has got worse since")
    _add_result_flags(command)


def _add_listen_flags(command: argparse.ArgumentParser) -> None:
    flag = command.add_argument
    flag("device", type=Path, metavar="DEVICE", help="a serial port, such as /dev/ttyUSB0")
    flag("--baud", type=int, default=115200, metavar="RATE", help="default: %(default)s")
    flag("--timeout", type=_seconds, metavar="SECONDS",
         help="give up after this long with no line from the kernel (default: "
              f"{listen.LEAST_SILENCE_SECONDS:g}, or more if the boot options call for it)")
    _add_live_flags(command)


def _add_decode_flags(command: argparse.ArgumentParser) -> None:
    flag = command.add_argument
    flag("source", type=Path, metavar="TRACE|LOG|DIR",
         help="a .pt file that --out saved, or a log or folder for all its traces")
    flag("--path", dest="view", action="store_const", const="path", default="packets",
         help="list the path through the kernel by symbol, not the packets")
    flag("--trace", type=_count, metavar="ID", help="only the trace with this number")
    _add_kernel_flag(command)


def _add_live_flags(command: argparse.ArgumentParser) -> None:
    command.add_argument("--brief", action="store_true",
                         help="print a line for each test and the summary, in place of KTAP")
    _add_result_flags(command)


def _add_result_flags(command: argparse.ArgumentParser) -> None:
    command.epilog = STATUS_HELP
    command.add_argument("--out", type=Path, metavar="DIR", help="save results.ktap, results.json, "
                         "junit.xml, report.html and the traces here")
    _add_kernel_flag(command)


def _add_kernel_flag(command: argparse.ArgumentParser) -> None:
    command.add_argument("--kernel", type=_file, metavar="ELF",
                         help="the ptwake.elf that ran, to decode the traces of another build")


def _file(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"{text!r} is not a file")
    return Path(text)


def _count(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,3}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 to 9999")
    return int(text)


def _size(text: str) -> str:
    if not re.fullmatch(r"[1-9][0-9]*[MG]?", text, re.IGNORECASE):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 256M or 4G")
    return text


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
