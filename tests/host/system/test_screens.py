"""What a person sees and types at the machine: the menus, the briefing and the verdict page."""

import re
import subprocess

import pytest

from support.command import ROOT, ptwake
from support.pc import BIOS, BUILD, COM1, STARTED, VERDICT_PAGE, Stick, switched_on, uefi

ENTRIES = [line.split("|") for line in (ROOT / "boot/menu.txt").read_text().splitlines()]
KEYS = {" ": "spc", "=": "equal", ".": "dot", "-": "minus", "\b": "backspace", "\n": "ret"}
RED, GREEN, YELLOW, WHITE = b"\xff\0\0", b"\0\xff\0", b"\xff\xff\0", b"\xff\xff\xff"


def type_in(pc, text):
    for character in text:
        pc.send("send-key", keys=[{"type": "qcode", "data": KEYS.get(character, character)}],
                **{"hold-time": 1})
        if character != "\n":  # Firmware's keyboard buffer is small, so wait for the echo.
            pc.hear(re.escape("\b \b" if character == "\b" else character))


def colours(pc, folder):
    pc.screen()
    pixels = (folder / "screen.ppm").read_bytes().split(b"\n", 3)[3]
    return set(map(bytes, set(zip(pixels[::3], pixels[1::3], pixels[2::3])))) - {bytes(3)}


def test_from_the_menu_through_the_editor_and_the_briefing_to_the_verdict(tmp_path):
    stick = Stick(tmp_path, "menu=3000", "label=Büro", "scan=low", "sleep=600")
    with switched_on(tmp_path, *uefi(tmp_path), *stick.plugged(), *COM1, "-device", "VGA") as pc:
        pc.hear("starts in 3000 s(?s:.*)starts in 2999 s")
        menu = pc.until_shown("Entry 1 starts in 29")
        assert all(f"{key}  {title}\n" in menu for key, (title, _) in enumerate(ENTRIES, 1))
        assert "?" not in menu.replace("S3?", ""), "firmware's console drew over the page"

        pc.press("e")
        pc.hear("which entry")
        pc.press("3")
        pc.hear("> tests=suspend.soak cycles=2000")
        pc.press("esc")
        pc.hear("E to edit")
        pc.press("e")
        pc.hear("which entry")
        pc.press("1")
        pc.hear("> ")
        type_in(pc, "tests=suspend.pt-off inject=lose-register awake=x\n")
        pc.hear("awake=x: must be a number(?s:.*)> .*awake=x")
        assert "Already set: " in pc.until_shown("awake=x: must be a number")
        type_in(pc, "\b0\n")
        assert "# label: Büro\n" in pc.hear(STARTED)

        pc.until(lambda: pc.state == "suspended", wake=False)
        briefing = pc.screen_text()
        assert briefing.lstrip().startswith("ptwake is about to put this machine to sleep.")
        assert "Estimate: 1 sleep of 600 s" in briefing and "KTAP" not in briefing

        assert "ptwake: FAIL" in pc.hear(VERDICT_PAGE)
        page = pc.until_shown(VERDICT_PAGE)
        assert colours(pc, tmp_path) == {RED, YELLOW, WHITE}
        for line in ("verdict: FAIL on emulation", "scope: S3, 1 sleep", "finding: "):
            assert "\n" + line in page  # The test woke the machine early, which is a finding.


def test_grubs_menu_has_the_same_keys_and_a_soak_warns_of_the_drives(tmp_path):
    stick = Stick(tmp_path, "awake=3000")
    stick.put("boot/grub/timeout.cfg", b"set timeout=-1\n")
    with switched_on(tmp_path, *BIOS, *stick.plugged(), *COM1, "-device", "VGA") as pc:
        def text_screen():
            pc.send("pmemsave", val=0xb8000, size=4000, filename=str(tmp_path / "text"))
            return (tmp_path / "text").read_bytes()[::2].decode("cp437")

        pc.until(lambda: all(words in text_screen() for words in (
            "`e' to edit", *(f"{key}  {title}" for key, (title, _) in enumerate(ENTRIES, 1)))))
        pc.press("3")
        assert "drives=stop" in pc.hear(STARTED)
        briefing = pc.until_shown("The tests start in 59")
        assert re.search(r"drives will take 200\d power cycles", briefing)
        assert colours(pc, tmp_path) == {YELLOW, WHITE}


def test_with_no_serial_port_the_briefing_warns_of_that(tmp_path):
    stick = Stick(tmp_path, "tests=suspend.pt-off", "awake=3000")
    with switched_on(tmp_path, *BIOS, *stick.plugged(), "-device", "VGA") as pc:
        assert "Warning: NO SERIAL PORT WAS FOUND" in pc.until_shown("The tests start in")


def test_the_screen_lives_on_after_callbacks_with_no_sleep_between_them(tmp_path):
    stick = Stick(tmp_path, "tests=suspend.rollback,suspend.soft-reset", "scan=low")
    with switched_on(tmp_path, *BIOS, *stick.plugged(), "-device", "VGA") as pc:
        assert "# verdict: PASS" in pc.until_shown("# end: status=")
        pc.until(pc.is_halted)
        assert colours(pc, tmp_path) == {GREEN, WHITE}


@pytest.mark.parametrize("words", [words for _, words in ENTRIES], ids=range(1, len(ENTRIES) + 1))
def test_each_menu_entry_has_good_options(words):
    subprocess.run([BUILD / "ptwake-catalog", "check", words], check=True)


def test_safe_mode_leaves_out_all_that_can_be():
    offered = re.search(r"^disable .* any of (.*)$", ptwake("list", "options").stdout, re.M)[1]
    title, words = ENTRIES[4]
    given = dict(word.split("=") for word in words.split())
    assert title.startswith("Safe mode") and given["scan"] == "low"
    assert set(given["disable"].split(",")) == set(offered.split(", "))
