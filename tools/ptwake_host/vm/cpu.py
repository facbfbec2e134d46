"""The emulated CPU: the flags that choose it, and the QEMU arguments that give it to a guest."""

import argparse
from dataclasses import dataclass
from pathlib import Path

from ptwake_host import catalog, products
from ptwake_host.log import files, fingerprint, search
from ptwake_host.status import UsageError

DEFAULT_PROFILE = "skylake"
STEPS = [1 << n for n in range(9)]
MAX_KINDS = 10


@dataclass(frozen=True)
class Cpu:
    profile: str = DEFAULT_PROFILE
    faults: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()  # the emulator's other options, such as slack=on

    @property
    def has_pt(self) -> bool:
        return self.profile != catalog.NO_PT

    def arguments(self, write_log: Path | None, after_s4: bool = False) -> list[str]:
        """With `after_s4`, the start counts as a wake and the write log goes on."""
        catalog.check_name("cpus", "--cpu", self.profile)
        if not self.has_pt:
            return ["-accel", "tcg", "-cpu", catalog.NO_PT_QEMU_CPU]
        for fault in self.faults:
            catalog.check_name("faults", "--fault", fault)
        options = [f"cpu={self.profile}", *(f"fault={fault}" for fault in self.faults),
                   *self.settings]
        model = catalog.ask(catalog.EMULATOR, "qemu-cpu", *options).strip()
        plugin = [f"file={products.product('ptemu.so')}", *options,
                  *[f"log={write_log}"] * bool(write_log), *["after-s4=on"] * after_s4]
        return ["-accel", "tcg", "-cpu", model,
                "-plugin", ",".join(word.replace(",", ",,") for word in plugin)]


def add_flags(command: argparse.ArgumentParser) -> None:
    choice = command.add_mutually_exclusive_group().add_argument
    choice("--cpu", metavar="PROFILE",
           help=f"see `ptwake list cpus`; none has no Intel PT (default: {DEFAULT_PROFILE})")
    choice("--cpu-from", type=Path, metavar="LOG|DIR",
           help="be the CPU that pt.fingerprint measured in this run")
    flag = command.add_argument
    flag("--fault", action="append", default=[], metavar="NAME",
         help="imitate broken silicon or firmware; repeatable; see `ptwake list faults`")
    flag("--slack", action="store_true",
         help="be as late and untidy as a CPU may be: PMI skid, padding, buffering")
    flag("--offset-step", type=int, choices=STEPS, metavar="BYTES",
         help=f"move the output offset in steps of this size: a power of two up to {STEPS[-1]}")
    flag("--counter", action="store_true", help="add performance counters that count cycles")
    flag("--c-states", action="store_true", help="add MWAIT and C-state residency counters")


def from_flags(flags: argparse.Namespace) -> Cpu:
    given = {"slack=on": flags.slack, f"step={flags.offset_step}": flags.offset_step,
             "counter=on": flags.counter, "c-states=on": flags.c_states}
    settings = [word for word, wanted in given.items() if wanted]
    if flags.cpu == catalog.NO_PT and (settings or flags.fault):
        raise UsageError("--fault and --slack need a CPU with Intel PT, not --cpu none; "
                         "so do --offset-step, --counter and --c-states")
    if flags.cpu_from:
        settings += _describe(_read_fingerprint(flags.cpu_from))
    return Cpu(DEFAULT_PROFILE if flags.cpu is None else flags.cpu, tuple(flags.fault),
               tuple(settings))


def _read_fingerprint(path: Path) -> fingerprint.Fingerprint:
    found = {}
    for log in search.find_logs(path):
        parts = (line.partition(fingerprint.PREFIX) for line in files.read_lines(log))
        try:
            if last := fingerprint.parse(text for _, prefix, text in parts if prefix):
                found[log] = last
        except fingerprint.Damaged as damage:
            raise UsageError(f"the fingerprint in {log} is damaged: {damage}") from None
        except files.Incomplete as damage:
            raise UsageError(f"{log} is damaged: {damage}") from None
    if not found:
        raise UsageError(f"{path} holds no fingerprint: run tests=pt.fingerprint on that machine")
    (first_log, first), *others = found.items()
    for log, other in others:
        if other != first:
            raise UsageError(f"{first_log} and {log} hold different fingerprints: name one log")
    if len(first.kinds) > MAX_KINDS:
        raise UsageError(f"the fingerprint in {first_log} has {len(first.kinds)} kinds of core, "
                         f"and the emulator can be {MAX_KINDS}")
    return first


def _describe(measured: fingerprint.Fingerprint) -> list[str]:
    def option(name: str, *numbers: int) -> str:
        return f"{name}={':'.join(f'{number:x}' for number in numbers)}"

    words = []
    for kind in measured.kinds:
        words.append(option("core", kind.leaves[fingerprint.SIGNATURE]["eax"]))
        words += [option("leaf", *leaf, *kind.leaves[leaf].values())
                  for leaf in fingerprint.LEAVES if leaf != fingerprint.SIGNATURE]
        words += [option("msr", msr, bits["reset"], bits["ignored"], bits["faults"])
                  for msr, bits in kind.msrs.items()]
    order = sorted((cpu, str(number)) for number, kind in enumerate(measured.kinds)
                   for cpu in kind.cpus)
    return [*words, "cores=" + "".join(digit for _, digit in order)]
