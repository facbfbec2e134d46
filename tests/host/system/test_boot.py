"""The ways in: Secure Boot, awkward firmware, the menus, and a lab's own GRUB."""

import re
import struct
import subprocess

import pytest

from support.pc import (BIOS, BUILD, COM1, END, MIB, ONE_SLEEP, Ram, Stick, behind_strict_firmware,
                        switched_on, uefi)
from support.secure_boot import secure_boot, signed_image


def test_the_loader_is_nx_compatible_and_has_an_sbat_section():
    file = (BUILD / "ptwake.efi").read_bytes()
    pe, = struct.unpack_from("<I", file, 0x3c)
    count, optional_size = struct.unpack_from("<H12xH", file, pe + 6)
    alignment, characteristics = struct.unpack_from("<I34xH", file, pe + 56)
    assert alignment == 4096 and characteristics & 0x100
    sections = {}
    for index in range(count):
        name, size, address, stored, offset, flags = struct.unpack_from(
            "<8s4I12xI", file, pe + 24 + optional_size + 40 * index)
        writable, executable = flags >> 31 & 1, flags >> 29 & 1
        assert address % 4096 == 0 and stored >= size and not (writable and executable), name
        sections[name.rstrip(b"\0")] = file[offset:offset + size]
    rows = [line.split(",") for line in sections[b".sbat"].decode().splitlines()]
    assert [(fields[0], fields[1], len(fields)) for fields in rows] == [
        ("sbat", "1", 6), ("ptwake", "1", 6)]


def test_secure_boot_refuses_the_unsigned_loader(tmp_path):
    with switched_on(tmp_path, *secure_boot(tmp_path), *Stick(tmp_path).plugged()) as pc:
        assert "KTAP" not in pc.hear("USB HARDDRIVE.*Access Denied")


def test_secure_boot_accepts_the_signed_loader_and_stores_its_verdict_through_smm(tmp_path):
    stick = Stick(tmp_path, ONE_SLEEP, "end=halt", image=signed_image(tmp_path))
    with switched_on(tmp_path, *secure_boot(tmp_path), *stick.plugged()) as pc:
        pc.hear("# end: status=0")
        pc.until(lambda: b"# verdict: PASS" in (tmp_path / "variables.fd").read_bytes())


def test_awkward_firmware_and_ram(tmp_path):
    stick = behind_strict_firmware(Stick(tmp_path, ONE_SLEEP, "scan=all", "end=halt"))
    holes = [32 * MIB + number * MIB // 4 for number in range(300)]
    with Ram(tmp_path, 288) as ram, switched_on(
            tmp_path, *uefi(tmp_path), *stick.plugged(), *COM1, *ram.fitted, "-device", "ramfb",
            "-machine", "max-ram-below-4g=256M", "-global", "x86_64-cpu.la57=on") as pc:
        log = pc.hear(END)
        pc.until(pc.is_halted)
        # This adapter's picture is in RAM, where a write after the wake would show.
        last_line = log.partition("\n# wake 1:")[0].splitlines()[-1]
        assert pc.screen_text().rstrip().endswith(last_line)
        assert all(map(ram.page_is_untouched, holes))
        assert not any(ram.page_is_untouched(hole + 4096) for hole in holes[100:])
        assert not ram.page_is_untouched(287 * MIB), "RAM above 4 GiB was not scanned"
    assert "strict: stale key\nstrict: five levels\n" in log and "writable code" not in log
    assert "firmware did not store ptwake's variable" in log
    assert "# label: Load Options\n" in log and log.endswith("status=0\n")


def stick_with_a_labs_grub(tmp_path, firmware, options):
    stick = Stick(tmp_path, "not-read=1")
    stick.put("lab.elf", (BUILD / "ptwake.elf").read_bytes())
    config = tmp_path / "grub.cfg"
    config.write_text("insmod part_msdos; insmod fat; insmod all_video\n"
                      "search --set --file /lab.elf\n"
                      "cutmem 1M 7M\n"
                      f"multiboot2 /lab.elf {options}\n"
                      "boot\n")
    grub = tmp_path / "grub"
    subprocess.run(["grub-mkstandalone", "--output", grub, "--fonts=", "--locales=", "--themes=",
                    "--format", {"BIOS": "i386-pc", "UEFI": "x86_64-efi"}[firmware],
                    "--modules", "biosdisk" if firmware == "BIOS" else "",
                    "--install-modules=normal part_msdos fat search mmap multiboot2 all_video",
                    f"boot/grub/grub.cfg={config}"], check=True)
    if firmware == "UEFI":
        stick.put("EFI/BOOT/BOOTX64.EFI", grub.read_bytes())
    else:
        with stick.path.open("r+b") as image:
            image.seek(512)  # GRUB's own boot sector stays, and loads what follows it.
            image.write(grub.read_bytes())
    return stick


def test_a_bad_option_from_grub_says_where_it_came_from(tmp_path):
    stick = stick_with_a_labs_grub(tmp_path, "BIOS", "cycels=2")
    with switched_on(tmp_path, *BIOS, *stick.plugged(), *COM1) as pc:
        log = pc.hear(END)
    assert re.search(r"# usage: on the boot loader's command line: .*cycels", log)
    assert log.endswith("status=2\n")


@pytest.mark.parametrize("firmware", ["BIOS", "UEFI"])
def test_a_labs_own_grub_boots_the_elf_with_options_and_where_ram_is(tmp_path, firmware):
    stick = stick_with_a_labs_grub(tmp_path, firmware,
                                   f"{ONE_SLEEP} sleep=2 awake=0 label=\"Lab's Rack #2\"")
    machine = uefi(tmp_path) if firmware == "UEFI" else BIOS
    with Ram(tmp_path, 256) as ram, switched_on(tmp_path, *machine, *stick.plugged(), *COM1,
                                                *ram.fitted, "-device", "VGA") as pc:
        log = pc.hear(END)
    assert f"# boot: through {firmware} and Multiboot2" in log and log.endswith("status=0\n")
    assert "# label: Lab's Rack #2\n" in log and "serial port, and nowhere else" in log
    if firmware == "UEFI":  # Under BIOS, GRUB itself pays cutmem no heed.
        assert int(re.findall(r"loaded at (\w+)", log)[0], 16) >= 7 * MIB


def test_a_cpu_that_seabios_starts_late_is_sent_to_a_halt_loop_by_a_jump_like_its_own(tmp_path):
    stick = Stick(tmp_path, ONE_SLEEP, "end=halt")
    with switched_on(tmp_path, *BIOS, *stick.plugged(), *COM1) as pc:
        def read(address, size):
            return bytes(int(byte, 16) for byte in pc.monitor(f"xp/{size}bx {address}").split()[1:])

        pc.hear(END)
        opcode, offset, segment = struct.unpack("<BHH", read(0x10000, 5))
        assert (opcode, segment) == (0xea, 0xf000)
        assert read(0xf0000 + offset, 3) == b"\xf4\xeb\xfd"
