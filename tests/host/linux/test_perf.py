"""Unmodified Linux and perf vouch for the emulator: they record its trace and decode it."""

import re
from typing import NamedTuple

import pytest

from linux import guest

BYTES = 500
# dd makes one read and one write for each byte, so the decoded path can be checked by counting.
# Regular expressions are slow in the guest, so they see few lines.
SCRIPT = """
test -d /sys/bus/event_source/devices/intel_pt
perf record -B -N --no-bpf-event {record} -- dd if=/dev/zero of=/dev/null bs=1 count={count}
perf script --itrace=be -F flags,ip,addr,sym,symoff >decoded
grep -F 'trace error' decoded >errors || true
head errors
echo counts: $(grep -cF '=>' decoded) $(wc -l <errors) $(grep -cF 'Overflow packet' errors) \
    $(grep -F 'tr end' decoded | grep -c '^ *tr end  *syscall') \
    $(grep -F read_zero decoded | grep -v iret | grep -c ' read_zero+0x0$')
"""


class Decoded(NamedTuple):
    branches: int
    errors: int
    overflows: int  # which perf counts among the errors
    system_calls: int
    reads_of_zero: int


def decode(record, *flags, count=BYTES):
    output = guest.run(SCRIPT.format(record=record, count=count), guest.pt_arguments(*flags))
    print(output)
    return Decoded(*map(int, re.search(r"^counts: (.*)", output, re.MULTILINE)[1].split()))


@pytest.mark.parametrize("cpu, mode", [
    ("skylake", ""), ("skylake", "--snapshot=e"),
    ("broadwell", ""), ("goldmont", ""), ("alderlake", "")])
def test_a_user_trace_decodes(cpu, mode):
    decoded = decode(f"{mode} -e intel_pt//u", "--cpu", cpu)
    assert decoded.errors == 0 and decoded.branches > 10_000
    assert 2 * BYTES <= decoded.system_calls < 2 * BYTES + 100  # The rest start and end dd.


@pytest.mark.parametrize("mode", ["", "--snapshot=e"], ids=["normal", "snapshot"])
def test_a_kernel_trace_decodes(mode):
    decoded = decode(f"{mode} --kcore -e intel_pt//k")
    assert decoded.errors == 0 and decoded.branches > 100_000
    assert decoded.reads_of_zero == BYTES


def test_a_snapshot_of_a_ring_that_wrapped_decodes():
    count = 20 * BYTES
    decoded = decode("--snapshot=e -m,16 -e intel_pt//u", "--slack", count=count)
    assert decoded.errors == decoded.overflows
    assert 100 < decoded.system_calls < count  # Most were overwritten.


def test_perf_notices_a_wrong_trace():
    assert decode("-e intel_pt//u", "--fault", "drop-packets").errors > 0
