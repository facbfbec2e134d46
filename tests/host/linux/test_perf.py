"""Unmodified Linux and perf check the emulator: they record its trace and decode it."""

import re
from typing import NamedTuple

import pytest

from linux import guest

BYTES = 500
# dd makes one read and one write for each byte, so the decoded path can be checked by counting.
# Regular expressions are slow in the guest, so they see few lines.
DECODE = """
pmis() { awk '/PMI/ { print $2 + $3 }' /proc/interrupts; }
decode() {
    count=$1 before=$(pmis)
    shift
    "$@" -B -N --no-bpf-event -- dd if=/dev/zero of=/dev/null bs=1 count=$count
    perf script --itrace=be -F flags,ip,addr,sym,symoff >decoded
    grep -F 'trace error' decoded >errors || true
    head errors
    echo counts: $(grep -cF '=>' decoded) $(wc -l <errors) $(grep -cF 'Overflow packet' errors) \
        $(grep -F 'tr end' decoded | grep -c '^ *tr end  *syscall') \
        $(grep -F read_zero decoded | grep -v iret | grep -c ' read_zero+0x0$') \
        $(($(pmis) - before))
}
"""
USER = "perf record -e intel_pt//u"
# Nothing preempts the exec of dd, so no enable after it stamps the trace with a later time.
UNDISTURBED = f"taskset 1 chrt -f 1 {USER}"
# perf preempts dd as soon as a PMI wakes it, so that a buffer of 32 KiB never fills.
LAPPING = f"taskset 1 {USER} -m,8 --realtime 1"
LAPPED_BYTES = 8 * 4096


class Decoded(NamedTuple):
    branches: int
    errors: int
    overflows: int  # which perf counts among the errors
    system_calls: int
    reads_of_zero: int
    pmis: int


def decode(flags, *commands, count=BYTES):
    """Record dd with each command, in one boot."""
    script = DECODE + "".join(f"decode {count} {command}\n" for command in commands)
    output = guest.run(script, guest.pt_arguments(*flags),
                       kernel_options=["nmi_watchdog=0", "cryptomgr.notests"])
    print(output)
    return [Decoded(*map(int, line.split())) for line in re.findall(r"^counts: (.*)", output, re.M)]


def assert_is_dd(decoded):
    assert decoded.errors == 0 and decoded.branches > 10_000
    assert 2 * BYTES <= decoded.system_calls < 2 * BYTES + 100  # The rest start and end dd.


def test_user_and_kernel_traces_decode_in_both_modes():
    kernel = "perf record --kcore -e intel_pt//k"
    found = decode([], USER, f"{USER} --snapshot=e", kernel, f"{kernel} --snapshot=e")
    assert len(found) == 4
    for decoded in found[:2]:
        assert_is_dd(decoded)
    for decoded in found[2:]:
        assert decoded.errors == 0 and decoded.branches > 100_000
        assert decoded.reads_of_zero == BYTES


@pytest.mark.parametrize("cpu", ["broadwell", "goldmont"])
def test_a_user_trace_decodes(cpu):
    assert_is_dd(*decode(["--cpu", cpu], UNDISTURBED))


def test_linux_handles_the_pmi_and_decodes_several_buffers(tmp_path):
    log = tmp_path / "emulator.log"
    decoded, = decode(["--counter", "--cpu", "alderlake", "--write-log", log], LAPPING,
                      count=3 * BYTES)
    written = sum(int(size, 0) for size in re.findall(r"size=(\w+)", log.read_text()))
    print(f"{written} bytes of trace")
    assert decoded.errors == 0 and 6 * BYTES <= decoded.system_calls < 6 * BYTES + 100
    assert decoded.pmis > 0 and written >= 3 * LAPPED_BYTES


def test_a_snapshot_of_a_ring_that_wrapped_decodes():
    count = 8 * BYTES
    decoded, = decode(["--slack"], f"{USER} --snapshot=e -m,16", count=count)
    assert decoded.errors == decoded.overflows
    assert 100 < decoded.system_calls < count  # Most were overwritten.


def test_perf_notices_a_wrong_trace():
    assert decode(["--fault", "drop-packets"], USER, count=10)[0].errors > 0
