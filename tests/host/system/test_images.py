"""The CD's image, a CPU that cannot run the kernel, and what the build of the images refuses."""

import os
import subprocess

import pytest

from support.command import ROOT
from support.pc import BIOS, BUILD, COM1, END, Stick, switched_on


@pytest.mark.parametrize("firmware, path", [("uefi", "UEFI,"), ("bios", "BIOS and Multiboot2")])
def test_a_cd_boots_with_the_options_that_were_written_to_it(ptwake, tmp_path, firmware, path):
    cd = tmp_path / "for the BMC.ISO"
    assert ptwake("image", "tests=suspend.rollback", "menu=0", "label=Büro", "scan=low",
                  "-o", cd).status == 0
    outcome = ptwake("run", "--firmware", firmware, "--image", cd, "seed=7")
    assert outcome.status == 0 and outcome.verdicts["suspend.rollback"] == "PASS"
    for line in (f"# boot: through {path}", "# label: Büro\n", "# seed: 7\n"):
        assert line in outcome.stdout
    assert cd.read_bytes()[0x8001:0x8006] == b"CD001"


def test_a_32_bit_cpu_is_told_so_on_the_screen_and_the_serial_port(ptwake, tmp_path):
    with switched_on(tmp_path, *BIOS, *Stick(tmp_path).plugged(), *COM1, "-device", "VGA",
                     "-cpu", "qemu32", with_pt=False) as pc:
        pc.hear(END)
        pc.send("pmemsave", val=0xb8000, size=160, filename=str(tmp_path / "text"))
    assert (tmp_path / "text").read_bytes()[::2].startswith(b"ptwake needs a 64-bit CPU")
    outcome = ptwake("report", tmp_path / "serial.log")
    assert outcome.status == 3 and "needs a 64-bit CPU" in outcome.stdout


def script(*words, **environment):
    return subprocess.run(words, cwd=ROOT, env={**os.environ, **environment}, capture_output=True,
                          text=True)


def test_the_build_fails_if_the_loader_would_lose_a_section(tmp_path):
    subprocess.run(["objcopy", "--rename-section", ".data=.tables", BUILD / "loader/loader.so",
                    tmp_path / "loader.so"], check=True)
    done = script("mk/efi.sh", tmp_path / "loader.so", tmp_path / "loader.efi")
    assert done.returncode == 1 and "would lose .tables of" in done.stderr
    assert not (tmp_path / "loader.efi").exists()


def test_the_build_fails_if_the_sections_cannot_be_listed(tmp_path):
    (tmp_path / "objdump").symlink_to("/bin/false")
    assert script("mk/efi.sh", BUILD / "loader/loader.so", tmp_path / "loader.efi",
                  PATH=f"{tmp_path}:/usr/bin:/bin").returncode == 1


def test_a_program_is_found_by_any_of_its_names_and_a_missing_one_is_named(tmp_path):
    (tmp_path / "other2-tool").touch(0o755)
    words = ("mk/find-tool.sh", "its-package", "other-tool", "other2-tool")
    assert script(*words, PATH=str(tmp_path)).stdout == f"{tmp_path}/other2-tool\n"
    done = script(*words)
    assert done.returncode == 1 and "other-tool: install Debian's its-package" in done.stderr


def test_licences_are_found_where_fedora_has_them_and_a_missing_one_is_named(tmp_path):
    for name in ("spleen-fonts/LICENSE", "grub2-common/COPYING", "gnu-efi/COPYING"):
        done = script("mk/notices.sh", BUILD / "linux", DOC=str(tmp_path))
        assert done.returncode == 1 and "must carry the licence of" in done.stderr
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(f"The text of {name}\n")
    assert "licence of gnu-efi" in done.stderr
    done = script("mk/notices.sh", BUILD / "linux", DOC=str(tmp_path))
    assert done.returncode == 0 and done.stdout.count("The text of") == 3
