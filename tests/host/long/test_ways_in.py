"""`make test-boot`: the UEFI shell, PXE, x2APIC at the hand-over, and runs that end early."""

import shutil
from pathlib import Path

from support.pc import (BUILD, COM1, END, ONE_SLEEP, QEMU_10, STARTED, VERDICT_PAGE, Stick,
                        behind_strict_firmware, switched_on, uefi)
from support.secure_boot import secure_boot, signed_image

FIVE_LEVELS = ["-global", "x86_64-cpu.la57=on"]


def test_the_uefi_shell_passes_options_and_the_restart_comes_back_to_it(tmp_path):
    stick = Stick(tmp_path, "label=overridden", ONE_SLEEP)
    stick.tool("mmove", "::/EFI/BOOT/BOOTX64.EFI", "::/ptwake.efi")
    stick.put("startup.nsh", b'fs0:\\ptwake.efi label="From the Shell" seed=7\r\n')
    with switched_on(tmp_path, *uefi(tmp_path), *stick.plugged(), *COM1) as pc:
        assert "failed to load" in pc.hear("to skip")  # The stick is first in the boot order.
        pc.hear(END)
        assert "failed to load" not in pc.hear("to skip"), "BootNext was not set"
        assert "ptwake: PASS" in pc.hear(VERDICT_PAGE)
    assert "# label: From the Shell\n" in stick.log(1) and "# seed: 7\n" in stick.log(1)


def test_pxe_boots_it_and_the_menu_starts_the_default_run_by_itself(tmp_path):
    served = tmp_path / "tftp"
    served.mkdir()
    shutil.copy(BUILD / "ptwake.efi", served)
    with switched_on(tmp_path, *uefi(tmp_path), *COM1,
                     "-netdev", f"user,id=lan,restrict=on,tftp={served},bootfile=ptwake.efi",
                     "-device", "virtio-net-pci,netdev=lan,romfile=,bootindex=0") as pc:
        assert "# options: (defaults)" in pc.hear(STARTED).partition("Entry 1 starts in 5 s")[2]
        pc.reset()
        page = pc.hear(VERDICT_PAGE)
        assert "ptwake: ERROR" in page and "not started from a stick" in page
        pc.press("ret")
        pc.hear("Press a number")
        pc.press("5")
        assert "record=ram" in pc.hear(STARTED)
        pc.reset()
        assert "record=ram" in pc.hear(VERDICT_PAGE), "safe mode's record was not found"


def test_ipxe_serves_the_options_and_its_file_system_is_not_taken_for_a_stick(tmp_path):
    served = tmp_path / "tftp"
    served.mkdir()
    shutil.copy(BUILD / "ptwake.efi", served)
    (served / "ptwake.cfg").write_text("tests=suspend.rollback menu=0 end=poweroff\n")
    (served / "boot.ipxe").write_text("#!ipxe\nimgfetch ptwake.cfg\nchain ptwake.efi label=iPXE\n")
    stick = Stick(tmp_path)
    stick.put("EFI/BOOT/BOOTX64.EFI", Path("/usr/lib/ipxe/ipxe.efi").read_bytes())
    with switched_on(tmp_path, *uefi(tmp_path), *stick.plugged(), *COM1,
                     "-netdev", f"user,id=lan,restrict=on,tftp={served},bootfile=boot.ipxe",
                     "-device", "e1000,netdev=lan,romfile=") as pc:
        assert "# label: iPXE\n" in pc.hear(END)
        page = pc.hear("The machine now switches off|" + VERDICT_PAGE)
    assert "ptwake: PASS" in page and "not started from a stick" in page and "switches off" in page


def test_secure_boot_refuses_wrmsr(tmp_path):
    stick = Stick(tmp_path, ONE_SLEEP, "wrmsr=0x1a0:1", image=signed_image(tmp_path))
    with switched_on(tmp_path, *secure_boot(tmp_path), *stick.plugged()) as pc:
        assert "wrmsr= is refused under Secure Boot" in pc.hear("# end: status=2")


def test_firmware_hands_over_in_x2apic_mode(tmp_path):
    stick = behind_strict_firmware(Stick(tmp_path, "tests=suspend.all-cpus-normal"))
    with switched_on(tmp_path, *uefi(tmp_path), *stick.plugged(), *COM1, *FIVE_LEVELS, "-smp", "2",
                     qemu=QEMU_10) as pc:
        log = pc.hear(END)
    assert "# apic: x2APIC mode" in log and "2 of 2 online" in log and log.endswith("status=0\n")


