"""`make test-boot`: a soak that goes on after hangs."""

import re

from support.command import ptwake
from support.pc import COM1, Stick, switched_on, uefi


def test_a_soak_goes_on_after_hangs_and_counts_them(tmp_path):
    stick = Stick(tmp_path, "tests=suspend.soak", "cycles=9", "onhang=continue", "sleep=600",
                  "duration=86400", "logsize=32", "end=poweroff")
    with switched_on(tmp_path, *uefi(tmp_path), *stick.plugged(), *COM1) as pc:
        for cycle in 1, 2:
            pc.until_asleep(after=f"suspend.soak: cycle {cycle}: entering S3")
            pc.reset()
        pc.until_off()
    assert "# hang: test=suspend.soak cycle=1 phase=asleep\n" in stick.log(1)
    assert "# hangs: phase=asleep count=2\n" in stick.log(2)
    last = stick.log(3)
    assert " first=3 " in last and "suspend.soak: cycle 9: " in last
    assert 80000 < int(re.findall(r"duration=(\d+)", last)[0]) < 86400
    assert "# hangs: phase=asleep count=2\n" in last and last.endswith("# end: status=3\n")
    assert "suspend.soak # ERROR the machine hung or reset 2 times" in last
    # OVMF's store keeps every version of a variable. A run writes two, however often it sleeps.
    assert (tmp_path / "variables.fd").read_bytes().count("PtwakeVerdict".encode("utf-16-le")) <= 6
    # It outgrew its RAM, and still has every result.
    assert "\n# dropped: lines=" in last
    assert len(re.findall(r"^(not )?ok ", last, re.M)) == int(last.split()[3].removeprefix("1.."))

    stick.tool("mcopy", "-s", "::/results", tmp_path)
    outcome = ptwake("report", tmp_path / "results/0003")
    assert outcome.status == 3 and "hangs: phase=asleep count=2" in outcome.stdout
