"""Reading a fingerprint: as a CPU for --cpu-from, and against its profile."""

import argparse
import zlib

import pytest

from ptwake_host import catalog
from ptwake_host.checks import profile
from ptwake_host.log import fingerprint
from ptwake_host.status import UsageError
from ptwake_host.vm import cpu


def lines_of(*options):
    return catalog.ask(catalog.EMULATOR, "fingerprint", *options).splitlines()


def block(lines, cpus=("0", "1"), version=1):
    kinds = len({line.split()[0] for line in lines})
    texts = [f"version={version} kinds={kinds}",
             *(f"kind={kind} cpus={cpus[kind]}" for kind in range(kinds)), *lines]
    return [*texts, f"crc={zlib.crc32(''.join(texts).encode()):#010x}"]


def save(path, texts):
    path.write_text("".join(f"{fingerprint.PREFIX}{text}\n" for text in texts))
    return path


def replay(path):
    parser = argparse.ArgumentParser()
    cpu.add_flags(parser)
    chosen = cpu.from_flags(parser.parse_args(["--cpu-from", str(path)]))
    chosen.arguments(None)
    return chosen.settings


def changed(name, old, new):
    return [line.replace(old, new) for line in lines_of(name)]


@pytest.mark.parametrize("name", [name for name in catalog.entries("cpus") if name != "none"])
def test_a_profile_is_replayed_as_itself_and_differs_in_nothing(tmp_path, name):
    texts = block(lines_of(name))
    assert lines_of(*replay(save(tmp_path / "a.log", texts))) == lines_of(name)
    assert profile.compare(fingerprint.parse(texts)) == (name, [])


def test_differences_are_named():
    seen = [line for line in lines_of("cpu=skylake", "step=32") if "msr=0x583" not in line]
    name, differences = profile.compare(fingerprint.parse(block(seen)))
    assert name == "skylake"
    assert (0, "msr=0x561", "ignored", 0xF0000007F, 0x1F0000007F) in differences
    assert (0, "msr=0x583", "reset", 0, None) in differences


def test_a_model_with_no_profile_is_replayed_but_not_compared(tmp_path):
    lines = changed("lunarlake", "eax=0xb06d1", "eax=0x400f10")
    settings = replay(save(tmp_path / "a.log", block(lines, cpus=("0-1,4", "2-3"))))
    assert lines_of(*settings) == lines and settings[-1] == "cores=00110"
    assert "family=19,model=1," in catalog.ask(catalog.EMULATOR, "qemu-cpu", *settings)
    assert profile.compare(fingerprint.parse(block(lines))) == (None, [])


WHOLE = block(lines_of("skylake"))


@pytest.mark.parametrize("texts, message", [
    ([], "holds no fingerprint"),
    (WHOLE[:-1], "damaged: its last line is missing"),
    (WHOLE[1:], "damaged: its first line is missing"),
    (WHOLE[:4] + WHOLE[5:], "damaged: its lines do not match its checksum"),
    (WHOLE + WHOLE[:3], "damaged: its last line is missing"),
    (block(lines_of("skylake"), version=2), "its version is 2"),
    (block(lines_of("skylake")[1:]), "a CPUID leaf is missing"),
    (block(changed("skylake", "faults=0xfff", "faults=many")), "makes no sense"),
    (block(changed("skylake", "eax=0x3027", "eax=0x3007")), "32 to 52 physical bits"),
    (block(changed("skylake", "0xf0000007f", "0xfff0000007f")), "steps of more than 256 bytes"),
])
def test_a_bad_fingerprint_is_a_usage_error(tmp_path, texts, message):
    with pytest.raises(UsageError, match=message):
        replay(save(tmp_path / "a.log", texts))


def test_a_folder_must_hold_one_cpu(tmp_path):
    one = replay(save(tmp_path / "a.log", WHOLE))
    save(tmp_path / "b.log", WHOLE)
    assert replay(tmp_path) == one
    save(tmp_path / "c.log", block(lines_of("icelake")))
    with pytest.raises(UsageError, match="different fingerprints"):
        replay(tmp_path)
