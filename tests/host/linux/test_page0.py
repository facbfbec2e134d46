"""The bug that ptwake looks for, in Debian's own Linux."""

import re
from dataclasses import replace
from pathlib import Path

from linux import guest
from ptwake_host.checks.writelog import Moment, WriteLog
from ptwake_host.log import ranges

PAGE_0 = range(ranges.PAGE_SIZE)


def test_a_trace_across_s3_overwrites_page_0(tmp_path):
    path = tmp_path / "emulator.log"
    output = guest.run(Path(__file__).with_name("page0.sh").read_text(),
                       guest.pt_arguments("--write-log", path),
                       board=replace(guest.BOARD, firmware="uefi"),
                       kernel_options=["iomem=relaxed"])
    print(output)
    changed = dict(re.findall(r"^(.*): (\d+) bytes of page 0 changed", output, re.MULTILINE))
    assert changed["sleep alone"] == changed["trace alone"] == "0"
    # The reset registers describe a ring of 128 bytes, and some trace bytes are zero.
    assert int(changed["trace across sleep"]) > 32

    # It was the trace that did it, and only after the second wake.
    with path.open() as lines:
        log = WriteLog(lines)
        writes = log.between(Moment(0, 0, 0), Moment(3, 0, 0))
        assert log.count_wakes() == 2
    assert {write.enabled.wakes for write in writes} == {1, 2}
    assert {write.enabled.wakes for write in writes
            if ranges.overlap(write.addresses, PAGE_0)} == {2}