def test_the_strict_firmware_does_stop_code_that_was_not_allowed(tmp_path):
    stick = behind_strict_firmware(Stick(tmp_path, ONE_SLEEP))
    stick.put("no-protocol", b"")
    with switched_on(tmp_path, *uefi(tmp_path), *stick.plugged(), *COM1, *FIVE_LEVELS,
                     "-no-reboot") as pc:
        pc.until_off()
        assert pc.serial.endswith("strict: five levels\n")


def test_with_no_s3_the_screen_says_what_to_look_for(tmp_path):
    with switched_on(tmp_path, *uefi(tmp_path), *Stick(tmp_path).plugged(), "-device", "VGA",
                     "-global", "ICH9-LPC.disable_s3=1") as pc:
        page = pc.until_shown(VERDICT_PAGE).replace("\n", "")
    assert "verdict: SKIP" in page and "set-up" in page


def test_a_mistake_in_ptwake_cfg_stays_on_the_screen(tmp_path):
    stick = Stick(tmp_path)
    stick.put("ptwake.cfg", b"menu=0\r\ndisable=usb\r\n\r\ncycle = 20\r\n")
    with switched_on(tmp_path, *uefi(tmp_path), *stick.plugged(), "-device", "bochs-display") as pc:
        assert 'ptwake.cfg line 4: unknown option "cycle"' in pc.until_shown(VERDICT_PAGE)
    assert stick.log(1).endswith("# end: status=2\n")


def test_with_neither_ram_nor_a_variable_the_stick_shows_that_a_run_began(tmp_path):
    stick = Stick(tmp_path, "record=ram", "label=Rack-7")
    machine = [*uefi(tmp_path), *stick.plugged(), *COM1]
    with switched_on(tmp_path, *machine) as pc:
        pc.hear(STARTED)
    with switched_on(tmp_path, *machine) as pc:
        assert "started, never finished" in pc.hear("KTAP|" + VERDICT_PAGE)
    assert "# label: Rack-7\n" in stick.log(1) and "started" not in stick.tool("mdir", "-b")


def test_onfail_halt_stores_the_verdict_for_after_a_power_cut(tmp_path):
    stick = Stick(tmp_path, ONE_SLEEP, "inject=lose-register", "onfail=halt")
    machine = [*uefi(tmp_path), *stick.plugged(), *COM1]
    with switched_on(tmp_path, *machine) as pc:
        pc.hear(END)
        pc.until(pc.is_halted)
    with switched_on(tmp_path, *machine) as pc:
        assert "ptwake: FAIL" in pc.hear(VERDICT_PAGE)


def test_a_variable_that_cannot_be_deleted_does_not_speak_for_a_later_run(tmp_path):
    stick = Stick(tmp_path, "tests=suspend.rollback", "end=halt")
    machine = [*uefi(tmp_path), *stick.plugged(), *COM1, *FIVE_LEVELS]
    with switched_on(tmp_path, *machine) as pc:
        pc.hear(END)
        pc.until(pc.is_halted)
    behind_strict_firmware(stick).configure(ONE_SLEEP, "inject=triple-fault", "again=yes",
                                            "end=halt", "record=ram")
    with switched_on(tmp_path, *machine) as pc:
        assert "ptwake: PASS" in pc.hear("A new run follows")
        page = pc.hear("A new run follows")
    assert "ptwake: ERROR" in page and "hang: test=suspend.pt-off cycle=0 phase=awake" in page


def test_a_panic_is_reported_and_a_small_screen_loses_none_of_the_page(tmp_path):
    stick = Stick(tmp_path, "inject=bad-pointer", "label=" + "x" * 64,
                  "tests=" + ",".join(["suspend.pt-off"] * 14))
    with switched_on(tmp_path, *uefi(tmp_path), *stick.plugged(read_only=True),
                     "-device", "VGA,xres=640,yres=480", "-smbios", "type=1,product=" + "y" * 60,
                     "-smbios", "type=1,manufacturer=" + "z" * 20) as pc:
        page = pc.until_shown(VERDICT_PAGE)
        assert len(pc.screen()) == 480
    assert page.startswith("ERROR\nThe run before this boot ended with ERROR")
    assert "page fault" in page and "write_bad_pointer" in page
