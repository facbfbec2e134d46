"""When S4 goes wrong, the run says how. It never loops, passes, or restores an image twice."""

import pytest

from support.command import ptwake
from support.pc import MIB, VERDICT_PAGE, Pc
from support.s4 import Bench, until_end

PT_OFF = ("state=s4", "tests=suspend.pt-off")


@pytest.fixture(scope="module")
def first_boot(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("off"), *PT_OFF, "cycles=2")
    assert "the machine switches off" in bench.switch_on()
    return bench


@pytest.fixture
def off(first_boot, tmp_path):
    """A machine in the first of two sleeps."""
    return first_boot.copy(tmp_path)


def assert_refused(bench, why, *more):
    log = bench.switch_on(Pc.until_off, "-action", "reboot=shutdown", *more)
    assert f"Bail out! the run cannot come back from S4: {why}" in log
    assert "# end: status=3" in log and "awake again" not in log
    # RAM was lost at the restart. The next boot reports the run, and tries nothing more.
    assert "ptwake: ERROR" in bench.switch_on(lambda pc: pc.hear(VERDICT_PAGE), *more)
    assert why in bench.stick.log(1)
    return log


def test_another_memory_map_is_a_finding_with_its_ranges(off):
    log = assert_refused(off, "firmware came back with another memory map", "-m", "320M")
    assert "# found: kind=memory-map subject=gone range=0x" in log
    assert "# found: kind=memory-map subject=new range=0x" in log


@pytest.mark.parametrize("offset", [100, MIB + 100], ids=["cover", "data"])
def test_a_damaged_image(off, offset):
    image = bytearray(off.read_image())
    image[offset] ^= 1
    off.write_image(image)
    assert_refused(off, "the image on the stick is damaged")


def test_an_image_of_an_earlier_sleep(off):
    first = off.read_image()
    assert "awake again" in off.switch_on()
    off.write_image(first)
    assert_refused(off, "the image on the stick is stale")


def test_an_image_is_not_restored_again_after_a_power_cut(off):
    off.switch_on(lambda pc: pc.hear("awake again"))
    page = off.switch_on(lambda pc: pc.hear(VERDICT_PAGE))
    assert "ptwake: ERROR" in page and "never finished" in page and "awake again" not in page


def test_firmware_that_boots_something_else(off, tmp_path):
    off.switch_on(lambda pc: pc.hear("Shell|No bootable"), with_stick=False)
    report = ptwake("report", off.stick.mount(tmp_path / "mounted"))
    assert report.status == 3 and "S4" in report.stdout + report.stderr
    assert_refused(off, "firmware started more than once before it booted the stick")


def test_another_hardware_signature(tmp_path):
    bench = Bench(tmp_path, *PT_OFF, "inject=other-signature")
    bench.switch_on()
    log = bench.switch_on(until_end)
    assert "subject=hardware-signature" in log and "# end: status=3" in log
    assert "the sleep cannot be judged" in log


def test_a_full_stick(tmp_path):
    bench = Bench(tmp_path, *PT_OFF)
    bench.stick.fill(20 * MIB)
    log = bench.switch_on(until_end)
    assert "S4 needs 32 MiB on the stick for its image: the stick is full" in log
    assert "# end: status=77" in log
