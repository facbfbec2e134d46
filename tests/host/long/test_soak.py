"""1,000 cycles on 4 CPUs, under each firmware."""

import re

import pytest

from support.command import ptwake
from support.tpm import swtpm

CYCLES = 1000


@pytest.mark.parametrize("firmware", ["bios", "uefi"])
def test_no_stray_byte_and_no_growth(firmware, tmp_path):
    # Without a TPM, OVMF waits 2 s for one at every wake.
    with swtpm(tmp_path, "tpm-tis", "2.0") as tpm:
        outcome = ptwake("run", "--firmware", firmware, "--wake", "now", "--smp", "4",
                         "tests=suspend.soak", f"cycles={CYCLES}", "--", *tpm, deadline=3600)
    assert outcome.status == 0
    assert outcome.verdicts["host.emulator-log"] == "PASS"
    assert len(re.findall(r"^# cycle: .* verdict=pass", outcome.stdout, re.MULTILINE)) >= CYCLES
    assert set(re.findall(r"^# window: test=suspend.soak .* stray=(\S+)", outcome.stdout,
                          re.MULTILINE)) == {"none"}
    memory = re.findall(r"^# progress: .* (heap_used=.*)$", outcome.stdout, re.MULTILINE)
    assert len(memory) > 10
    assert len(set(memory)) == 1
